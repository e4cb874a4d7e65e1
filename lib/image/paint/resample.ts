import { clamp, type Raster, type Size } from "../raster.ts";
import { resizeArea } from "../resize-area.ts";
import { Canvas, rgb } from "./canvas.ts";

export type Plane = Raster<Float32Array>;

/** Resizes an RGB image into a canvas. Enlarged pixels stay sharp. */
export function resampleImage(image: Raster, size: Size): Canvas {
  const { data } = resizeArea(image, size);
  const toByte = data instanceof Uint8Array ? 1 : 255;
  const canvas = new Canvas(size);
  for (let i = 0, at = 0; at < data.length; i++, at += 3) {
    canvas.data[i] = rgb(data[at] * toByte + 0.5, data[at + 1] * toByte + 0.5, data[at + 2] * toByte + 0.5);
  }
  return canvas;
}

/**
 * Smoothly resizes a map of values. The result spans `extent` cells of the map, starting `inset` cells before the
 * first. Outside the map, the edge values repeat.
 */
export function resamplePlane(plane: Plane, size: Size, { extent = plane as Size, inset = 0 } = {}): Plane {
  const across = triangleTaps(plane.width, size.width, extent.width, inset);
  const data = new Float32Array(size.width * size.height);
  const row = new Float32Array(plane.width);
  triangleTaps(plane.height, size.height, extent.height, inset).forEach((down, y) => {
    sumDown(plane, down, row);
    sumAcross(row, across, data.subarray(y * size.width));
  });
  return { ...size, data };
}

/** The weights of the consecutive source cells, starting at `first`, that make up one target cell. */
interface Taps {
  first: number;
  weights: number[];
}

/** Computes the taps of a triangle filter, widened when shrinking so that every source cell contributes. */
function triangleTaps(cells: number, length: number, extent: number, inset: number): Taps[] {
  const step = extent / length;
  const reach = Math.max(1, step);
  return Array.from({ length }, (_, d) => {
    const centre = clamp((d + 0.5) * step - 0.5 - inset, 0, cells - 1);
    const first = Math.max(0, Math.floor(centre - reach) + 1);
    const heights: number[] = [];
    for (let i = first; i < Math.min(cells, centre + reach); i++) heights.push(reach - Math.abs(i - centre));
    const total = heights.reduce((sum, height) => sum + height);
    return { first, weights: heights.map((height) => height / total) };
  });
}

function sumDown({ width, data }: Plane, { first, weights }: Taps, row: Float32Array): void {
  row.fill(0);
  for (let k = 0; k < weights.length; k++) {
    const start = (first + k) * width, weight = weights[k];
    for (let x = 0; x < width; x++) row[x] += data[start + x] * weight;
  }
}

function sumAcross(row: Float32Array, taps: Taps[], out: Float32Array): void {
  for (let x = 0; x < taps.length; x++) {
    const { first, weights } = taps[x];
    let sum = 0;
    for (let k = 0; k < weights.length; k++) sum += row[first + k] * weights[k];
    out[x] = sum;
  }
}
