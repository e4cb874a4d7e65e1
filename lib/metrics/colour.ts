import { along } from "../image/paint/canvas.ts";
import type { Palette } from "../image/palette.ts";
import { defineMetric, type Features } from "./metric.ts";
import { type Axis, cumulativeCurves, histogram } from "./picture/charts.ts";
import type { Figure } from "./picture/page.ts";
import { section } from "./picture/prose.ts";
import type { Scene } from "./picture/scene.ts";
import { fixed, table } from "./picture/values.ts";

const histograms = ({ palette }: Features) => colourHistograms(palette());

/** Hue is taken as a line, not a circle, and greys count as red. */
export const PALETTE_DISTANCE = defineMetric({
  name: "PaletteDistance",
  paperTitle: "Palette",
  group: "StyleScore",
  alias: "palette",
  compare: ({ gt, pred }) => compareHistograms(gt.once(histograms).hue, pred.once(histograms).hue, HUE_BINS * 0.08),
  figure: (found, scene) => ({
    question: "Are the pixels spread over the same hues?",
    ...histogramsFigure(found, scene, "hue", HUE, "pure greys count as 0°"),
  }),
});

export const VIBRANCY = defineMetric({
  name: "Vibrancy",
  group: "StyleScore",
  compare: ({ gt, pred }) =>
    compareHistograms(gt.once(histograms).saturation, pred.once(histograms).saturation, SATURATION_BINS * 0.05),
  figure: (found, scene) => ({
    question: "Are the colours as saturated?",
    ...histogramsFigure(found, scene, "saturation", SATURATION),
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
      hue = (b === max ? 4 + (r - g) / spread : g === max ? 2 + (b - r) / spread : (g - b) / spread) / 6;
      saturation = spread / max;
    }
    hues[binOf(hue < 0 ? hue + 1 : hue, HUE_BINS)] += counts[i];
    saturations[binOf(saturation, SATURATION_BINS)] += counts[i];
  }
  const shares = (bins: Float64Array) => Array.from(bins, (count) => count / pixels);
  return { hue: shares(hues), saturation: shares(saturations) };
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

type Histograms = ReturnType<typeof compareHistograms>;

const HUE: Axis = {
  stops: [0xee3333, 0xeedd22, 0x33cc33, 0x22d5dd, 0x3333ee, 0xe033e0, 0xee3333],
  ticks: ["0°", "60°", "120°", "180°", "240°", "300°", "360°"],
};
const SATURATION: Axis = { stops: [0xa3a8b3, 0xe6007e], ticks: ["0", "0.25", "0.5", "0.75", "1"] };

function histogramsFigure(found: Histograms, scene: Scene, quantity: string, axis: Axis, aside?: string) {
  const scale = Number(found.scale.toFixed(2));
  return {
    shows: `${quantity} in ${found.gt.length} bins`,
    side: ({ key }) => [
      scene.viewport.show(scene[key].colour()),
      section(`Share of pixels by ${quantity}`, histogram(found[key], axis, (at) => along(axis.stops, at)), aside),
    ],
    formula: ["EMD   = Σ |gt cumulative − pred cumulative|", `score = 100 × exp(−EMD / ${scale})`],
    values: table([], [["earth mover's distance, in bins", fixed(found.distance)]]),
    working: `100 × exp(−${fixed(found.distance)} / ${scale})`,
    chart: section("Cumulative share", cumulativeCurves([found.gt, found.pred], axis), "the shaded area is the EMD"),
  } satisfies Partial<Figure>;
}
