import { Buffer } from "node:buffer";

export interface Size {
  width: number;
  height: number;
}

/** An image's samples in row-major order, with each pixel's channels interleaved. */
export interface Raster<Data = Uint8Array> extends Size {
  data: Data;
}

/** An RGB image with values from 0 to 1: either decoded bytes, which mean `byte / 255`, or float64 after resizing. */
export type RgbImage = Raster<Uint8Array> | Raster<Float64Array>;

/** A rectangle. `right` and `bottom` are exclusive. */
export interface Rect {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export type Point = [x: number, y: number];

/** A lookup table of `byte / 255`. */
export const UNIT: Float64Array = Float64Array.from({ length: 256 }, (_, byte) => byte / 255);

export function sizeName({ width, height }: Size): string {
  return `${width}x${height}`;
}

export function requireSameSize(a: Size, b: Size): void {
  if (a.width !== b.width || a.height !== b.height) {
    throw new RangeError(`sizes differ: ${sizeName(a)}, ${sizeName(b)}`);
  }
}

export function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

/** Returns an RGB image filled with one grey level. */
export function filled({ width, height }: Size, level: number): Raster {
  return { width, height, data: new Uint8Array(width * height * 3).fill(level) };
}

/** Returns true if the `rows` rows starting at `y` equal the rows just above. UIs often repeat rows, saving work. */
export function repeatsAbove({ height, data }: RgbImage, y: number, rows = 1): boolean {
  if (y < rows) return false;
  const stride = data.byteLength / height;
  const band = (top: number) => new Uint8Array(data.buffer, data.byteOffset + top * stride, rows * stride);
  return Buffer.compare(band(y - rows), band(y)) === 0;
}

/** Converts an image to bytes by truncating, not rounding. A byte divided by 255 converts back unchanged. */
export function toBytes({ width, height, data }: RgbImage): Raster {
  if (data instanceof Uint8Array) return { width, height, data };
  const bytes = new Uint8Array(data.length);
  for (let i = 0; i < data.length; i++) bytes[i] = (data[i] * 255) | 0;
  return { width, height, data: bytes };
}

/** Returns row `y` with values from 0 to 1: a view of a float64 image, or else `scratch` filled from the bytes. */
export function unitRow({ width, data }: RgbImage, y: number, scratch: Float64Array): Float64Array {
  const start = y * width * 3;
  if (data instanceof Float64Array) return data.subarray(start, start + width * 3);
  for (let i = 0; i < width * 3; i++) scratch[i] = UNIT[data[start + i]];
  return scratch;
}

/** Converts RGB bytes to grey like OpenCV. The order "bgr" swaps the weights of red and blue. */
export function toGrey(image: Raster, order: "rgb" | "bgr" = "rgb"): Raster {
  const { width, height, data } = image;
  const grey = new Uint8Array(width * height);
  for (let y = 0, at = 0; y < height; y++, at += width) {
    if (repeatsAbove(image, y)) grey.copyWithin(at, at - width, at);
    else greyRow(data, grey, at, at + width, order === "rgb" ? 0 : 2);
  }
  return { width, height, data: grey };
}

function greyRow(rgb: Uint8Array, grey: Uint8Array, start: number, end: number, red: number): void {
  for (let i = start, j = start * 3; i < end; i++, j += 3) {
    grey[i] = (9798 * rgb[j + red] + 19235 * rgb[j + 1] + 3735 * rgb[j + 2 - red] + 16384) >> 15;
  }
}

/** Returns the bounding box of the points. */
export function boundsOf(points: readonly Point[]): Rect {
  const bounds = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const [x, y] of points) {
    bounds.left = Math.min(bounds.left, x);
    bounds.top = Math.min(bounds.top, y);
    bounds.right = Math.max(bounds.right, x);
    bounds.bottom = Math.max(bounds.bottom, y);
  }
  return bounds;
}

/** Returns a rectangle's corners, clockwise from the top left. */
export function cornersOf({ left, top, right, bottom }: Rect): Point[] {
  return [[left, top], [right, top], [right, bottom], [left, bottom]];
}
