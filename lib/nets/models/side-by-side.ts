import { channelCount, type NetImage } from "../networks.ts";

/** The factor by which the recogniser reduces widths. */
const STRIDE = 4;
/** The void (always zero) columns that separate two images. One of them remains after pooling. */
const GAP = STRIDE;
const MAX_WIDTH = 8192;

/**
 * Runs a network on many small images of equal height by joining them into one wide image, because a single image has
 * too few pixels to keep a processor or a GPU busy. The network must be the recogniser: it divides widths by 4, then drops a
 * column.
 */
export async function runSideBySide(
  images: NetImage[],
  run: (image: NetImage) => Promise<NetImage>,
): Promise<NetImage[]> {
  const results: NetImage[] = [];
  for (let first = 0, end = 0; first < images.length; first = end) {
    const lefts = [0];
    do lefts.push(lefts.at(-1)! + images[end].width + GAP); while (++end < images.length && lefts.at(-1)! < MAX_WIDTH);
    const batch = images.slice(first, end);
    const width = lefts.at(-1)! - GAP;
    const { height } = batch[0];
    const wide = { width, height, data: new Float32Array(width * height * channelCount(batch[0])).fill(NaN) };
    batch.forEach((image, i) => copyColumns(image, 0, wide, lefts[i], image.width));
    const output = await run(wide);
    for (const [i, image] of batch.entries()) {
      const columns = image.width / STRIDE - (width / STRIDE - output.width);
      const data = new Float32Array(columns * output.height * channelCount(output));
      const part = { width: columns, height: output.height, data };
      copyColumns(output, lefts[i] / STRIDE, part, 0, columns);
      results.push(part);
    }
  }
  return results;
}

function copyColumns(from: NetImage, fromX: number, to: NetImage, toX: number, columns: number): void {
  const channels = channelCount(from);
  for (let y = 0; y < from.height; y++) {
    const start = (y * from.width + fromX) * channels;
    to.data.set(from.data.subarray(start, start + columns * channels), (y * to.width + toX) * channels);
  }
}
