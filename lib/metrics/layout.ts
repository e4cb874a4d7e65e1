import { cannyEdges } from "../image/canny.ts";
import { type Component, connectedComponents } from "../image/components.ts";
import { type Canvas, clip, type Colour, grow, mix } from "../image/paint/canvas.ts";
import { rasteriseMask } from "../image/paint/coverage.ts";
import { boundsOf, cornersOf, type Point, type Raster, type Rect, type Size, toGrey } from "../image/raster.ts";
import { defineMetric, type Features } from "./metric.ts";
import type { Figure } from "./picture/page.ts";
import { caption } from "./picture/prose.ts";
import type { Scene } from "./picture/scene.ts";
import { COLOUR, SIDE } from "./picture/theme.ts";
import { dimensions, fixed, table, tiles } from "./picture/values.ts";
import type { Label } from "./picture/viewport.ts";

const layout = ({ bytes }: Features) => findLayout(bytes());

export const MARGIN_ASYMMETRY = defineMetric({
  name: "MarginAsymmetry",
  paperTitle: "Margin",
  shortNames: ["margin"],
  group: "LayoutScore",
  compare: ({ gt, pred }) => compareMargins(gt.once(layout), pred.once(layout)),
  figure: marginsFigure,
});

export const CONTENT_ASPECT = defineMetric({
  name: "ContentAspectDiff",
  paperTitle: "Content",
  shortNames: ["content_aspect"],
  group: "LayoutScore",
  compare: ({ gt, pred }) => compareContentAspect(gt.once(layout), pred.once(layout)),
  figure: aspectFigure,
});

export const AREA_RATIO = defineMetric({
  name: "AreaRatioDiff",
  paperTitle: "Area",
  shortNames: ["area_ratio"],
  group: "LayoutScore",
  compare: ({ gt, pred }) => compareAreaRatio(gt.once(layout), pred.once(layout)),
  figure: elementsFigure,
});

/** Where an image has content: its dilated Canny edges, without the parts that touch the border. */
interface Layout extends Size {
  /** The connected components that make up the content mask. */
  components: Component[];
  /** The bounds of the whole mask, or null if the mask is empty. */
  bounds: Rect | null;
  /** The top, right, bottom and left margins. As in the reference, right and bottom include a pixel of content. */
  margins: number[];
  /** The components of more than 10 pixels. */
  elements: Component[];
}

/** The raw difference when either image has no content. */
const NO_CONTENT = 5;

function findLayout(image: Raster): Layout {
  const { width, height } = image;
  const components = connectedComponents(dilate(cannyEdges(toGrey(image), 100, 200), image), 8)
    .filter(({ left, top, right, bottom }) => left > 0 && top > 0 && right < width && bottom < height);
  const bounds = components.length > 0 ? boundsOf(components.flatMap(cornersOf)) : null;
  const margins = bounds
    ? [bounds.top, width - bounds.right + 1, height - bounds.bottom + 1, bounds.left]
    : [0, 0, 0, 0];
  return { width, height, components, bounds, margins, elements: components.filter(({ area }) => area > 10) };
}

/** `MarginAsymmetry`: how unevenly the four margins moved. Margins that all moved alike score 100. */
function compareMargins(gt: Layout, pred: Layout) {
  const differences = gt.margins.map((margin, side) => Math.abs(margin - pred.margins[side]));
  const mean = differences.reduce((sum, difference) => sum + difference) / 4;
  const deviation = Math.sqrt(differences.reduce((sum, difference) => sum + (difference - mean) ** 2, 0) / 4);
  const raw = mean < 1e-6 ? 0 : deviation / mean;
  return { gt, pred, differences, mean, deviation, raw, score: 100 * Math.exp(-raw / 0.5) };
}

/** `ContentAspectDiff`: how far apart the aspect ratios of the content's bounds are. */
function compareContentAspect(gt: Layout, pred: Layout) {
  const aspects = [gt, pred].map(({ bounds: b }) => b && (b.right - b.left) / (b.bottom - b.top));
  const raw = aspects[0] && aspects[1] ? Math.abs(Math.log(aspects[0] / aspects[1])) : NO_CONTENT;
  return { gt, pred, aspects, raw, score: 100 * Math.exp(-raw / 0.05) };
}

