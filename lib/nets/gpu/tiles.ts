// Cuts an image into tiles of fixed sizes, and joins the tiles' outputs into the whole image's.
import type { Size } from "../../image/raster.ts";
import { channelCount, type NetImage } from "../networks.ts";

/** How a feature map relates to the network's input, along one axis. */
export interface Axis {
  /** The number of input pixels that one pixel of the map covers. */
  stride: number;
  /** The largest stride of any layer so far. A tile must start at a multiple of it. */
  alignment: number;
  /** How many input pixels beyond those that it covers can affect a pixel of the map. */
  reach: number;
  /** Returns the map's length for an input of this length. */
  length(input: number): number;
}

export interface Geometry {
  x: Axis;
  y: Axis;
}

/** A tile's place along one axis, in input pixels. */
export interface Span {
  start: number;
  side: number;
  /** The part of the tile whose outputs are kept. The rest is the margin that those outputs depend on. */
  keepFrom: number;
  keepTo: number;
}

export interface Tile {
  x: Span;
  y: Span;
}

/** Covers a length with the largest of `sides`, which are ascending, and ends with the smallest that is enough. */
export function coverLength(length: number, sides: readonly number[], outputs: Axis[]): Span[] {
  const alignment = Math.max(...outputs.map((axis) => axis.alignment));
  const margin = Math.ceil(Math.max(...outputs.map((axis) => axis.reach)) / alignment) * alignment;
  const largest = sides.at(-1)!;
  const spans: Span[] = [];
  for (let start = 0, keepFrom = 0;; start = keepFrom - margin) {
    const side = sides.find((side) => start + side >= length);
    if (side) return [...spans, { start, side, keepFrom, keepTo: Infinity }];
    const keepTo = start + largest - margin;
    if (keepTo - margin <= start) throw new RangeError(`tiles of ${largest} are too small for margins of ${margin}`);
    spans.push({ start, side: largest, keepFrom, keepTo });
    keepFrom = keepTo;
  }
}

/** Returns a tile of the image, with zeros where the tile extends past the image. */
export function cutTile(image: NetImage, { x, y }: Tile): Float32Array {
  const channels = channelCount(image);
  const rowLength = Math.min(x.side, image.width - x.start) * channels;
  const data = new Float32Array(x.side * y.side * channels);
  for (let row = 0; row < Math.min(y.side, image.height - y.start); row++) {
    const from = ((y.start + row) * image.width + x.start) * channels;
    data.set(image.data.subarray(from, from + rowLength), row * x.side * channels);
  }
  return data;
}

/** Returns an empty output for an input of this size. */
export function emptyOutput(input: Size, { x, y }: Geometry, channels: number): NetImage {
  const [width, height] = [x.length(input.width), y.length(input.height)];
  return { width, height, data: new Float32Array(width * height * channels) };
}

/** Copies the kept part of a tile's output into the whole image's output. */
export function pasteTile(part: NetImage, tile: Tile, geometry: Geometry, whole: NetImage): void {
  const channels = channelCount(part);
  const inOutput = ({ start, keepFrom, keepTo }: Span, { stride }: Axis, length: number) => ({
    start: start / stride,
    from: keepFrom / stride,
    to: Math.min(keepTo / stride, length),
  });
  const x = inOutput(tile.x, geometry.x, whole.width);
  const y = inOutput(tile.y, geometry.y, whole.height);
  for (let row = y.from; row < y.to; row++) {
    const from = ((row - y.start) * part.width + x.from - x.start) * channels;
    whole.data.set(
      part.data.subarray(from, from + (x.to - x.from) * channels),
      (row * whole.width + x.from) * channels,
    );
  }
}
