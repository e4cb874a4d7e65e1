// Compares glyphs without reading them, by histograms of oriented gradients (Dalal and Triggs 2005).
import { clamp, type Raster, type Rect } from "../../image/raster.ts";
import { heightOf, widthOf } from "./boxes.ts";
import { angleOf, type Edges, type Ink } from "./edges.ts";

const ROWS = 6;
/** Vertical edges, one diagonal, horizontal edges and the other diagonal. */
const DIRECTIONS = 4;
const COLUMN = ROWS * DIRECTIONS;
/** Evenly spread ink reaches √3 standard deviations from its centre. */
const REACH = 1.8;
/** Any two words share some structure. This much of the mean is taken out before they are correlated. */
const CENTRING = 0.9;
/** About the width of a glyph, in columns. */
const WINDOW = 4;
const MAX_SHIFT = 2;

export interface Shape {
  columns: number;
  /** The edges in each cell of a grid, by direction, column after column. */
  cells: Float32Array;
  /** Each direction's share of the edges, wherever they lie. */
  texture: number[];
}

/** Returns a number of columns that makes cells about square. There are few such numbers, so shapes can be reused. */
export function columnsFor({ spreadX, spreadY }: Ink): number {
  const steps = Math.round(Math.log(ROWS * spreadX / spreadY) / Math.log(1.25));
  return clamp(Math.round(1.25 ** steps), WINDOW, 56);
}

/** Describes the edges in a box, on a grid that is laid around their centre and stretched to their spread. */
export function describeShape({ width, strength, image }: Edges, box: Rect, ink: Ink, columns: number): Shape {
  const cells = new Float32Array(columns * COLUMN);
  const perX = columns / (2 * REACH * ink.spreadX), perY = ROWS / (2 * REACH * ink.spreadY);
  const greys = greysAround(image, box), stride = widthOf(box) + 3;
  let total = 0;
  // Sobel's gradient changes less than that of `edges` with where a stroke falls between pixels. It lies half a pixel
  // off.
  for (let y = box.top; y <= box.bottom; y++) {
    const v = clamp((y - 0.5 - ink.y) * perY + (ROWS - 1) / 2, 0, ROWS - 1.001);
    const row = v | 0, down = v - row;
    for (let x = box.left, i = y * width + x, at = (y - box.top + 1) * stride + 1; x <= box.right; x++, i++, at++) {
      if ((strength[i] | strength[i - 1] | strength[i - width] | strength[i - width - 1]) === 0) continue;
      const falling = greys[at + stride + 1] - greys[at - stride - 1],
        rising = greys[at - stride + 1] - greys[at + stride - 1];
      const gradientX = falling + rising + 2 * (greys[at + 1] - greys[at - 1]);
      const gradientY = falling - rising + 2 * (greys[at + stride] - greys[at - stride]);
      if (gradientX === 0 && gradientY === 0) continue;
      const step = Math.sqrt(gradientX * gradientX + gradientY * gradientY), angle = angleOf(gradientX, gradientY);
      total += step;
      const u = clamp((x - 0.5 - ink.x) * perX + (columns - 1) / 2, 0, columns - 1.001);
      const column = u | 0, right = u - column;
      // The edge is shared between two directions in each of four cells.
      const cell = column * COLUMN + row * DIRECTIONS, direction = angle >> 6, turned = (angle & 63) / 64;
      const first = cell + direction, second = cell + (direction + 1 & 3);
      const lowerRight = step * down * right, lowerLeft = step * down - lowerRight;
      const upperRight = step * right - lowerRight, upperLeft = step - step * down - upperRight;
      cells[first] += upperLeft * (1 - turned);
      cells[first + DIRECTIONS] += lowerLeft * (1 - turned);
      cells[first + COLUMN] += upperRight * (1 - turned);
      cells[first + COLUMN + DIRECTIONS] += lowerRight * (1 - turned);
      cells[second] += upperLeft * turned;
      cells[second + DIRECTIONS] += lowerLeft * turned;
      cells[second + COLUMN] += upperRight * turned;
      cells[second + COLUMN + DIRECTIONS] += lowerRight * turned;
    }
  }
  const texture = [];
  for (let direction = 0; direction < DIRECTIONS; direction++) {
    let sum = 0, sumOfRoots = 0;
    for (let i = direction; i < cells.length; i += DIRECTIONS) {
      sum += cells[i];
      sumOfRoots += cells[i] = Math.sqrt(Math.abs(cells[i]));
    }
    const mean = CENTRING * sumOfRoots / (columns * ROWS);
    for (let i = direction; i < cells.length; i += DIRECTIONS) cells[i] -= mean;
    texture.push(sum / (total || 1));
  }
  return { columns, cells, texture };
}

