import { Distribution } from "../image/distribution.ts";
import { mixChannels, type Palette, paletteOf } from "../image/palette.ts";
import { boundsOf, clamp, type Point, type Rect, type RgbImage } from "../image/raster.ts";
import type { Word } from "../ocr/word.ts";
import type { Profile } from "./table.ts";
import { trusted } from "./text.ts";

/** A WCAG-like ratio between the 5th and 95th percentiles of grey. */
export interface Contrast {
  grey: Distribution;
  low: number;
  high: number;
  ratio: number;
}

export interface ImageContrast extends Contrast {
  /** Resizing lifted white just over 1, so the reference took the greys for bytes and divided them all by 255. */
  darkened: boolean;
}

export interface LocalContrast {
  regions: { bounds: Rect; ratio: number }[];
  /** Their mean; null if there are none. */
  ratio: number | null;
}

const MAX_DIFFERENCE = 5;
const MIN_REGION_AREA = 20;

export function imageContrast(palette: Palette, profile: Profile): ImageContrast {
  const greys = greysOf(palette);
  const darkened = profile === "reference" && exceedsOne(greys);
  return { ...contrastOf(greys, palette, darkened), darkened };
}

/** The contrast inside each trusted word's box. */
export function localContrast(image: RgbImage, words: Word[], { darkened }: ImageContrast): LocalContrast {
  const inside = ([x, y]: Point): Point => [
    clamp(Math.trunc(x), 0, image.width - 1),
    clamp(Math.trunc(y), 0, image.height - 1),
  ];
  const regions = trusted(words)
    .map(([corners]) => boundsOf(corners.map(inside)))
    .filter(({ left, top, right, bottom }) => (right - left) * (bottom - top) >= MIN_REGION_AREA)
    .map((bounds) => {
      const palette = paletteOf(image, bounds);
      return { bounds, ratio: contrastOf(greysOf(palette), palette, darkened).ratio };
    });
  const sum = regions.reduce((sum, { ratio }) => sum + ratio, 0);
  return { regions, ratio: regions.length > 0 ? sum / regions.length : null };
}

/** `ContrastDiff` and `ContrastLocalDiff`. No text in either image is no difference; text in only one is the greatest. */
export function compareContrast<Side extends { ratio: number | null }>(gt: Side, pred: Side) {
  const difference = gt.ratio !== null && pred.ratio !== null
    ? Math.min(Math.abs(gt.ratio - pred.ratio), MAX_DIFFERENCE)
    : (gt.ratio === pred.ratio ? 0 : MAX_DIFFERENCE);
  return { gt, pred, difference, score: 100 * (1 - difference / MAX_DIFFERENCE) };
}

function greysOf(palette: Palette): Float64Array {
  const greys = mixChannels(palette, 0.299, 0.587, 0.114);
  for (let i = 0; i < greys.length; i++) greys[i] = Math.fround(greys[i]);
  return greys;
}

function exceedsOne(greys: Float64Array): boolean {
  for (let i = 0; i < greys.length; i++) if (greys[i] > 1) return true;
  return false;
}

function contrastOf(greys: Float64Array, { counts }: Palette, darkened: boolean): Contrast {
  for (let i = 0; i < greys.length; i++) greys[i] = darkened ? Math.fround(greys[i] / 255) : Math.min(greys[i], 1);
  const grey = new Distribution(greys, counts);
  const [low, high] = [grey.percentile(0.05), grey.percentile(0.95)];
  return { grey, low, high, ratio: (high + 0.05) / (low + 0.05) };
}
