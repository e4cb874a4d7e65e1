import type { Point, Raster } from "../image/raster.ts";
import { resizeBilinear } from "../image/resize-bytes.ts";
import type { NetImage, Networks } from "../nets/networks.ts";
import { findBoxes } from "./boxes.ts";

/** A longer side is scaled down to this. */
export const DETECTOR_SIDE = 2560;

const f32 = Math.fround;
/** ImageNet's normalisation of each byte, by channel. */
const LEVELS = [[0.485, 0.229], [0.456, 0.224], [0.406, 0.225]].map(([mean, deviation]) =>
  Float32Array.from({ length: 256 }, (_, byte) => f32(byte - f32(255 * mean)) / f32(255 * deviation))
);

/** The boxes that CRAFT finds around the words of an RGB image: whole coordinates, clockwise from the top left. */
export async function detectBoxes(image: Raster, networks: Networks): Promise<Point[][]> {
  const scale = Math.min(1, DETECTOR_SIDE / Math.max(image.width, image.height));
  const size = { width: Math.trunc(image.width * scale), height: Math.trunc(image.height * scale) };
  const scores = await networks.detect(normalise(scale < 1 ? resizeBilinear(image, size) : image));
  const toImage = (value: number) => Math.trunc(f32(value * (2 * (1 / scale)))) | 0;
  return findBoxes(scores).map((box) => box.map(([x, y]) => [toImage(x), toImage(y)]));
}

/** Pads with black to multiples of 32. */
function normalise(image: Raster): NetImage {
  const [width, height] = [Math.ceil(image.width / 32) * 32, Math.ceil(image.height / 32) * 32];
  const data = new Float32Array(width * height * 3);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const from = x < image.width && y < image.height ? (y * image.width + x) * 3 : -1;
      for (let c = 0; c < 3; c++) data[to++] = LEVELS[c][from < 0 ? 0 : image.data[from + c]];
    }
  }
  return { width, height, data };
}
