import { Canvas, grow, rectAt } from "../image/paint/canvas.ts";
import { resampleImage } from "../image/paint/resample.ts";
import type { Size } from "../image/raster.ts";
import { defineMetric } from "./metric.ts";
import type { Figure } from "./picture/page.ts";
import { caption } from "./picture/prose.ts";
import type { Scene } from "./picture/scene.ts";
import { COLOUR, SIDE } from "./picture/theme.ts";
import { dimensions, fixed, table, tiles } from "./picture/values.ts";
import { Viewport } from "./picture/viewport.ts";

export const GEOMETRY = defineMetric({
  name: "geo_score",
  paperTitle: "Size",
  shortNames: ["geo"],
  group: "Geometry",
  unrounded: true,
  readsOnlySizes: true,
  compare: ({ gt, pred }) => compareGeometry(gt.size, pred.size),
  figure: geometryFigure,
});

/** `geo_score`: how closely the prediction's original size matches the ground truth's aspect ratio and area. */
function compareGeometry(gt: Size, pred: Size) {
  const aspectGap = Math.abs(Math.log((gt.width / gt.height) / (pred.width / pred.height)));
  const areaGap = Math.abs(Math.log((pred.width * pred.height) / (gt.width * gt.height)));
  const score = 100 * (0.6 * Math.exp(-3 * aspectGap) + 0.4 * Math.exp(-3 * areaGap));
  return { gt, pred, aspectGap, areaGap, score };
}

function geometryFigure(result: ReturnType<typeof compareGeometry>, { details }: Scene): Figure {
  const { gt, pred, aspectGap, areaGap } = result;
  const viewport = new Viewport({ width: Math.max(gt.width, pred.width), height: Math.max(gt.height, pred.height) });
  const scaled = ({ width, height }: Size): Size => {
    const [x, y] = viewport.point([width, height]).map((side) => Math.max(1, Math.round(side)));
    return { width: x, height: y };
  };
  const aspect = ({ width, height }: Size) => fixed(width / height);
  const area = ({ width, height }: Size) => (width * height).toLocaleString("en-US");
  return {
    question: "Does the prediction have the same shape and size, before it is resized?",
    shows: "at its own size",
    comparedAt: "original sizes",
    side({ key, other }) {
      const image = resampleImage(details[key], scaled(result[key]));
      const { width, height } = scaled(result[other]);
      const otherBox = rectAt(0, 0, width, height);
      const view = new Canvas(viewport.size);
      view.fill(view.bounds, COLOUR.well);
      view.paste(image, image.bounds, [0, 0]);
      view.outline(grow(otherBox, 1), COLOUR.card, { thickness: 4 });
      view.outline(otherBox, SIDE[other].colour, { thickness: 2, dashed: true });
      return [
        viewport.show(view),
        tiles([["Size", dimensions(result[key])], ["Aspect", aspect(result[key])]]),
        caption(`Both are at one scale. The dashed box is the ${SIDE[other].name.toLowerCase()}'s.`),
      ];
    },
    formula: [
      "a     = |ln(gt aspect / pred aspect)|",
      "b     = |ln(gt area / pred area)|",
      "score = 60 × exp(−3 a) + 40 × exp(−3 b)",
    ],
    values: table(
      [["aspect", aspect(gt), aspect(pred)], ["area, in pixels", area(gt), area(pred)]],
      [["a", fixed(aspectGap)], ["b", fixed(areaGap)]],
    ),
    working: `60 exp(−3 × ${fixed(aspectGap)}) + 40 exp(−3 × ${fixed(areaGap)})`,
  };
}
