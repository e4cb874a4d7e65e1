import type { Point, Rect } from "../../../image/raster.ts";
import type { Component } from "../../../image/components.ts";
import type { Comparisons } from "../../../metrics/comparisons.ts";
import type { Layout } from "../../../metrics/layout.ts";
import type { Figure } from "../page/page.ts";
import { caption } from "../page/prose.ts";
import { COLOUR, SIDE } from "../page/theme.ts";
import { dimensions, fixed, table, tiles } from "../page/values.ts";
import type { Label } from "../page/labels.ts";
import type { Canvas } from "../paint/canvas.ts";
import { coverageOfMask } from "../paint/coverage.ts";
import { clip, grow } from "../paint/rect.ts";
import { type Colour, mix } from "../paint/colour.ts";
import type { Scene } from "../scene.ts";

const MARGINS = ["Top", "Right", "Bottom", "Left"];
/** The distance between the lines that hatch the margins. */
const HATCH = 7;
const MASK = 0xf8fafc;
const ELEMENTS = [0x38bdf8, 0xfbbf24, 0xf472b6, 0x4ade80, 0xa78bfa, 0xfb923c, 0x2dd4bf, 0xf87171, 0xd9f99d];

export function marginsFigure(found: Comparisons["MarginAsymmetry"], scene: Scene): Figure {
  const { viewport } = scene;
  return {
    question: "Did the four margins around the content all change by the same amount?",
    shows: "content mask and margins",
    side({ key, colour, glow }) {
      const { bounds, margins } = found[key];
      const view = scene[key].dimmed().copy();
      const rulers = rulersOf(found[key]);
      if (bounds) hatchOutside(view, viewport.rect(bounds), glow);
      drawMask(view, found[key], found[key].components, MASK);
      for (const ruler of rulers) view.stroke(ruler.map((end) => viewport.point(end)), glow, 2);
      const labels = rulers.map(([[x0, y0], [x1, y1]], i): Label => {
        return { text: `${margins[i]}`, colour, on: [[(x0 + x1) / 2, (y0 + y1) / 2]] };
      });
      return [
        viewport.show(view, [...labels, ...labelIfEmpty(found[key])]),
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
      ["d: top, right, bottom, left", found.differences.join(",  ")],
      ["mean(d)", fixed(found.mean)],
      ["deviation(d)", fixed(found.deviation)],
      [found.mean === 0 ? "raw, as no margin moved" : "raw", fixed(found.raw)],
    ]),
    working: `100 × exp(−${fixed(found.raw)} / 0.5)`,
    note: found.gt.bounds && found.pred.bounds ? undefined : "An empty mask counts as four margins of 0.",
  };
}

export function aspectFigure(found: Comparisons["ContentAspectDiff"], scene: Scene): Figure {
  const { viewport } = scene;
  const aspect = { gt: fixed(found.aspects[0]), pred: fixed(found.aspects[1]) };
  const size = (key: "gt" | "pred") => {
    const { bounds } = found[key];
    return bounds ? dimensions({ width: bounds.right - bounds.left, height: bounds.bottom - bounds.top }) : "–";
  };
  return {
    question: "Do the bounds of the content have the same shape?",
    shows: "content mask and its bounds",
    side({ key, other, glow }) {
      const [own, others] = [found[key].bounds, found[other].bounds];
      const view = scene[key].dimmed().copy();
      const around = (bounds: Rect) => clip(grow(viewport.rect(bounds), 2), view);
      if (own) view.fill(viewport.rect(own), MASK, 0.1);
      drawMask(view, found[key], found[key].components, MASK);
      if (own) view.outline(around(own), glow, { thickness: 2 });
      if (others) view.outline(around(others), SIDE[other].glow, { thickness: 2, dashed: true });
      return [
        viewport.show(view, labelIfEmpty(found[key])),
        tiles([["Bounds", size(key)], ["Aspect", aspect[key]]]),
        caption(`The solid box bounds the mask; the dashed is the ${SIDE[other].name.toLowerCase()}'s.`),
      ];
    },
    formula: [
      "aspect = width / height of the bounds",
      "raw    = |ln(gt aspect / pred aspect)|",
      "score  = 100 × exp(−raw / 0.05)",
    ],
    values: table([["bounds", size("gt"), size("pred")], ["aspect", aspect.gt, aspect.pred]], [[
      "raw",
      fixed(found.raw, 5),
    ]]),
    working: `100 × exp(−${fixed(found.raw, 5)} / 0.05)`,
    note: found.gt.bounds && found.pred.bounds ? undefined : "An empty mask has no bounds, which sets raw to 5.",
  };
}

export function elementsFigure(found: Comparisons["AreaRatioDiff"], scene: Scene): Figure {
  const { viewport } = scene;
  const [a, b] = [found.gt.elements.length, found.pred.elements.length];
  const share = (count: number) => fixed(count > 0 ? 1 / count : null, 5);
  return {
    question: "Is the content made of as many separate elements?",
    shows: "elements of the content mask",
    side({ key }) {
      const { components, elements } = found[key];
      const counted = new Set(elements);
      const view = scene[key].dimmed().copy();
      drawMask(view, found[key], components.filter((component) => !counted.has(component)), COLOUR.faint);
      ELEMENTS.forEach((colour, turn) => {
        drawMask(view, found[key], elements.filter((_, i) => i % ELEMENTS.length === turn), colour);
      });
      return [
        viewport.show(view, labelIfEmpty(found[key])),
        tiles([["Elements, N", `${elements.length}`], ["Specks, left out", `${components.length - elements.length}`]]),
        caption("Each patch of one colour is an element: a connected part of the mask with more than 10 pixels."),
      ];
    },
    formula: [
      "share = mean area / total area = 1 / N",
      "raw   = |gt share − pred share|",
      "score = 100 × exp(−raw / 0.05)",
    ],
    values: table([["elements, N", `${a}`, `${b}`], ["share", share(a), share(b)]], [["raw", fixed(found.raw, 5)]]),
    working: `100 × exp(−${fixed(found.raw, 5)} / 0.05)`,
    note: a > 0 && b > 0 ? undefined : "An image without elements sets raw to 5.",
  };
}

function drawMask(view: Canvas, layout: Layout, components: Component[], colour: Colour): void {
  if (components.length > 0) view.stamp(coverageOfMask(components, layout, view), [0, 0], colour);
}

/** A line across each margin, from the image's border to the middle of the content's side. */
function rulersOf({ width, height, bounds }: Layout): [Point, Point][] {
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