/** `AreaRatioDiff`: the reference divides the mean element area by the total, which is just 1 / the element count. */
function compareAreaRatio(gt: Layout, pred: Layout) {
  const [a, b] = [gt.elements.length, pred.elements.length];
  const raw = a > 0 && b > 0 ? Math.abs(1 / a - 1 / b) : NO_CONTENT;
  return { gt, pred, raw, score: 100 * Math.exp(-raw / 0.05) };
}

/** Returns a mask of the 3x3 squares centred on the given pixel indices. */
function dilate(pixels: number[], { width, height }: Size): Raster {
  const data = new Uint8Array(width * height);
  for (const pixel of pixels) {
    const x = pixel % width;
    const before = x > 0 ? 1 : 0, after = x < width - 1 ? 1 : 0;
    for (let at = pixel < width ? pixel : pixel - width; at <= pixel + width && at < data.length; at += width) {
      data[at - before] = data[at] = data[at + after] = 1;
    }
  }
  return { width, height, data };
}

const MARGINS = ["Top", "Right", "Bottom", "Left"];
/** The spacing, in pixels, of the lines that hatch the margins. */
const HATCH = 7;
const MASK = 0xf8fafc;
const ELEMENTS = [0x38bdf8, 0xfbbf24, 0xf472b6, 0x4ade80, 0xa78bfa, 0xfb923c, 0x2dd4bf, 0xf87171, 0xd9f99d];

function marginsFigure(result: ReturnType<typeof compareMargins>, scene: Scene): Figure {
  const { viewport } = scene;
  return {
    question: "Did the four margins around the content all change by the same amount?",
    shows: "content mask and margins",
    side({ key, colour, glow }) {
      const { bounds, margins } = result[key];
      const view = scene[key].dimmed().copy();
      const rulers = marginRulers(result[key]);
      if (bounds) hatchOutside(view, viewport.rect(bounds), glow);
      drawMask(view, result[key], result[key].components, MASK);
      for (const ruler of rulers) view.stroke(ruler.map((end) => viewport.point(end)), glow, 2);
      const middle = ([[x0, y0], [x1, y1]]: Point[]): Point => [(x0 + x1) / 2, (y0 + y1) / 2];
      const labels = rulers.map((ruler, i): Label => ({ text: `${margins[i]}`, colour, on: [middle(ruler)] }));
      return [
        viewport.show(view, [...labels, ...labelIfEmpty(result[key])]),
        tiles(MARGINS.map((name, i) => [name, `${margins[i]}`])),
        caption("White is the content mask: thickened edges, less any that touch the border. Margins are in pixels."),
      ];
    },
    formula: [
      "d     = |gt − pred|, for each margin",
      "raw   = deviation(d) / mean(d)",
      "score = 100 × exp(−raw / 0.5)",
    ],
    values: table([], [
      ["d: top, right, bottom, left", result.differences.join(",  ")],
      ["mean(d)", fixed(result.mean)],
      ["deviation(d)", fixed(result.deviation)],
      [result.mean === 0 ? "raw, as no margin moved" : "raw", fixed(result.raw)],
    ]),
    working: `100 × exp(−${fixed(result.raw)} / 0.5)`,
    note: result.gt.bounds && result.pred.bounds ? undefined : "An empty mask counts as four margins of 0.",
  };
}

