import { Buffer } from "node:buffer";

export interface Size {
  width: number;
  height: number;
}

/** Samples row by row, with a pixel's channels side by side. */
export interface Raster<Data = Uint8Array> extends Size {
  data: Data;
}

/** RGB in [0, 1]: as decoded bytes, which stand for `byte / 255`, or as the float64 that resizing gives. */
export type RgbImage = Raster<Uint8Array> | Raster<Float64Array>;

/** Right and bottom are exclusive. */
export interface Rect {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export type Point = [x: number, y: number];

/** The value that each byte stands for. */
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

/** An RGB image of one grey level. */
export function filled({ width, height }: Size, level: number): Raster {
  return { width, height, data: new Uint8Array(width * height * 3).fill(level) };
}

/** Whether the `rows` rows from `y` equal those just above them. In a UI they often do, and work on them can be reused. */
export function repeatsAbove({ height, data }: RgbImage, y: number, rows = 1): boolean {
  if (y < rows) return false;
  const stride = data.byteLength / height;
  const band = (top: number) => new Uint8Array(data.buffer, data.byteOffset + top * stride, rows * stride);
  return Buffer.compare(band(y - rows), band(y)) === 0;
}

/** The image as bytes, truncated rather than rounded. Decoded bytes survive the trip through [0, 1] unchanged. */
export function toBytes({ width, height, data }: RgbImage): Raster {
  if (data instanceof Uint8Array) return { width, height, data };
  const bytes = new Uint8Array(data.length);
  for (let i = 0; i < data.length; i++) bytes[i] = (data[i] * 255) | 0;
  return { width, height, data: bytes };
}

/** Row `y` in [0, 1]: a view where the image is float64 already, else `scratch`, filled. */
export function unitRow({ width, data }: RgbImage, y: number, scratch: Float64Array): Float64Array {
  const start = y * width * 3;
  if (data instanceof Float64Array) return data.subarray(start, start + width * 3);
  for (let i = 0; i < width * 3; i++) scratch[i] = UNIT[data[start + i]];
  return scratch;
}

/** OpenCV's grey of RGB bytes. With `order` "bgr", red and blue trade weights. */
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

/** The least and greatest coordinates of some points. */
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

/** Clockwise from the top left. */
export function cornersOf({ left, top, right, bottom }: Rect): Point[] {
  return [[left, top], [right, top], [right, bottom], [left, bottom]];
}
