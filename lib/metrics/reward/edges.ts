import { type Raster, type Rect, repeatsAbove, type Size } from "../../image/raster.ts";
import { Runs } from "./runs.ts";

/** A step of fewer grey levels than this is not seen. */
export const FAINTEST = 7;
/** Noise is not straight, so any other edge must be this strong. */
const FAINTEST_CURVE = 13;
/** Nor is a step seen beside an edge that is this many times stronger, which is where JPEG leaves its ripples. */
const MASKING = 4;
/** How far that masking reaches, in pixels. */
const MASKING_REACH = 5;

/** An image, and where its colour changes. */
export interface Edges extends Size {
  image: Raster;
  /** How many pixels along the border were not looked at. */
  margin: number;
  /** The height of the step at each pixel in grey levels, or 0. */
  strength: Uint8Array;
  /**
   * 0 at a vertical edge and 128 at a horizontal one, with the diagonals between. Which side is lighter is left out.
   */
  angle: Uint8Array;
}

/**
 * Finds the gradient of each square of 2 by 2 pixels, in the channel that changes most. Also returns the runs with an
 * edge, and those without.
 */
export function findEdges(image: Raster, margin: number): { edges: Edges; edgeRuns: Runs; flatRuns: Runs } {
  const { width, height } = image;
  const edges = {
    width,
    height,
    image,
    margin,
    strength: new Uint8Array(width * height),
    angle: new Uint8Array(width * height),
  };
  const steps = new Runs();
  const flatRuns = new Runs();
  const pixels = new DataView(image.data.buffer, image.data.byteOffset, image.data.length);
  const end = width - margin - 1;
  let hadEdges = true;
  for (let y = margin; y < height - margin - 1; y++) {
    const firstRun = steps.count;
    const isBlank: boolean = !hadEdges && repeatsAbove(image, y) && repeatsAbove(image, y + 1);
    if (!isBlank) scanRow(edges, pixels, y, steps);
    hadEdges = steps.count > firstRun;
    let left = margin;
    for (let run = firstRun; run <= steps.count; run++) {
      const right = run < steps.count ? steps.data[3 * run + 1] : end;
      // Shorter runs are the gaps between letters.
      if (right - left >= 3) flatRuns.add(y, left, right);
      if (run < steps.count) left = steps.data[3 * run + 2];
    }
  }
  return { edges, edgeRuns: dropMasked(edges, steps), flatRuns };
}

function scanRow(edges: Edges, pixels: DataView, y: number, runs: Runs): void {
  const { width, margin, strength, angle } = edges;
  const end = width - margin - 1;
  // A pixel is read with the byte before it, which the margin provides, as one number.
  let at = 3 * (y * width + margin) - 1;
  let topRight = pixels.getInt32(at, true) >>> 8, bottomRight = pixels.getInt32(at + 3 * width, true) >>> 8;
  let start = -1;
  for (let x = margin; x < end; x++) {
    const topLeft = topRight, bottomLeft = bottomRight;
    at += 3;
    topRight = pixels.getInt32(at, true) >>> 8;
    bottomRight = pixels.getInt32(at + 3 * width, true) >>> 8;
    let falling = 0, rising = 0, largest = 0;
    if (topLeft !== bottomRight || topRight !== bottomLeft) {
      for (let shift = 0; shift < 24; shift += 8) {
        const a = (bottomRight >> shift & 255) - (topLeft >> shift & 255);
        const b = (topRight >> shift & 255) - (bottomLeft >> shift & 255);
        if (a * a + b * b > largest) largest = a * a + b * b, falling = a, rising = b;
      }
    }
    if (largest <= 2 * FAINTEST * FAINTEST) {
      if (start >= 0) runs.add(y, start, x);
      start = -1;
      continue;
    }
    if (start < 0) start = x;
    strength[y * width + x] = Math.sqrt(largest / 2);
    angle[y * width + x] = angleOf(falling + rising, falling - rising);
  }
  if (start >= 0) runs.add(y, start, end);
}

