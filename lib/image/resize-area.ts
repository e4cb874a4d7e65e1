import { type Raster, repeatsAbove, type RgbImage, type Size, UNIT } from "./raster.ts";

const f32 = Math.fround;

/** For each target index, the source indices that it sums and their weights, in order. */
interface Taps {
  /** Target `d` uses the taps from `starts[d]` up to but excluding `starts[d + 1]`. */
  starts: Int32Array;
  sources: Int32Array;
  weights: Float64Array;
}

type Tap = [source: number, weight: number];

/**
 * Resizes like OpenCV's INTER_AREA on float64 RGB, bit for bit. The weights are float32 and may not sum to exactly 1.
 * Later truncation to bytes exposes the last bit, so the additions must stay in OpenCV's order.
 */
export function resizeArea(image: Raster, size: Size): RgbImage {
  if (image.width === size.width && image.height === size.height) return image;
  const [stepX, stepY] = [1 / (size.width / image.width), 1 / (size.height / image.height)];
  const shrinks = stepX >= 1 && stepY >= 1;
  const isWhole = (step: number) => Math.abs(step - Math.round(step)) < Number.EPSILON;
  if (shrinks && isWhole(stepX) && isWhole(stepY)) return averageBlocks(image, size);
  const across = collectTaps(size.width, (d) => (shrinks ? coveredTaps : horizontalTaps)(d, image.width, size.width));
  const down = collectTaps(size.height, (d) => (shrinks ? coveredTaps : linearTaps)(d, image.height, size.height));
  return applyTaps(image, size, across, down);
}

function averageBlocks(image: Raster, { width, height }: Size): Raster<Float64Array> {
  const { width: sourceWidth, height: sourceHeight, data: source } = image;
  const [columns, rows] = [sourceWidth / width, sourceHeight / height];
  const count = columns * rows;
  const offsets = Int32Array.from(
    { length: count },
    (_, k) => (Math.floor(k / columns) * sourceWidth + k % columns) * 3,
  );
  const data = new Float64Array(width * height * 3);
  const band = rows * sourceWidth * 3;
  for (let y = 0; y < height; y++) {
    const to = y * width * 3;
    if (repeatsAbove(image, y * rows, rows)) data.copyWithin(to, to - width * 3, to);
    else averageRow(source.subarray(y * band), offsets, columns, data.subarray(to, to + width * 3));
  }
  return { width, height, data };
}

function averageRow(source: Uint8Array, offsets: Int32Array, columns: number, out: Float64Array): void {
  const count = offsets.length;
  const scale = f32(1 / count);
  for (let to = 0, block = 0; to < out.length; block += columns * 3) {
    for (let at = block; at < block + 3; at++) {
      let sum = 0;
      let k = 0;
      for (; k + 4 <= count; k += 4) {
        sum += UNIT[source[at + offsets[k]]] + UNIT[source[at + offsets[k + 1]]] + UNIT[source[at + offsets[k + 2]]] +
          UNIT[source[at + offsets[k + 3]]];
      }
      for (; k < count; k++) sum += UNIT[source[at + offsets[k]]];
      out[to++] = sum * scale;
    }
  }
}

/** Returns the source cells that target `d` covers, each weighted by the covered fraction. */
function coveredTaps(d: number, from: number, to: number): Tap[] {
  const step = 1 / (to / from);
  const start = d * step;
  const end = start + step;
  const cell = Math.min(step, from - start);
  const last = Math.min(Math.floor(end), from - 1);
  const first = Math.min(Math.ceil(start), last);
  const taps: Tap[] = [];
  if (first - start > 1e-3) taps.push([first - 1, f32((first - start) / cell)]);
  for (let i = first; i < last; i++) taps.push([i, f32(1 / cell)]);
  if (end - last > 1e-3) taps.push([last, f32(Math.min(end - last, 1, cell) / cell)]);
  return taps;
}

/** Returns the two linear taps that OpenCV uses on both axes when either axis is enlarged. */
function linearTaps(d: number, from: number, to: number): Tap[] {
  const i = Math.floor(d * (1 / (to / from)));
  const offset = f32((d + 1) - (i + 1) * (to / from));
  const t = offset <= 0 ? 0 : offset - Math.floor(offset);
  return [[Math.min(i, from - 1), f32(1 - t)], [Math.min(i + 1, from - 1), t]];
}

function horizontalTaps(d: number, from: number, to: number): Tap[] {
  const taps = linearTaps(d, from, to);
  return taps[0][0] === from - 1 ? [[from - 1, 1]] : taps;
}

function collectTaps(length: number, tapsAt: (d: number) => Tap[]): Taps {
  const starts = new Int32Array(length + 1);
  const sources: number[] = [];
  const weights: number[] = [];
  for (let d = 0; d < length; d++) {
    for (const [source, weight] of tapsAt(d)) {
      if (weight === 0) continue;
      sources.push(source);
      weights.push(weight);
    }
    starts[d + 1] = sources.length;
  }
  return { starts, sources: Int32Array.from(sources), weights: Float64Array.from(weights) };
}

function applyTaps(image: Raster, { width, height }: Size, across: Taps, down: Taps): Raster<Float64Array> {
  const data = new Float64Array(width * height * 3);
  const stride = image.width * 3;
  const row = new Float64Array(width * 3);
  let summedRow = -2;
  for (let y = 0; y < height; y++) {
    const out = data.subarray(y * row.length, (y + 1) * row.length);
    for (let k = down.starts[y]; k < down.starts[y + 1]; k++) {
      const source = down.sources[k];
      const isSummed = source === summedRow || (source === summedRow + 1 && repeatsAbove(image, source));
      if (!isSummed) sumAcross(image.data.subarray(source * stride), across, row);
      summedRow = source;
      addScaled(out, row, down.weights[k]);
    }
  }
  return { width, height, data };
}

function sumAcross(source: Uint8Array, { starts, sources, weights }: Taps, out: Float64Array): void {
  for (let x = 0, k = 0, to = 0; to < out.length; x++, to += 3) {
    let r = 0, g = 0, b = 0;
    for (const end = starts[x + 1]; k < end; k++) {
      const at = sources[k] * 3;
      const weight = weights[k];
      r += UNIT[source[at]] * weight;
      g += UNIT[source[at + 1]] * weight;
      b += UNIT[source[at + 2]] * weight;
    }
    out[to] = r;
    out[to + 1] = g;
    out[to + 2] = b;
  }
}

function addScaled(sums: Float64Array, row: Float64Array, weight: number): void {
  for (let i = 0; i < sums.length; i++) sums[i] += row[i] * weight;
}
