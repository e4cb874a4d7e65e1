import type { Raster } from "./raster.ts";
import { type GradientRow, sobelRows } from "./sobel.ts";

const WEAK = 1;
const EDGE = 2;
/** tan 22.5° in units of 2^-15. */
const TAN_22 = 13573;

/**
 * The pixel indices of OpenCV's Canny edges of a grey image: 3x3 Sobel with replicated borders, L1 magnitude, maxima
 * above `low` that are 8-connected to one above `high`.
 */
export function cannyEdges(grey: Raster, low: number, high: number): number[] {
  const { width, height } = grey;
  // A frame of one pixel spares the neighbour look-ups their bounds checks.
  const stride = width + 2;
  const marks = new Uint8Array(stride * (height + 2));
  const seeds: number[] = [];
  const gradientsOf = sobelRows(grey);
  let [above, here] = [gradientsOf(-1), gradientsOf(0)];
  for (let y = 0; y < height; y++) {
    const below = gradientsOf(y + 1);
    for (let x = nextAbove(here.magnitude, low, 1); x <= width; x = nextAbove(here.magnitude, low, x + 1)) {
      if (!isRidge(above.magnitude, here, below.magnitude, x)) continue;
      const at = (y + 1) * stride + x;
      marks[at] = here.magnitude[x] > high ? EDGE : WEAK;
      if (marks[at] === EDGE) seeds.push(at);
    }
    [above, here] = [here, below];
  }
  const around = [-stride - 1, -stride, -stride + 1, -1, 1, stride - 1, stride, stride + 1];
  for (let i = 0; i < seeds.length; i++) {
    for (let k = 0; k < around.length; k++) {
      const next = seeds[i] + around[k];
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

function isRidge(above: Int16Array, { dx, dy, magnitude }: GradientRow, below: Int16Array, x: number): boolean {
  const m = magnitude[x];
  const run = Math.abs(dx[x]);
  const rise = Math.abs(dy[x]) << 15;
  if (rise < TAN_22 * run) return m > magnitude[x - 1] && m >= magnitude[x + 1];
  if (rise > TAN_22 * run + (run << 16)) return m > above[x] && m >= below[x];
  const lean = (dx[x] ^ dy[x]) < 0 ? -1 : 1;
  return m > above[x - lean] && m > below[x + lean];
}