/** Weights of red, green and blue, in eighths. */
const LIGHTNESS = [2, 5, 1];
const HUES = [[3, -3, 0], [0, -3, 3]];
const MIN_GREY_RANGE = 24;

let scratch = new Int16Array(0);

/**
 * Returns the pixels of a box as greys, with one more row and column before it and two after. The next call overwrites
 * them.
 */
function greysAround({ width, height, data }: Raster, box: Rect): Int16Array {
  const count = (widthOf(box) + 3) * (heightOf(box) + 3);
  if (scratch.length < count) scratch = new Int16Array(2 * count);
  const greys = scratch;
  const convert = ([red, green, blue]: number[]) => {
    let darkest = Infinity, lightest = -Infinity;
    for (let y = box.top - 1, to = 0; y <= box.bottom + 1; y++) {
      const row = clamp(y, 0, height - 1) * width;
      for (let x = box.left - 1; x <= box.right + 1; x++) {
        const at = 3 * (row + (x < 0 ? 0 : x < width ? x : width - 1));
        const grey = greys[to++] = red * data[at] + green * data[at + 1] + blue * data[at + 2];
        if (grey < darkest) darkest = grey;
        if (grey > lightest) lightest = grey;
      }
    }
    return (lightest - darkest) / 8;
  };
  // Lightness is the sharpest channel of a JPEG. An ink of about its paper's lightness differs in hue.
  if (convert(LIGHTNESS) < MIN_GREY_RANGE) {
    convert([LIGHTNESS, ...HUES].reduce((a, b) => convert(b) > convert(a) ? b : a));
  }
  return greys;
}

/** Returns nearly 1 for any two words of one script. */
export function sameTexture(a: Shape, b: Shape): number {
  return a.texture.reduce((sum, share, direction) => sum + Math.min(share, b.texture[direction]), 0);
}

/** How well two shapes correlate, glyph by glyph. */
export interface Fit {
  mean: number;
  worst: number;
  /** What the better glyphs reach, which tells how much the fonts differ. */
  typical: number;
  glyphs: number;
}

const SHIFTS = 2 * MAX_SHIFT + 1;
// Running sums over the columns, of each shape with itself and of one shape with the other at each shift.
const sumsA = new Float64Array(64), sumsB = new Float64Array(64), sumsBeside = new Float64Array(64);
const sumsAcross = new Float64Array(64 * SHIFTS);

function dot(a: Float32Array, columnA: number, b: Float32Array, columnB: number): number {
  let sum = 0;
  for (let i = columnA * COLUMN, j = columnB * COLUMN, end = i + COLUMN; i < end; i += 4, j += 4) {
    sum += a[i] * b[j] + a[i + 1] * b[j + 1] + a[i + 2] * b[j + 2] + a[i + 3] * b[j + 3];
  }
  return sum;
}

/**
 * Correlates two shapes on one grid in windows of a glyph's width. Each may have moved a little, as it does in another
 * font.
 */