function aspectFigure(result: ReturnType<typeof compareContentAspect>, scene: Scene): Figure {
  const { viewport } = scene;
  const aspect = { gt: fixed(result.aspects[0]), pred: fixed(result.aspects[1]) };
  const size = (key: "gt" | "pred") => {
    const { bounds } = result[key];
    return bounds ? dimensions({ width: bounds.right - bounds.left, height: bounds.bottom - bounds.top }) : "–";
  };
  return {
    question: "Do the bounds of the content have the same shape?",
    shows: "content mask and its bounds",
    side({ key, other, glow }) {
      const [ownBounds, otherBounds] = [result[key].bounds, result[other].bounds];
      const view = scene[key].dimmed().copy();
      const around = (bounds: Rect) => clip(grow(viewport.rect(bounds), 2), view);
      if (ownBounds) view.fill(viewport.rect(ownBounds), MASK, 0.1);
      drawMask(view, result[key], result[key].components, MASK);
      if (ownBounds) view.outline(around(ownBounds), glow, { thickness: 2 });
      if (otherBounds) view.outline(around(otherBounds), SIDE[other].glow, { thickness: 2, dashed: true });
      return [
        viewport.show(view, labelIfEmpty(result[key])),
        tiles([["Bounds", size(key)], ["Aspect", aspect[key]]]),
        caption(`The solid box bounds the mask; the dashed is the ${SIDE[other].name.toLowerCase()}'s.`),
      ];
    },
    formula: [
      "aspect = width / height of the bounds",
      "raw    = |ln(gt aspect / pred aspect)|",
      "score  = 100 × exp(−raw / 0.05)",
    ],
    values: table(
      [["bounds", size("gt"), size("pred")], ["aspect", aspect.gt, aspect.pred]],
      [["raw", fixed(result.raw, 5)]],
    ),
    working: `100 × exp(−${fixed(result.raw, 5)} / 0.05)`,
    note: result.gt.bounds && result.pred.bounds ? undefined : "An empty mask has no bounds, which sets raw to 5.",
  };
}

function elementsFigure(result: ReturnType<typeof compareAreaRatio>, scene: Scene): Figure {
  const { viewport } = scene;
  const [a, b] = [result.gt.elements.length, result.pred.elements.length];
  const share = (count: number) => fixed(count > 0 ? 1 / count : null, 5);
  return {
    question: "Is the content made of as many separate elements?",
    shows: "elements of the content mask",
    side({ key }) {
      const { components, elements } = result[key];
      const counted = new Set(elements);
      const view = scene[key].dimmed().copy();
      drawMask(view, result[key], components.filter((component) => !counted.has(component)), COLOUR.faint);
      ELEMENTS.forEach((colour, turn) => {
        drawMask(view, result[key], elements.filter((_, i) => i % ELEMENTS.length === turn), colour);
      });
      return [
        viewport.show(view, labelIfEmpty(result[key])),
        tiles([["Elements, N", `${elements.length}`], ["Specks, left out", `${components.length - elements.length}`]]),
        caption("Each patch of one colour is an element: a connected part of the mask with more than 10 pixels."),
      ];
    },
    formula: [
      "share = mean area / total area = 1 / N",
      "raw   = |gt share − pred share|",
      "score = 100 × exp(−raw / 0.05)",
    ],
    values: table([["elements, N", `${a}`, `${b}`], ["share", share(a), share(b)]], [["raw", fixed(result.raw, 5)]]),
    working: `100 × exp(−${fixed(result.raw, 5)} / 0.05)`,
    note: a > 0 && b > 0 ? undefined : "An image without elements sets raw to 5.",
  };
}

function drawMask(view: Canvas, layout: Layout, components: Component[], colour: Colour): void {
  if (components.length > 0) view.stamp(rasteriseMask(components, layout, view), [0, 0], colour);
}

/** Returns a line across each margin, from the image's border to the middle of the content's side. */
function marginRulers({ width, height, bounds }: Layout): [Point, Point][] {
  if (!bounds) return [];
  const { left, top, right, bottom } = bounds;
  const [x, y] = [(left + right) / 2, (top + bottom) / 2];
  return [[[x, 0], [x, top]], [[width, y], [right, y]], [[x, height], [x, bottom]], [[0, y], [left, y]]];
}

function hatchOutside(view: Canvas, inner: Rect, colour: Colour): void {
  for (let y = 0; y < view.height; y++) {
    for (let x = HATCH - 1 - y % HATCH; x < view.width; x += HATCH) {
      const inside = x >= inner.left && x < inner.right && y >= inner.top && y < inner.bottom;
      if (!inside) view.data[y * view.width + x] = mix(view.data[y * view.width + x], colour, 0.6);
    }
  }
  view.outline(grow(inner, 1), colour);
}

function labelIfEmpty({ width, height, bounds }: Layout): Label[] {
  return bounds ? [] : [{ text: "empty mask", colour: COLOUR.muted, on: [[width / 2, height / 2]] }];
}
