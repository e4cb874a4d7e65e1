import { gradientAt } from "../image/paint/canvas.ts";
import type { Palette } from "../image/palette.ts";
import { defineMetric, type Features } from "./metric.ts";
import { type Axis, cumulativeCurves, histogram } from "./picture/charts.ts";
import type { Figure } from "./picture/page.ts";
import { section } from "./picture/prose.ts";
import type { Scene } from "./picture/scene.ts";
import { fixed, table } from "./picture/values.ts";

const histograms = ({ palette }: Features) => colourHistograms(palette());

/** As in the reference, hue is treated as a line rather than a circle, and greys count as red. */
export const PALETTE_DISTANCE = defineMetric({
  name: "PaletteDistance",
  paperTitle: "Palette",
  group: "StyleScore",
  alias: "palette",
  compare: ({ gt, pred }) => compareHistograms(gt.once(histograms).hue, pred.once(histograms).hue, HUE_BINS * 0.08),
  figure: (result, scene) => ({
    question: "Are the pixels spread over the same hues?",
    ...histogramsFigure(result, scene, "hue", HUE, "pure greys count as 0°"),
  }),
});

export const VIBRANCY = defineMetric({
  name: "Vibrancy",
  group: "StyleScore",
  compare: ({ gt, pred }) =>
    compareHistograms(gt.once(histograms).saturation, pred.once(histograms).saturation, SATURATION_BINS * 0.05),
  figure: (result, scene) => ({
    question: "Are the colours as saturated?",
    ...histogramsFigure(result, scene, "saturation", SATURATION),
  }),
});

/** The share of an image's pixels in each bin of HSV's hue and saturation. */
interface ColourHistograms {
  hue: number[];
  saturation: number[];
}

const HUE_BINS = 36;
const SATURATION_BINS = 30;

function colourHistograms({ colours, counts, pixels }: Palette): ColourHistograms {
  const hues = new Float64Array(HUE_BINS);
  const saturations = new Float64Array(SATURATION_BINS);
  for (let i = 0; i < counts.length; i++) {
    const r = colours[i * 3], g = colours[i * 3 + 1], b = colours[i * 3 + 2];
    const max = Math.max(r, g, b);
    const spread = max - Math.min(r, g, b);
    let hue = 0, saturation = 0;
    if (spread > 0) {
      let sector = (g - b) / spread;
      if (g === max) sector = 2 + (b - r) / spread;
      if (b === max) sector = 4 + (r - g) / spread;
      hue = sector / 6;
      saturation = spread / max;
    }
    hues[binIndex(hue < 0 ? hue + 1 : hue, HUE_BINS)] += counts[i];
    saturations[binIndex(saturation, SATURATION_BINS)] += counts[i];
  }
  const shares = (bins: Float64Array) => Array.from(bins, (count) => count / pixels);
  return { hue: shares(hues), saturation: shares(saturations) };
}

/** Scores two histograms by their earth mover's distance, measured in bins. */
function compareHistograms(gt: number[], pred: number[], scale: number) {
  let cumulativeGap = 0, distance = 0;
  for (let bin = 0; bin < gt.length; bin++) distance += Math.abs(cumulativeGap += gt[bin] - pred[bin]);
  return { gt, pred, distance, scale, score: 100 * Math.exp(-distance / scale) };
}

/** Returns the same bin as NumPy. UI colours often lie exactly on an edge, so edges are rounded as NumPy does. */
function binIndex(value: number, bins: number): number {
  const bin = Math.min(bins - 1, (value * bins) | 0);
  if (value < bin * (1 / bins)) return bin - 1;
  return bin < bins - 1 && value >= (bin + 1) * (1 / bins) ? bin + 1 : bin;
}

type Histograms = ReturnType<typeof compareHistograms>;

const HUE: Axis = {
  stops: [0xee3333, 0xeedd22, 0x33cc33, 0x22d5dd, 0x3333ee, 0xe033e0, 0xee3333],
  ticks: ["0°", "60°", "120°", "180°", "240°", "300°", "360°"],
};
const SATURATION: Axis = { stops: [0xa3a8b3, 0xe6007e], ticks: ["0", "0.25", "0.5", "0.75", "1"] };

function histogramsFigure(result: Histograms, scene: Scene, quantity: string, axis: Axis, aside?: string) {
  const scale = Number(result.scale.toFixed(2));
  return {
    shows: `${quantity} in ${result.gt.length} bins`,
    side: ({ key }) => [
      scene.viewport.show(scene[key].colour()),
      section(
        `Share of pixels by ${quantity}`,
        histogram(result[key], axis, (at) => gradientAt(axis.stops, at)),
        aside,
      ),
    ],
    formula: ["EMD   = Σ |gt cumulative − pred cumulative|", `score = 100 × exp(−EMD / ${scale})`],
    values: table([], [["earth mover's distance, in bins", fixed(result.distance)]]),
    working: `100 × exp(−${fixed(result.distance)} / ${scale})`,
    chart: section("Cumulative share", cumulativeCurves([result.gt, result.pred], axis), "the shaded area is the EMD"),
  } satisfies Partial<Figure>;
}
