import { setImmediate } from "node:timers/promises";
import type { Comparisons } from "../../metrics/comparisons.ts";
import type { Details, Scored } from "../../metrics/scorer.ts";
import { type Metric, type MetricName, METRICS } from "../../metrics/table.ts";
import { hueFigure, saturationFigure } from "./figures/colour.ts";
import { contrastFigure, localContrastFigure } from "./figures/contrast.ts";
import { geometryFigure } from "./figures/geometry.ts";
import { aspectFigure, elementsFigure, marginsFigure } from "./figures/layout.ts";
import { lpipsFigure, ssimFigure } from "./figures/perceptual.ts";
import { polarityFigure } from "./figures/polarity.ts";
import { textFigure } from "./figures/text.ts";
import { drawPage, type Figure } from "./page/page.ts";
import { dimensions } from "./page/values.ts";
import { type Scene, sceneOf } from "./scene.ts";

const FIGURES: { [Name in MetricName]: (comparison: Comparisons[Name], scene: Scene) => Figure } = {
  MarginAsymmetry: marginsFigure,
  ContentAspectDiff: aspectFigure,
  AreaRatioDiff: elementsFigure,
  TextJaccard: textFigure,
  ContrastDiff: contrastFigure,
  ContrastLocalDiff: localContrastFigure,
  PaletteDistance: hueFigure,
  Vibrancy: saturationFigure,
  PolarityConsistency: polarityFigure,
  ssim: ssimFigure,
  lp: lpipsFigure,
  geo_score: geometryFigure,
};

/** A PNG for each metric that has a score, showing how it came about. The pair must be scored with `details`. */
export async function drawPictures({ scores, notes, details }: Scored): Promise<Map<MetricName, Uint8Array>> {
  if (!details) throw new TypeError("pictures need a pair that was scored with `details: true`");
  const scene = sceneOf(details, notes);
  const pictures = new Map<MetricName, Uint8Array>();
  for (const metric of METRICS) {
    const [comparison, score] = [details.comparisons[metric.name], scores[metric.name]];
    if (!comparison || score === null) continue;
    const page = drawPage(figureOf(metric.name, comparison, scene), {
      metric,
      score,
      context: contextOf(metric, details),
      notes: notes.filter((note) => /transparent|EXIF/.test(note)).map((note) => `As in the reference, ${note}.`),
    });
    pictures.set(metric.name, page);
    // Lets the thread answer its messages and signals.
    await setImmediate();
  }
  return pictures;
}

function contextOf({ group }: Metric, { gt, profile }: Details): string {
  const size = group === "Geometry" ? "original sizes" : `compared at ${dimensions(gt)}`;
  return [group, size, `${profile} profile`].join("  ·  ");
}

function figureOf<Name extends MetricName>(name: Name, comparison: Comparisons[Name], scene: Scene): Figure {
  return FIGURES[name](comparison, scene);
}
