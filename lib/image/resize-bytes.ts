import { rint } from "../base/numbers.ts";
import { clamp, type Raster, type Rect, repeatsAbove, type Size } from "./raster.ts";

const f32 = Math.fround;

/** Resizes bytes like OpenCV's INTER_LINEAR, in the same fixed-point arithmetic. It does not antialias. */
export function resizeBilinear(image: Raster, { width, height }: Size): Raster {
  const channels = image.data.length / (image.width * image.height);
  const stride = image.width * channels;
  const across = Array.from({ length: width }, (_, x) => bilinearTaps(x, image.width, width, true));
  const source = image.data;
  const data = new Uint8Array(width * height * channels);
  for (let y = 0, to = 0; y < height; y++) {
    const down = bilinearTaps(y, image.height, height, false);
    const upper = down.first * stride, lower = down.second * stride;
    for (const { first, second, a, b } of across) {
      for (let c = 0; c < channels; c++) {
        const i = first * channels + c, j = second * channels + c;
        const top = a * source[upper + i] + b * source[upper + j];
        const bottom = a * source[lower + i] + b * source[lower + j];
        data[to++] = (((down.a * (top >> 4)) >> 16) + ((down.b * (bottom >> 4)) >> 16) + 2) >> 2;
      }
    }
  }
  return { width, height, data };
}

function bilinearTaps(d: number, from: number, to: number, horizontal: boolean) {
  const position = f32((d + 0.5) * (1 / (to / from)) - 0.5);
  const i = Math.floor(position);
  const t = horizontal && (i < 0 || i >= from - 1) ? 0 : f32(position - i);
  return {
    first: clamp(i, 0, from - 1),
    second: clamp(i + 1, 0, from - 1),
    a: rint(2048 * f32(1 - t)),
    b: rint(2048 * t),
  };
}

interface Filter {
  support: number;
  weight(offset: number): number;
}

const BICUBIC: Filter = { support: 2, weight: keysCubic };
const sinc = (x: number) => x === 0 ? 1 : Math.sin(x * Math.PI) / (x * Math.PI);
const LANCZOS: Filter = { support: 3, weight: (x) => x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0 };

/** Resizes like Pillow's BICUBIC, in the same fixed-point arithmetic. With `part`, computes only that region. */
export function resizeBicubic(image: Raster, size: Size, part?: Rect): Raster {
  return resizeFiltered(image, size, BICUBIC, part);
}

/** Resizes like Pillow's LANCZOS, in the same fixed-point arithmetic. */
export function resizeLanczos(image: Raster, size: Size): Raster {
  return resizeFiltered(image, size, LANCZOS);
}

function resizeFiltered(image: Raster, size: Size, filter: Filter, part?: Rect): Raster {
  const { left = 0, top = 0, right = size.width, bottom = size.height } = part ?? {};
  const channels = image.data.length / (image.width * image.height);
  const across = size.width === image.width && !part
    ? image
    : resizeRows(image, channels, filterTaps(image.width, size.width, left, right, filter));
  if (size.height === image.height && !part) return across;
  const stride = across.width * channels, source = across.data;
  const [data, sums] = [new Uint8Array(stride * (bottom - top)), new Int32Array(stride)];
  filterTaps(image.height, size.height, top, bottom, filter).forEach(({ first, weights }, y) => {
    sums.fill(2 ** 21);
    weights.forEach((weight, k) => {
      for (let i = 0, from = (first + k) * stride; i < stride; i++) sums[i] += weight * source[from + i];
    });
    for (let i = 0; i < stride; i++) data[y * stride + i] = clamp(sums[i] >> 22, 0, 255);
  });
  return { width: across.width, height: bottom - top, data };
}

/** For each output sample from `start` to `end`, returns its first source sample and the weights from there on. */
function filterTaps(from: number, to: number, start: number, end: number, { support, weight }: Filter) {
  const step = from / to;
  const stretch = Math.max(step, 1);
  return Array.from({ length: end - start }, (_, d) => {
    const centre = (start + d + 0.5) * step;
    const first = Math.max(0, Math.trunc(centre - support * stretch + 0.5));
    const length = Math.min(from, Math.trunc(centre + support * stretch + 0.5)) - first;
    const exact = Array.from({ length }, (_, k) => weight((first + k - centre + 0.5) / stretch));
    const total = exact.reduce((sum, value) => sum + value);
    return {
      first,
      weights: Int32Array.from(exact, (value) => Math.trunc(value / total * 2 ** 22 + (value < 0 ? -0.5 : 0.5))),
    };
  });
}

function resizeRows(image: Raster, channels: number, taps: ReturnType<typeof filterTaps>): Raster {
  const { width, height, data: source } = image;
  const stride = taps.length * channels;
  const data = new Uint8Array(stride * height);
  for (let y = 0; y < height; y++) {
    if (repeatsAbove(image, y)) {
      data.copyWithin(y * stride, (y - 1) * stride, y * stride);
      continue;
    }
    for (let d = 0, to = y * stride; d < taps.length; d++) {
      const { first, weights } = taps[d];
      for (let c = 0; c < channels; c++) {
        let sum = 2 ** 21;
        for (let k = 0, at = (y * width + first) * channels + c; k < weights.length; k++, at += channels) {
          sum += weights[k] * source[at];
        }
        data[to++] = clamp(sum >> 22, 0, 255);
      }
    }
  }
  return { width: taps.length, height, data };
}

function keysCubic(offset: number): number {
  const x = Math.abs(offset);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}