export function compareShapes({ columns, cells: a }: Shape, { cells: b }: Shape): Fit {
  const reach = columns > 16 ? MAX_SHIFT : 1;
  for (let c = 0; c < columns; c++) {
    sumsA[c + 1] = sumsA[c] + dot(a, c, a, c);
    for (let shift = -reach; shift <= reach; shift++) {
      const at = c * SHIFTS + shift + MAX_SHIFT;
      sumsAcross[at + SHIFTS] = sumsAcross[at] + dot(a, c, b, clamp(c + shift, 0, columns - 1));
    }
  }
  for (let c = MAX_SHIFT - reach; c < columns + MAX_SHIFT + reach; c++) {
    const column = clamp(c - MAX_SHIFT, 0, columns - 1);
    sumsB[c + 1] = sumsB[c] + dot(b, column, b, column);
    sumsBeside[c + 1] = sumsBeside[c] + dot(b, column, b, clamp(c + 1 - MAX_SHIFT, 0, columns - 1));
  }
  const count = Math.ceil((columns - WINDOW) / 2) + 1;
  const fits = new Float64Array(count);
  let sum = 0;
  for (let window = 0; window < count; window++) {
    const first = Math.min(2 * window, columns - WINDOW), end = first + WINDOW;
    const aa = sumsA[end] - sumsA[first];
    let best = 0, lastAb = 0, lastBb = 0;
    for (let s = MAX_SHIFT - reach; s <= MAX_SHIFT + reach; s++) {
      const ab = sumsAcross[end * SHIFTS + s] - sumsAcross[first * SHIFTS + s], bb = sumsB[end + s] - sumsB[first + s];
      best = Math.max(best, aa * bb > 0 ? ab / Math.sqrt(aa * bb) : Number(aa === bb));
      // Halfway between this shift and the last, `b` is the sum of the two.
      const halfway = bb + lastBb + 2 * (sumsBeside[end + s - 1] - sumsBeside[first + s - 1]);
      if (lastBb > 0 && aa * halfway > 0) best = Math.max(best, (ab + lastAb) / Math.sqrt(aa * halfway));
      lastAb = ab, lastBb = bb;
    }
    sum += fits[window] = Math.min(1, best);
  }
  fits.sort();
  return { mean: sum / count, worst: fits[0], typical: fits[Math.floor(0.7 * count)], glyphs: columns / WINDOW };
}

/**
 * Returns 96 bits that sum a shape up. Those of similar shapes differ in few places, whatever their numbers of
 * columns.
 */
export function signatureOf({ columns, cells }: Shape): number[] {
  const signature = [0, 0, 0];
  const parts = 8;
  const sums = new Float64Array(parts);
  for (let feature = 0; feature < COLUMN / 2; feature++) {
    const offset = 2 * DIRECTIONS * (feature >> 2) + (feature & 3);
    let total = 0;
    for (let part = 0; part < parts; part++) {
      const from = part * columns / parts, to = from + columns / parts;
      let sum = 0;
      for (let c = from | 0; c < to; c++) {
        const share = Math.min(to, c + 1) - Math.max(from, c);
        sum += share * (cells[c * COLUMN + offset] + cells[c * COLUMN + offset + DIRECTIONS]);
      }
      total += sums[part] = sum;
    }
    for (let part = 0; part < parts; part++) {
      if (sums[part] * parts > total) signature[feature >> 2] |= 1 << (8 * (feature & 3) + part);
    }
  }
  return signature;
}

export function countDifferences(a: number[], b: number[]): number {
  return countBits(a[0] ^ b[0]) + countBits(a[1] ^ b[1]) + countBits(a[2] ^ b[2]);
}

function countBits(bits: number): number {
  bits -= bits >>> 1 & 0x55555555;
  bits = (bits & 0x33333333) + (bits >>> 2 & 0x33333333);
  return Math.imul(bits + (bits >>> 4) & 0x0f0f0f0f, 0x01010101) >>> 24;
}
