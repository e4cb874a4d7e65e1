import { Distribution } from "../image/distribution.ts";
import { grow, mix } from "../image/paint/canvas.ts";
import { countColours, mixChannels, type Palette } from "../image/palette.ts";
import { boundsOf, clamp, cornersOf, type Point, type Rect, type RgbImage } from "../image/raster.ts";
import type { Word } from "../ocr/read-text.ts";
import { defineMetric, type Features, type NoteCode, type Pair, type Profile } from "./metric.ts";
import { barChart, GREY_AXIS, GREY_BINS, histogram } from "./picture/charts.ts";
import type { Figure } from "./picture/page.ts";
import { section } from "./picture/prose.ts";
import type { Scene } from "./picture/scene.ts";
import { COLOUR, type Side } from "./picture/theme.ts";
import { fixed, table } from "./picture/values.ts";
import type { Label } from "./picture/viewport.ts";
import { countedWords, isUnreadable } from "./text.ts";

const plainContrast = ({ palette }: Features) => imageContrast(palette(), false);
const darkenedContrast = ({ palette }: Features) => imageContrast(palette(), true);
const isOverOne = ({ palette }: Features) => exceedsOne(toGreys(palette()));

function contrastForProfile(profile: Profile, side: Features): ImageContrast {
  return side.once(profile === "reference" && side.once(isOverOne) ? darkenedContrast : plainContrast);
}

/** Checks only the prediction, because the ground truth is never resized. */
const darkenedBug = ({ pred }: Pair): NoteCode[] => pred.once(isOverOne) ? ["darkened"] : [];

export const CONTRAST = defineMetric({
  name: "ContrastDiff",
  paperTitle: "Contrast",
  group: "LegibilityScore",
  alias: "contrast",
  compare: ({ gt, pred, profile }) =>
    compareContrast(contrastForProfile(profile, gt), contrastForProfile(profile, pred)),
  bugs: (_, pair) => darkenedBug(pair),
  figure: contrastFigure,
});

export const LOCAL_CONTRAST = defineMetric({
  name: "ContrastLocalDiff",
  paperTitle: "Local",
  shortNames: ["contrast_local"],
  group: "LegibilityScore",
  needs: "ocr",
  changedIn: { corrected: "0.4.0" },
  async compare({ gt, pred, profile }) {
    const words = countedWords(await gt.words(), await pred.words(), profile);
    const gtContrast = localContrast(gt.image, words.gt, contrastForProfile(profile, gt));
    const predContrast = localContrast(pred.image, words.pred, contrastForProfile(profile, pred));
    return compareContrast(gtContrast, predContrast);
  },
  bugs: async (_, pair) => isUnreadable(await pair.gt.words()) ? ["unreadable_text"] : darkenedBug(pair),
  figure: localContrastFigure,
});

/** A WCAG-like ratio between the 5th and 95th percentiles of grey. */
interface Contrast {
  grey: Distribution;
  low: number;
  high: number;
  ratio: number;
}

interface ImageContrast extends Contrast {
  /** True if resizing pushed white just over 1, so the reference mistook the greys for bytes and divided by 255. */
  darkened: boolean;
}

interface LocalContrast {
  regions: { bounds: Rect; ratio: number }[];
  /** The mean of the regions' ratios, or null if there are no regions. */
  ratio: number | null;
  darkened: boolean;
}

const MAX_DIFFERENCE = 5;
const MIN_REGION_AREA = 20;

function imageContrast(palette: Palette, darkened: boolean): ImageContrast {
  return { ...measureContrast(toGreys(palette), palette, darkened), darkened };
}

/** Measures the contrast inside each word's box. */
function localContrast(image: RgbImage, words: Word[], { darkened }: ImageContrast): LocalContrast {
  const clampToImage = ([x, y]: Point): Point => [
    clamp(Math.trunc(x), 0, image.width - 1),
    clamp(Math.trunc(y), 0, image.height - 1),
  ];
  const regions = words
    .map(([corners]) => boundsOf(corners.map(clampToImage)))
    .filter(({ left, top, right, bottom }) => (right - left) * (bottom - top) >= MIN_REGION_AREA)
    .map((bounds) => {
      const palette = countColours(image, bounds);
      return { bounds, ratio: measureContrast(toGreys(palette), palette, darkened).ratio };
    });
  const sum = regions.reduce((sum, { ratio }) => sum + ratio, 0);
  return { regions, ratio: regions.length > 0 ? sum / regions.length : null, darkened };
}

