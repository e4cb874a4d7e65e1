import type { Component } from "../components.ts";
import { boundsOf, type Point, type Raster, type Size } from "../raster.ts";

/** A list of closed polygons. Polygons with the same winding add up, and one with the opposite winding cuts a hole. */
export type Shape = Point[][];

/** How much of each pixel a shape covers, from 0 to 255. `left` and `top` give the first pixel's position. */
export interface Coverage extends Raster {
  left: number;
  top: number;
}

const changeBuffer = scratch<Float32Array>(Float32Array);

/** Anti-aliases a shape by the exact area that it covers in each pixel. */
export function rasteriseShape(shape: Shape): Coverage {
  const points = shape.flat();
  if (points.length === 0) return { left: 0, top: 0, width: 0, height: 0, data: new Uint8Array() };
  const bounds = boundsOf(points);
  const [left, top] = [Math.floor(bounds.left), Math.floor(bounds.top)];
  const [width, height] = [Math.floor(bounds.right) - left + 2, Math.ceil(bounds.bottom) - top];
  // Each edge records where coverage changes, so that a running sum along a row gives the coverage itself.
  const changes = { width, height, data: changeBuffer(width * height).fill(0) };
  for (const polygon of shape) {
    let [x0, y0] = polygon[polygon.length - 1];
    for (const [x1, y1] of polygon) {
      if (y0 < y1) addEdge(changes, x0 - left, y0 - top, x1 - left, y1 - top, 1);
      if (y0 > y1) addEdge(changes, x1 - left, y1 - top, x0 - left, y0 - top, -1);
      [x0, y0] = [x1, y1];
    }
  }
  return { left, top, width, height, data: sumRows(changes) };
}

/** Returns the coverage of a mask's components, scaled from `source` to `size`. The components must not overlap. */
export function rasteriseMask(parts: readonly Component[], source: Size, size: Size): Coverage {
  const [scaleX, scaleY] = [size.width / source.width, size.height / source.height];
  const [width, height] = [size.width + 2, size.height + 1];
  const changes = { width, height, data: changeBuffer(width * height).fill(0) };
  for (const { runs } of parts) {
    for (const { y, left, right } of runs) {
      addEdge(changes, left * scaleX, y * scaleY, left * scaleX, (y + 1) * scaleY, 1);
      addEdge(changes, right * scaleX, y * scaleY, right * scaleX, (y + 1) * scaleY, -1);
    }
  }
  return { left: 0, top: 0, width, height, data: sumRows(changes) };
}

/** Returns the shape of a polyline with the given thickness. */
export function strokeShape(points: readonly Point[], thickness: number): Shape {
  return points.slice(1).map(([x1, y1], i) => {
    const [x0, y0] = points[i];
    const half = thickness / 2 / (Math.hypot(x1 - x0, y1 - y0) || 1);
    // Each segment extends by half the thickness at both ends, which closes the corners.
    const [dx, dy] = [(x1 - x0) * half, (y1 - y0) * half];
    return [
      [x0 - dx + dy, y0 - dy - dx],
      [x1 + dx + dy, y1 + dy - dx],
      [x1 + dx - dy, y1 + dy + dx],
      [x0 - dx - dy, y0 - dy + dx],
    ];
  });
}

/** Adds an edge that runs downward, in steps that each stay within one pixel. */
function addEdge({ width, data }: Raster<Float32Array>, x0: number, y0: number, x1: number, y1: number, sign: number) {
  const slope = (x1 - x0) / (y1 - y0);
  for (let row = Math.floor(y0); row < y1; row++) {
    const enters = Math.max(y0, row), leaves = Math.min(y1, row + 1);
    const a = Math.max(0, x0 + slope * (enters - y0)), b = Math.max(0, x0 + slope * (leaves - y0));
    const from = Math.min(a, b), to = Math.max(a, b);
    for (let column = Math.floor(from); column <= to && column < width - 1; column++) {
      const start = Math.max(from, column), end = Math.min(to, column + 1);
      const fall = sign * (leaves - enters) * (to > from ? (end - start) / (to - from) : 1);
      const uncovered = (start + end) / 2 - column;
      data[row * width + column] += fall * (1 - uncovered);
      data[row * width + column + 1] += fall * uncovered;
    }
  }
}

function sumRows({ width, data }: Raster<Float32Array>): Uint8Array {
  const covered = new Uint8Array(data.length);
  for (let start = 0; start < data.length; start += width) {
    for (let at = start, sum = 0; at < start + width; at++) {
      sum += data[at];
      if (sum > 0.001 || sum < -0.001) covered[at] = Math.min(Math.abs(sum), 1) * 255 + 0.5;
    }
  }
  return covered;
}

/**
 * Returns a function that reuses one uncleared array. Each call invalidates the previous result, so never keep one
 * across an `await`. Allocating megabytes for every picture would cost more in page faults than the drawing does.
 */
export function scratch<Data extends Int32Array | Float32Array>(ArrayType: new (length: number) => Data) {
  let buffer = new ArrayType(0);
  return (length: number) => {
    if (buffer.length < length) buffer = new ArrayType(length);
    return buffer.subarray(0, length) as Data;
  };
}
