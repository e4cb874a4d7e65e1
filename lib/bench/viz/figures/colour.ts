import type { Comparisons } from "../../../metrics/comparisons.ts";
import { type Axis, cumulativeCurves, histogram } from "../page/charts.ts";
import type { Figure } from "../page/page.ts";
import { section } from "../page/prose.ts";
import { fixed, table } from "../page/values.ts";
import { along } from "../paint/colour.ts";
import type { Scene } from "../scene.ts";

type Histograms = Comparisons["PaletteDistance" | "Vibrancy"];

const HUE: Axis = {
  stops: [0xee3333, 0xeedd22, 0x33cc33, 0x22d5dd, 0x3333ee, 0xe033e0, 0xee3333],
  ticks: ["0°", "60°", "120°", "180°", "240°", "300°", "360°"],
};
const SATURATION: Axis = { stops: [0xa3a8b3, 0xe6007e], ticks: ["0", "0.25", "0.5", "0.75", "1"] };

export function hueFigure(found: Histograms, scene: Scene): Figure {
  const question = "Are the pixels spread over the same hues?";
  return { question, ...histogramsFigure(found, scene, "hue", HUE, "pure greys count as 0°") };
}

export function saturationFigure(found: Histograms, scene: Scene): Figure {
  const question = "Are the colours as saturated?";
  return { question, ...histogramsFigure(found, scene, "saturation", SATURATION) };
}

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
