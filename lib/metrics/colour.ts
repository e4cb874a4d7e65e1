import type { Palette } from "../image/palette.ts";

/** The share of an image's pixels in each bin of HSV's hue and saturation. */
export interface ColourHistograms {
  hue: number[];
  saturation: number[];
}

const HUE_BINS = 36;
const SATURATION_BINS = 30;

export function colourHistograms({ colours, counts, pixels }: Palette): ColourHistograms {
  const hues = new Float64Array(HUE_BINS);
  const saturations = new Float64Array(SATURATION_BINS);
  for (let i = 0; i < counts.length; i++) {
    const r = colours[i * 3], g = colours[i * 3 + 1], b = colours[i * 3 + 2];
    const max = Math.max(r, g, b);
    const spread = max - Math.min(r, g, b);
    let hue = 0, saturation = 0;
    if (spread > 0) {
      hue = (b === max ? 4 + (r - g) / spread : g === max ? 2 + (b - r) / spread : (g - b) / spread) / 6;
      saturation = spread / max;
    }
    hues[binOf(hue < 0 ? hue + 1 : hue, HUE_BINS)] += counts[i];
    saturations[binOf(saturation, SATURATION_BINS)] += counts[i];
  }
  const shares = (bins: Float64Array) => Array.from(bins, (count) => count / pixels);
  return { hue: shares(hues), saturation: shares(saturations) };
}

/** `PaletteDistance`. Hue is taken as a line, not a circle, and greys count as red. */
export function compareHue(gt: ColourHistograms, pred: ColourHistograms) {
  return compareHistograms(gt.hue, pred.hue, HUE_BINS * 0.08);
}

/** `Vibrancy`. */
export function compareSaturation(gt: ColourHistograms, pred: ColourHistograms) {
  return compareHistograms(gt.saturation, pred.saturation, SATURATION_BINS * 0.05);
}

/** Scores the earth mover's distance, in bins. */
function compareHistograms(gt: number[], pred: number[], scale: number) {
  let carried = 0, distance = 0;
  for (let bin = 0; bin < gt.length; bin++) distance += Math.abs(carried += gt[bin] - pred[bin]);
  return { gt, pred, distance, scale, score: 100 * Math.exp(-distance / scale) };
}

/** NumPy's bin: the edges as it rounds them decide, and UI colours often lie exactly on one. */
function binOf(value: number, bins: number): number {
  const bin = Math.min(bins - 1, (value * bins) | 0);
  if (value < bin * (1 / bins)) return bin - 1;
  return bin < bins - 1 && value >= (bin + 1) * (1 / bins) ? bin + 1 : bin;
}
