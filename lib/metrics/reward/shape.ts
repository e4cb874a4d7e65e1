// Compares glyphs without reading them, by histograms of oriented gradients (Dalal and Triggs 2005).
import { clamp, type Rect } from "../../image/raster.ts";
import { DIRECTIONS, type Edges, type Ink } from "./edges.ts";

export interface Grid {
  columns: number;
  rows: number;
}

/** The edges in each cell of a grid, by direction, column after column. */
export interface Shape extends Grid {
  cells: Float32Array;
}

/** Evenly spread ink reaches √3 standard deviations from its centre. */
const REACH = 1.8;
/** Any two words share some structure. This much of the mean is taken out before they are correlated. */
const CENTRING = 0.9;

/** Cells about as fine as the strokes, and narrower than they are high. */
export function gridFor({ amount, contrast, spreadX, spreadY }: Ink): Grid {
  const [width, height] = [2 * REACH * spreadX, 2 * REACH * spreadY];
  const crossings = amount / contrast / (4 * width);
  const rows = clamp(Math.round(Math.min(3 + crossings, height / 2)), 2, 12);
  return { rows, columns: clamp(Math.round(Math.min(1.2 * rows * width / height, width / 2)), 2, 96) };
}

/** The shape of a rectangle's edges, on a grid that is laid around `frame`'s centre and stretched to its spread. */
export function shapeOf(edges: Edges, box: Rect, frame: Ink, { columns, rows }: Grid): Shape {
  const { width, strength, directed } = edges;
  const cells = new Float32Array(columns * rows * DIRECTIONS);
  const [perX, perY] = [columns / (2 * REACH * frame.spreadX), rows / (2 * REACH * frame.spreadY)];
  const column = rows * DIRECTIONS;
  for (let y = box.top; y < box.bottom; y++) {
    const v = clamp((y - frame.y) * perY + (rows - 1) / 2, 0, rows - 1.001);
    const row = Math.floor(v), down = v - row;
    for (let x = box.left, i = y * width + x; x < box.right; x++, i++) {
      if (strength[i] === 0) continue;
      const u = clamp((x - frame.x) * perX + (columns - 1) / 2, 0, columns - 1.001);
      const first = Math.floor(u), right = u - first;
      for (let d = 0, at = first * column + row * DIRECTIONS; d < DIRECTIONS; d++, at++) {
        const amount = directed[i * DIRECTIONS + d];
        if (amount === 0) continue;
        const lower = amount * down, upper = amount - lower;
        cells[at] += upper - upper * right;
        cells[at + DIRECTIONS] += lower - lower * right;
        cells[at + column] += upper * right;
        cells[at + column + DIRECTIONS] += lower * right;
      }
    }
  }
  return { columns, rows, cells };
}

/** Each direction's share of the edges, wherever they lie. */
export function textureOf({ cells }: Shape): Float64Array {
  const sums = new Float64Array(DIRECTIONS);
  for (let i = 0; i < cells.length; i++) sums[i % DIRECTIONS] += cells[i];
  const total = sums.reduce((sum, value) => sum + value) || 1;
  return sums.map((value) => value / total);
}

/** Near 1 for any two words of one script. */
export function sameTexture(a: Shape, b: Shape): number {
  const theirs = textureOf(b);
  return textureOf(a).reduce((sum, share, d) => sum + Math.min(share, theirs[d]), 0);
}

/** Makes a shape ready for {@link correlation}. */
export function centred({ columns, rows, cells }: Shape): Shape {
  const roots = new Float32Array(cells.length);
  const means = new Float64Array(DIRECTIONS);
  for (let i = 0; i < cells.length; i++) means[i % DIRECTIONS] += (roots[i] = Math.sqrt(cells[i])) / (columns * rows);
  for (let i = 0; i < cells.length; i++) roots[i] -= CENTRING * means[i % DIRECTIONS];
  return { columns, rows, cells: roots };
}

/** Of two centred shapes on one grid, from column `first` to below `end`, with `b` moved by a fraction of a column. */
export function correlation(a: Shape, b: Shape, first = 0, end = a.columns, shift = 0): number {
  const column = a.rows * DIRECTIONS, part = Math.abs(shift);
  let ab = 0, aa = 0, bb = 0;
  for (let c = first; c < end; c++) {
    const beside = (clamp(c + Math.sign(shift), 0, a.columns - 1) - c) * column;
    for (let i = c * column; i < (c + 1) * column; i++) {
      const p = a.cells[i], q = b.cells[i] + part * (b.cells[i + beside] - b.cells[i]);
      ab += p * q, aa += p * p, bb += q * q;
    }
  }
  return aa * bb > 0 ? ab / Math.sqrt(aa * bb) : Number(aa === bb);
}

/** The correlations of unrelated glyphs, and of one glyph at two sizes. */
const CORRELATION = { unrelated: 0.55, same: 0.92 };
const SHIFTS = [0, -0.5, 0.5, -1, 1];

/** The share of a word's glyphs that another has too. Each may have moved a little, as it does in another font. */
export function sameShape(a: Shape, b: Shape): number {
  const count = Math.max(1, Math.round(a.columns / (1.2 * a.rows)));
  let sum = 0;
  for (let i = 0; i < count; i++) {
    const [first, end] = [Math.round(a.columns * i / count), Math.round(a.columns * (i + 1) / count)];
    let best = 0;
    for (const shift of SHIFTS) best = Math.max(best, correlation(a, b, first, end, shift));
    const { unrelated, same } = CORRELATION;
    // The last hundredths are for the exact glyph.
    sum += 0.97 * clamp((best - unrelated) / (same - unrelated), 0, 1) + 0.03 * clamp((best - same) / (1 - same), 0, 1);
  }
  return sum / count;
}