/** Scores two contrast ratios. A null ratio means no text: two nulls match, and one null is the worst difference. */
function compareContrast<T extends { ratio: number | null }>(gt: T, pred: T) {
  let difference = gt.ratio === pred.ratio ? 0 : MAX_DIFFERENCE;
  if (gt.ratio !== null && pred.ratio !== null) difference = Math.min(Math.abs(gt.ratio - pred.ratio), MAX_DIFFERENCE);
  return { gt, pred, difference, score: 100 * (1 - difference / MAX_DIFFERENCE) };
}

function toGreys(palette: Palette): Float64Array {
  const greys = mixChannels(palette, 0.299, 0.587, 0.114);
  for (let i = 0; i < greys.length; i++) greys[i] = Math.fround(greys[i]);
  return greys;
}

function exceedsOne(greys: Float64Array): boolean {
  for (let i = 0; i < greys.length; i++) if (greys[i] > 1) return true;
  return false;
}

function measureContrast(greys: Float64Array, { counts }: Palette, darkened: boolean): Contrast {
  for (let i = 0; i < greys.length; i++) greys[i] = darkened ? Math.fround(greys[i] / 255) : Math.min(greys[i], 1);
  const grey = new Distribution(greys, counts);
  const low = grey.percentile(0.05);
  const high = grey.percentile(0.95);
  return { grey, low, high, ratio: (high + 0.05) / (low + 0.05) };
}

const RATIO = "ratio = (p95 + 0.05) / (p5 + 0.05)";
const SCORE = "score = 100 × (1 − gap / 5)";
const DARKENED = "Resizing lifted white just over 1, so the reference divides the prediction's greys by 255 and " +
  "sees it almost black. The corrected profile does not.";

function contrastFigure(result: ReturnType<typeof compareContrast<ImageContrast>>, scene: Scene): Figure {
  const { gt, pred, difference } = result;
  return {
    question: "Is the contrast between the dark and the light end of the whole image the same?",
    shows: "grey levels",
    side(side) {
      const { grey, low, high } = result[side.key];
      const markers = [{ name: `p5  ${fixed(low, 3)}`, at: low }, { name: `p95  ${fixed(high, 3)}`, at: high }];
      return [
        scene.viewport.show(greyAsSeen(side, scene, pred.darkened), labelIfDarkened(side, scene, pred.darkened)),
        section("Share of pixels by grey", histogram(grey.histogram(GREY_BINS), GREY_AXIS, () => side.colour, markers)),
      ];
    },
    formula: [`${RATIO} of grey`, "gap   = min(|gt ratio − pred ratio|, 5)", SCORE],
    values: table([
      ["5th percentile, p5", fixed(gt.low), fixed(pred.low)],
      ["95th percentile, p95", fixed(gt.high), fixed(pred.high)],
      ["ratio", fixed(gt.ratio), fixed(pred.ratio)],
    ], [["gap", fixed(difference)]]),
    working: formatWorking(difference),
    note: pred.darkened ? DARKENED : undefined,
  };
}

function localContrastFigure(result: ReturnType<typeof compareContrast<LocalContrast>>, scene: Scene): Figure {
  const { viewport } = scene;
  const { gt, pred, difference } = result;
  const highest = [...gt.regions, ...pred.regions].reduce((max, { ratio }) => Math.max(max, ratio), 1);
  const withText = [gt, pred].filter(({ ratio }) => ratio !== null).length;
  const noteByImagesWithText = [
    "Neither image has a text box, which is a gap of 0.",
    "Only one image has text boxes, which is a gap of 5.",
    pred.darkened ? DARKENED : undefined,
  ];
  return {
    question: "Does the text stand out from its background as much?",
    shows: "contrast in each text box",
    side(side) {
      const { regions, ratio: mean } = result[side.key];
      const view = greyAsSeen(side, scene, pred.darkened).copy();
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
    working: formatWorking(difference),
    note: noteByImagesWithText[withText],
  };
}

function formatWorking(difference: number): string {
  return `100 × (1 − ${fixed(difference)} / 5)`;
}

/** Returns the grey image that the metric saw. A darkened image keeps 15% of its brightness to stay recognisable. */
function greyAsSeen({ key }: Side, scene: Scene, darkened: boolean) {
  const grey = scene[key].grey();
  return key === "pred" && darkened ? grey.map((pixel) => mix(0x000000, pixel, 0.15)) : grey;
}

function labelIfDarkened({ key }: Side, { viewport }: Scene, darkened: boolean): Label[] {
  const label: Label = { text: "divided by 255", colour: COLOUR.note, on: [viewport.centre] };
  return key === "pred" && darkened ? [label] : [];
}
