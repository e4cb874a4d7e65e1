import { cornersOf } from "../../../image/raster.ts";
import type { Comparisons } from "../../../metrics/comparisons.ts";
import { type Axis, barChart, histogram } from "../page/charts.ts";
import type { Figure } from "../page/page.ts";
import { section } from "../page/prose.ts";
import { COLOUR, type Side } from "../page/theme.ts";
import { fixed, table } from "../page/values.ts";
import type { Label } from "../page/labels.ts";
import { grow } from "../paint/rect.ts";
import { mix } from "../paint/colour.ts";
import type { Scene } from "../scene.ts";

export const GREY_AXIS: Axis = { stops: [0x000000, 0xffffff], ticks: ["0", "0.25", "0.5", "0.75", "1"] };
export const GREY_BINS = 64;

const RATIO = "ratio = (p95 + 0.05) / (p5 + 0.05)";
const SCORE = "score = 100 × (1 − gap / 5)";
const DARKENED = "Resizing lifted white just over 1, so the reference divides the prediction's greys by 255 and " +
  "sees it almost black. The corrected profile does not.";

export function contrastFigure(found: Comparisons["ContrastDiff"], scene: Scene): Figure {
  const { gt, pred, difference } = found;
  return {
    question: "Is the contrast between the dark and the light end of the whole image the same?",
    shows: "grey levels",
    side(side) {
      const { grey, low, high } = found[side.key];
      const markers = [{ name: `p5  ${fixed(low, 3)}`, at: low }, { name: `p95  ${fixed(high, 3)}`, at: high }];
      return [
        scene.viewport.show(greyAsSeen(side, scene), labelIfDarkened(side, scene)),
        section("Share of pixels by grey", histogram(grey.histogram(GREY_BINS), GREY_AXIS, () => side.colour, markers)),
      ];
    },
    formula: [`${RATIO} of grey`, "gap   = min(|gt ratio − pred ratio|, 5)", SCORE],
    values: table([
      ["5th percentile, p5", fixed(gt.low), fixed(pred.low)],
      ["95th percentile, p95", fixed(gt.high), fixed(pred.high)],
      ["ratio", fixed(gt.ratio), fixed(pred.ratio)],
    ], [["gap", fixed(difference)]]),
    working: workingOf(difference),
    note: scene.darkened ? DARKENED : undefined,
  };
}

export function localContrastFigure(found: Comparisons["ContrastLocalDiff"], scene: Scene): Figure {
  const { viewport } = scene;
  const { gt, pred, difference } = found;
  const highest = [...gt.regions, ...pred.regions].reduce((most, { ratio }) => Math.max(most, ratio), 1);
  const withText = [gt, pred].filter(({ ratio }) => ratio !== null).length;
  const notes = [
    ...withText === 0 ? ["Neither image has a text box, which is a gap of 0."] : [],
    ...withText === 1 ? ["Only one image has text boxes, which is a gap of 5."] : [],
    ...withText === 2 && scene.darkened ? [DARKENED] : [],
  ];
  return {
    question: "Does the text stand out from its background as much?",
    shows: "contrast in each text box",
    side(side) {
      const { regions, ratio: mean } = found[side.key];
      const view = greyAsSeen(side, scene).copy();
      for (const { bounds } of regions) view.outline(grow(viewport.rect(bounds), 1), side.glow, { thickness: 2 });
      const labels = regions.map(({ bounds, ratio }) => ({
        text: fixed(ratio, 2),
        colour: side.colour,
        on: cornersOf(bounds),
      }));
      const bars = barChart(regions.map(({ ratio }) => ratio), mean, 2 * Math.ceil(highest / 2), side.colour);
      return [
        viewport.show(view, labels),
        section("Ratio of each box", bars, mean === null ? "no boxes" : "the line is their mean"),
      ];
    },
    formula: [`${RATIO} in a box`, "gap   = min(|gt mean − pred mean|, 5)", SCORE],
    values: table([
      ["text boxes", `${gt.regions.length}`, `${pred.regions.length}`],
      ["mean ratio", fixed(gt.ratio), fixed(pred.ratio)],
    ], [["gap", fixed(difference)]]),
    working: workingOf(difference),
    note: notes[0],
  };
}

function workingOf(difference: number): string {
  return `100 × (1 − ${fixed(difference)} / 5)`;
}

/** A darkened image keeps a trace of its content, so that one can still tell what it is. */
function greyAsSeen({ key }: Side, scene: Scene) {
  const grey = scene[key].grey();
  return key === "pred" && scene.darkened ? grey.map((pixel) => mix(0x000000, pixel, 0.15)) : grey;
}

function labelIfDarkened({ key }: Side, { darkened, viewport }: Scene): Label[] {
  const label: Label = { text: "divided by 255", colour: COLOUR.note, on: [viewport.centre] };
  return key === "pred" && darkened ? [label] : [];
}