/** Returns a gradient's direction from 0 to 255, as {@link Edges.angle} holds it. */
export function angleOf(x: number, y: number): number {
  const slope = 128 * Math.abs(y) / (Math.abs(x) + Math.abs(y)) | 0;
  return x * y > 0 ? slope : -slope & 255;
}

/** Whether an angle is within `tolerance` of a level or an upright edge's. */
export const isStraight = (angle: number, tolerance: number) => (angle + tolerance & 127) <= 2 * tolerance;

/** Erases the edges that noise or stronger edges mask, and returns the runs of the rest. */
function dropMasked(edges: Edges, steps: Runs): Runs {
  const { width, strength } = edges;
  const kept = new Runs();
  const masked: number[] = [];
  for (let run = 0; run < steps.count; run++) {
    const y = steps.data[3 * run], right = steps.data[3 * run + 2];
    let start = steps.data[3 * run + 1];
    for (let x = start; x < right; x++) {
      if (strength[y * width + x] * MASKING > 255 || !isMasked(edges, x, y)) continue;
      masked.push(y * width + x);
      if (x > start) kept.add(y, start, x);
      start = x + 1;
    }
    if (right > start) kept.add(y, start, right);
  }
  for (const pixel of masked) strength[pixel] = 0;
  return kept;
}

function isMasked({ width, height, strength, angle }: Edges, x: number, y: number): boolean {
  const pixel = y * width + x, step = strength[pixel], limit = MASKING * step;
  // Ripples are irregular, and a faint rule beside a word is not.
  if (isStraight(angle[pixel], 2)) {
    const along = Math.abs(angle[pixel] - 128) > 64 ? 4 * width : 4;
    const isSame = (other: number) => angle[other] === angle[pixel] && Math.abs(strength[other] - step) <= 1;
    if (isSame(pixel - along) || isSame(pixel + along)) return false;
  }
  if (step < FAINTEST_CURVE) return true;
  if (Math.max(strength[pixel - 1], strength[pixel + 1], strength[pixel - width], strength[pixel + width]) > limit) {
    return true;
  }
  const left = Math.max(0, x - MASKING_REACH), right = Math.min(width - 1, x + MASKING_REACH);
  for (let row = Math.max(0, y - MASKING_REACH + 1); row < Math.min(height, y + MASKING_REACH); row += 2) {
    for (let other = row * width + left; other <= row * width + right; other++) {
      if (strength[other] > limit) return true;
    }
  }
  return false;
}

/** Statistics of the edges in a rectangle. */
export interface Ink {
  /** Their total strength. */
  amount: number;
  /** Their typical strength, which fading and blurring lower. */
  contrast: number;
  /** Their centre and standard deviations, which locate a word to a fraction of a pixel. */
  x: number;
  y: number;
  spreadX: number;
  spreadY: number;
}

export function measureInk({ width, strength }: Edges, { left, top, right, bottom }: Rect): Ink {
  let amount = 0, squares = 0, sumX = 0, sumY = 0, sumXX = 0, sumYY = 0;
  for (let y = 0; y < bottom - top; y++) {
    let row = 0;
    for (let x = 0, at = (top + y) * width + left; x < right - left; x++) {
      const step = strength[at + x];
      row += step, squares += step * step, sumX += step * x, sumXX += step * x * x;
    }
    amount += row, sumY += row * y, sumYY += row * y * y;
  }
  const total = amount || 1;
  return {
    amount,
    contrast: squares / total,
    x: left + sumX / total,
    y: top + sumY / total,
    spreadX: Math.sqrt(Math.max(0, sumXX / total - (sumX / total) ** 2) + 0.5),
    spreadY: Math.sqrt(Math.max(0, sumYY / total - (sumY / total) ** 2) + 0.5),
  };
}
