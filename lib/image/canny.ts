import type { Raster } from "./raster.ts";
import { type GradientRow, sobelRows } from "./sobel.ts";

const WEAK = 1;
const EDGE = 2;
/** tan 22.5° in units of 2^-15. */
const TAN_22 = 13573;

/**
 * Returns the pixel indices of a grey image's Canny edges, as OpenCV finds them: 3x3 Sobel with replicated borders, L1
 * magnitude, and local maxima above `low` that are 8-connected to a maximum above `high`.
 */
export function cannyEdges(grey: Raster, low: number, high: number): number[] {
  const { width, height } = grey;
  // A one-pixel border lets the neighbour look-ups skip bounds checks.
  const stride = width + 2;
  const marks = new Uint8Array(stride * (height + 2));
  const seeds: number[] = [];
  const gradientsAt = sobelRows(grey);
  let [above, current] = [gradientsAt(-1), gradientsAt(0)];
  for (let y = 0; y < height; y++) {
    const below = gradientsAt(y + 1);
    for (let x = nextAbove(current.magnitude, low, 1); x <= width; x = nextAbove(current.magnitude, low, x + 1)) {
      if (!isLocalMaximum(above.magnitude, current, below.magnitude, x)) continue;
      const at = (y + 1) * stride + x;
      marks[at] = current.magnitude[x] > high ? EDGE : WEAK;
      if (marks[at] === EDGE) seeds.push(at);
    }
    [above, current] = [current, below];
  }
  const neighbours = [-stride - 1, -stride, -stride + 1, -1, 1, stride - 1, stride, stride + 1];
  for (let i = 0; i < seeds.length; i++) {
    for (let k = 0; k < neighbours.length; k++) {
      const next = seeds[i] + neighbours[k];
      if (marks[next] !== WEAK) continue;
      marks[next] = EDGE;
      seeds.push(next);
    }
  }
  return seeds.map((at) => (Math.floor(at / stride) - 1) * width + at % stride - 1);
}

function nextAbove(magnitude: Int16Array, low: number, x: number): number {
  while (x < magnitude.length && magnitude[x] <= low) x++;
  return x;
}

function isLocalMaximum(above: Int16Array, { dx, dy, magnitude }: GradientRow, below: Int16Array, x: number): boolean {
  const m = magnitude[x];
  const run = Math.abs(dx[x]);
  const rise = Math.abs(dy[x]) << 15;
  if (rise < TAN_22 * run) return m > magnitude[x - 1] && m >= magnitude[x + 1];
  if (rise > TAN_22 * run + (run << 16)) return m > above[x] && m >= below[x];
  const lean = (dx[x] ^ dy[x]) < 0 ? -1 : 1;
  return m > above[x - lean] && m > below[x + lean];
}
