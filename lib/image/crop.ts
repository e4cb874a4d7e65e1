import { rint } from "../base/numbers.ts";
import { cornersOf, type Point, type Raster, type Rect } from "./raster.ts";

const f32 = Math.fround;

/** Copies a rectangle out of a grey image. */
export function cropRect(grey: Raster, { left, top, right, bottom }: Rect): Raster {
  const [width, height] = [right - left, bottom - top];
  const data = new Uint8Array(width * height);
  for (let y = 0; y < height; y++) {
    const start = (top + y) * grey.width + left;
    data.set(grey.data.subarray(start, start + width), y * width);
  }
  return { width, height, data };
}

/** Straightens a quadrilateral of a grey image like OpenCV's `warpPerspective`: bilinear in 32nds, black outside. */
export function cropQuad(grey: Raster, corners: Point[]): Raster {
  const quad = corners.map(([x, y]): Point => [f32(x), f32(y)]);
  const side = (i: number, j: number) => {
    const [dx, dy] = [f32(quad[i][0] - quad[j][0]), f32(quad[i][1] - quad[j][1])];
    return Math.trunc(f32(Math.sqrt(f32(f32(dx * dx) + f32(dy * dy)))));
  };
  const width = Math.max(side(0, 1), side(3, 2));
  const height = Math.max(side(0, 3), side(1, 2));
  const m = invert(homography(quad, cornersOf({ left: 0, top: 0, right: width - 1, bottom: height - 1 })));
  const at = (x: number, y: number) =>
    x >= 0 && x < grey.width && y >= 0 && y < grey.height ? grey.data[y * grey.width + x] : 0;
  const data = new Uint8Array(width * height);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const scale = 32 / (m[7] * y + m[8] + m[6] * x);
      const u = rint((m[1] * y + m[2] + m[0] * x) * scale), v = rint((m[4] * y + m[5] + m[3] * x) * scale);
      const column = u >> 5, row = v >> 5, s = u & 31, t = v & 31;
      const upper = at(column, row) * (32 - s) + at(column + 1, row) * s;
      const lower = at(column, row + 1) * (32 - s) + at(column + 1, row + 1) * s;
      data[y * width + x] = (upper * (32 - t) + lower * t + 512) >> 10;
    }
  }
  return { width, height, data };
}

/** Returns the row-major 3x3 matrix that maps four points to four others. Like OpenCV, rounds products to float32. */
function homography(from: Point[], to: Point[]): number[] {
  const equations = (axis: number) =>
    from.map(([x, y], i) => {
      const target = to[i][axis];
      const linear = axis === 0 ? [x, y, 1, 0, 0, 0] : [0, 0, 0, x, y, 1];
      return [...linear, f32(-x * target), f32(-y * target), target];
    });
  return [...solve([...equations(0), ...equations(1)]), 1];
}

/** Solves a linear system by Gaussian elimination with partial pivoting. Each row ends with its right-hand side. */
function solve(rows: number[][]): number[] {
  const n = rows.length;
  for (let i = 0; i < n; i++) {
    let pivot = i;
    for (let j = i + 1; j < n; j++) if (Math.abs(rows[j][i]) > Math.abs(rows[pivot][i])) pivot = j;
    [rows[i], rows[pivot]] = [rows[pivot], rows[i]];
    for (let j = i + 1; j < n; j++) {
      const factor = rows[j][i] * (-1 / rows[i][i]);
      for (let k = i + 1; k <= n; k++) rows[j][k] += factor * rows[i][k];
    }
  }
  const solution = Array<number>(n).fill(0);
  for (let i = n - 1; i >= 0; i--) {
    let rest = rows[i][n];
    for (let k = i + 1; k < n; k++) rest -= rows[i][k] * solution[k];
    solution[i] = rest / rows[i][i];
  }
  return solution;
}

function invert([a, b, c, d, e, f, g, h, i]: number[]): number[] {
  const scale = 1 / (a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g));
  const adjugate = [
    [e * i - f * h, c * h - b * i, b * f - c * e],
    [f * g - d * i, a * i - c * g, c * d - a * f],
    [d * h - e * g, b * g - a * h, a * e - b * d],
  ];
  return adjugate.flat().map((entry) => entry * scale);
}
