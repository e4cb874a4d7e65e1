import { clamp, type Raster, type Size } from "../../../image/raster.ts";
import { resizeArea } from "../../../image/resize-area.ts";
import { Canvas } from "./canvas.ts";
import { rgb } from "./colour.ts";

export type Plane = Raster<Float32Array>;

/** An RGB image at another size. Enlarging keeps its pixels sharp. */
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
 * A map of values at another size, smoothly. The result spans `extent` of the map's cells, starting `inset` cells
 * before the first; beyond the map, its edge repeats.
 */
export function resamplePlane(plane: Plane, size: Size, { extent = plane as Size, inset = 0 } = {}): Plane {
  const across = resampleRowsToColumns(plane, size.width, extent.width, inset);
  return resampleRowsToColumns(across, size.height, extent.height, inset);
}

/** Resamples each row with a triangle filter and writes it as a column, so that two calls do both axes. */
function resampleRowsToColumns({ width, height, data }: Plane, length: number, extent: number, inset: number): Plane {
  const step = extent / length;
  const reach = Math.max(1, step);
  const out = new Float32Array(length * height);
  for (let d = 0; d < length; d++) {
    const centre = clamp((d + 0.5) * step - 0.5 - inset, 0, width - 1);
    const first = Math.max(0, Math.floor(centre - reach) + 1), end = Math.min(width, Math.ceil(centre + reach));
    const weights = new Float32Array(end - first).map((_, k) => reach - Math.abs(first + k - centre));
    const total = weights.reduce((sum, weight) => sum + weight);
    for (let y = 0; y < height; y++) {
      let sum = 0;
      for (let k = 0, at = y * width + first; k < weights.length; k++) sum += weights[k] * data[at + k];
      out[d * height + y] = sum / total;
    }
  }
  return { width: height, height: length, data: out };
}
