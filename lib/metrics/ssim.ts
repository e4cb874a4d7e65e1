import { gradientAt } from "../image/paint/canvas.ts";
import { type Plane, resamplePlane } from "../image/paint/resample.ts";
import { clamp, type Raster, repeatsAbove, requireSameSize, type RgbImage, unitRow } from "../image/raster.ts";
import { defineMetric } from "./metric.ts";
import { HEAT, heatSide, histogram } from "./picture/charts.ts";
import type { Figure } from "./picture/page.ts";
import { section } from "./picture/prose.ts";
import type { Scene } from "./picture/scene.ts";
import { dimensions, fixed, table } from "./picture/values.ts";

const SSIM_WINDOW = 7;

export const SSIM = defineMetric({
  name: "ssim",
  paperTitle: "SSIM",
  group: "PerceptualScore",
  best: 1,
  minSide: SSIM_WINDOW,
  compare: ({ gt, pred, details }) => ssim(gt.image, pred.image, { keepMap: details }),
  figure: ssimFigure,
});
const N = SSIM_WINDOW ** 2;
// To work on plain sums, the formula's terms are multiplied by N², and the sample variances by N (N - 1).
const C1 = 1e-4 * N * N;
const C2 = 9e-4 * N * (N - 1);

/**
 * Computes structural similarity (Wang et al. 2004) like scikit-image: the mean over the three channels of all uniform
 * 7x7 windows that lie fully inside the image. With `keepMap`, the returned `map` holds each window's value.
 */
export function ssim(a: RgbImage, b: RgbImage, { keepMap = false } = {}) {
  requireSameSize(a, b);
  const [width, height] = [a.width - SSIM_WINDOW + 1, a.height - SSIM_WINDOW + 1];
  const map: Raster<Float32Array> | null = keepMap ? { width, height, data: new Float32Array(width * height) } : null;
  const samples = a.width * 3;
  const columns = new Float64Array(samples * 4);
  const windows = new Float64Array(width);
  const zeros = new Float64Array(samples);
  const scratch = Array.from({ length: 2 * (SSIM_WINDOW + 1) }, () => new Float64Array(samples));
  const rows: Float64Array[] = Array(2 * SSIM_WINDOW).fill(zeros);
  let total = 0, rowTotal = 0, repeats = 0, used = 0;
  for (let y = 0; y < a.height; y++) {
    repeats = repeatsAbove(a, y) && repeatsAbove(b, y) ? repeats + 1 : 0;
    // If the new row equals the seven rows before it, the sums are unchanged.
    if (repeats < SSIM_WINDOW) {
      const [oldA, oldB] = rows.splice(0, 2);
      const newA = unitRow(a, y, scratch[used++ % scratch.length]);
      const newB = unitRow(b, y, scratch[used++ % scratch.length]);
      rows.push(newA, newB);
      slideDown(columns, newA, newB, oldA, oldB);
      if (y < SSIM_WINDOW - 1) continue;
      windows.fill(0);
      rowTotal = 0;
      for (let channel = 0; channel < 3; channel++) rowTotal += slideAcross(columns, channel, windows);
    }
    total += rowTotal;
    map?.data.set(windows, (y - SSIM_WINDOW + 1) * width);
  }
  const mean = total / (width * height);
  return { map, mean, score: clamp(mean, 0, 1) };
}

/** Updates each column's sums of a, b, a² + b² and a b over the last seven rows. */
function slideDown(sums: Float64Array, a: Float64Array, b: Float64Array, oldA: Float64Array, oldB: Float64Array): void {
  for (let i = 0, at = 0; i < a.length; i++, at += 4) {
    const x = a[i], y = b[i], p = oldA[i], q = oldB[i];
    sums[at] += x - p;
    sums[at + 1] += y - q;
    sums[at + 2] += (x * x + y * y) - (p * p + q * q);
    sums[at + 3] += x * y - p * q;
  }
}

/** Adds a third of one channel's similarity to each window of a row, and returns the total added. */
function slideAcross(columns: Float64Array, channel: number, windows: Float64Array): number {
  let a = 0, b = 0, squares = 0, products = 0, total = 0;
  for (let x = 1 - SSIM_WINDOW, at = channel * 4; x < windows.length; x++, at += 12) {
    a += columns[at];
    b += columns[at + 1];
    squares += columns[at + 2];
    products += columns[at + 3];
    if (x < 0) continue;
    const cross = a * b, meanSquares = a * a + b * b;
    const third = (2 * cross + C1) * (2 * (N * products - cross) + C2) /
      (3 * (meanSquares + C1) * (N * squares - meanSquares + C2));
    windows[x] += third;
    total += third;
    const first = at - (SSIM_WINDOW - 1) * 12;
    a -= columns[first];
    b -= columns[first + 1];
    squares -= columns[first + 2];
    products -= columns[first + 3];
  }
  return total;
}

const SSIM_TICKS = ["1, the same", "0.5", "0 or less"];
const SSIM_BINS = 33;

function ssimFigure({ map, mean }: ReturnType<typeof ssim>, scene: Scene): Figure {
  if (!map) throw new TypeError("the picture of ssim needs its map");
  const heat = resamplePlane(map, scene.viewport.size, { extent: scene.details.gt, inset: (SSIM_WINDOW - 1) / 2 });
  for (let i = 0; i < heat.data.length; i++) heat.data[i] = 1 - heat.data[i];
  const lossHistogram = histogram(
    sharesByLoss(map),
    { stops: HEAT, ticks: SSIM_TICKS },
    (at) => gradientAt(HEAT, at * 0.9),
  );
  return {
    question: "Do small windows of the two images have the same brightness, contrast and structure?",
    shows: "and where the two differ",
    side: heatSide(heat, scene, "SSIM of each window", SSIM_TICKS),
    formula: [
      "    (2 μx μy + C1) (2 σxy + C2)",
      "s = ─────────────────────────────────",
      "    (μx² + μy² + C1) (σx² + σy² + C2)",
      "score = mean s, over windows and channels",
    ],
    values: table([], [
      ["window", dimensions({ width: SSIM_WINDOW, height: SSIM_WINDOW })],
      ["windows", dimensions(map)],
      ["C1, C2", "0.0001,  0.0009"],
      ["mean s", fixed(mean, 5)],
    ]),
    working: "clipped to [0, 1] and rounded",
    chart: section("Share of windows by SSIM", lossHistogram),
  };
}

/** Returns the histogram of 1 - SSIM. */
function sharesByLoss({ data }: Plane): number[] {
  const counts = new Uint32Array(SSIM_BINS);
  for (let i = 0; i < data.length; i++) counts[clamp(((1 - data[i]) * SSIM_BINS) | 0, 0, SSIM_BINS - 1)]++;
  return Array.from(counts, (count) => count / data.length);
}
