// Code earns nothing for what it shows as a picture. The browser says where the pictures are. In case it has missed
// one, words that are still there when the page's text is hidden count as pictures too.
import type { Raster, Rect } from "../../image/raster.ts";
import type { Region } from "../../render/artwork.ts";
import { areaOf, clipTo, heightOf, overlap, sharedArea, thicknessOf, widthOf } from "./boxes.ts";
import { scaled } from "./compare.ts";
import { type Edges, findEdges, measureInk } from "./edges.ts";
import { type Detail, type Elements, shapeOf } from "./elements.ts";
import { type Match, weigh, worth } from "./match.ts";
import { columnsFor } from "./shape.ts";

/** What the browser tells about a side that was code. */
export interface Coded {
  regions: Region[];
  /** Its render with the text hidden. */
  withoutText: Raster;
}

/** The limits of an icon: its longer side as a share of the image's shorter side, and its proportions. */
const MAX_ICON = { side: 0.55, aspect: 2 };
/**
 * Icons that pass these limits on their share of the area, or on both their number and their share of the worth, are a
 * picture in slices.
 */
const MAX_ICONS = { area: 0.2, count: 3, worth: 0.5 };
/**
 * A page has traced its text if it paints at least this many words, and this share of all its words. A grid needs a
 * smaller share.
 */
const MIN_TRACED = { words: 3, share: 0.8, shareInGrid: 0.1 };

/**
 * Returns the matches that the prediction has only as a picture. It may have pictures wherever a ground truth that is
 * code has.
 */
export function findPictured(matches: Match[], pred: Pictures, gt: Elements, gtPictures?: Pictures): Set<Match> {
  const present = matches.filter((match) => match.at && !gtPictures?.shows(match.kind, match.box, gtPictures.regions));
  const within = (regions: Region[]) => present.filter(({ kind, at }) => pred.shows(kind, at!, regions));
  const { width, height } = pred.edges;
  const icons = pred.regions.filter((region) => {
    const length = Math.max(widthOf(region), heightOf(region));
    const isSmall = length <= MAX_ICON.side * Math.min(width, height);
    return region.kind === "picture" && isSmall && length <= MAX_ICON.aspect * thicknessOf(region);
  });
  const inAnyPicture = within(pred.regions);
  const inLargePicture = within(pred.regions.filter((region) => !icons.includes(region)));
  const coverLittle = icons.reduce((sum, icon) => sum + areaOf(icon), 0) <= MAX_ICONS.area * width * height;
  const earnLittle =
    weigh(inAnyPicture, worth) - weigh(inLargePicture, worth) <= MAX_ICONS.worth * weigh(matches, worth);
  const areIcons = coverLittle && (icons.length <= MAX_ICONS.count || earnLittle);

  // A wrong word earns something for being a word, which a scribble in its place is not. Nor is a mosaic of it.
  const details = new Map(gt.details.map((detail) => [detail.box, detail]));
  const imitations = present.filter(({ kind, box, at, shape }) => {
    if (kind === "block" || !pred.isPainted(at!) || gtPictures?.isPainted(box)) return false;
    const detail = details.get(box)!;
    if (pred.isInGrid(at!)) return hasAllDirections(gt.edges, detail);
    return shape < 0.5 && looksLikeText(gt.edges, detail);
  });
  // A grid that imitates words is a mosaic, and not a heat map.
  const traced = imitations.filter(({ at }) => pred.isInGrid(at!));
  const isMosaic = weigh(traced) > MIN_TRACED.shareInGrid * weigh(gt.details);
  const inMosaic = isMosaic ? present.filter(({ at }) => pred.isInGrid(at!) && pred.isPainted(at!)) : [];
  return new Set([...areIcons ? inLargePicture : inAnyPicture, ...imitations, ...inMosaic]);
}

/** Where a side that was code has pictures, in the pixels at which it is compared. */
export class Pictures {
  readonly edges: Edges;
  readonly regions: Region[];
  readonly #withoutText: Edges;

  constructor({ edges, details }: Elements, coded: Coded) {
    const factor = edges.width / coded.withoutText.width;
    this.edges = edges;
    this.#withoutText = findEdges(scaled(coded.withoutText, factor), 1).edges;
    this.regions = coded.regions.map(({ kind, left, top, right, bottom }) => {
      return {
        kind,
        left: left * factor - 1,
        top: top * factor - 1,
        right: right * factor + 1,
        bottom: bottom * factor + 1,
      };
    });
    const painted = details.filter((detail) => this.isPainted(detail.box) && looksLikeText(edges, detail));
    if (painted.length < MIN_TRACED.words) return;
    if (weigh(painted) > MIN_TRACED.share * weigh(details.filter((detail) => looksLikeText(edges, detail)))) {
      this.regions.push({ kind: "picture", left: 0, top: 0, right: edges.width, bottom: edges.height });
    }
  }

  /** Whether one of some regions shows an element. Real text may stand on a picture. */
  shows(kind: Match["kind"], box: Rect, regions: Region[]): boolean {
    return regions.some((region) => {
      if (!liesIn(box, region)) return false;
      if (region.kind !== "picture") return region.kind === "glyphs";
      return kind === "block" ? !this.#isPlainBox(box, region) : !this.#isText(box);
    });
  }

  /** Whether a box holds something other than text. */
  isPainted(box: Rect): boolean {
    return !this.#isText(box) && !this.regions.some((region) => region.kind === "lettering" && liesIn(box, region));
  }

  /**
   * Whether a block is a whole image, as a placeholder is, or an element in front of one. A plain box earns the same.
   */
  #isPlainBox(box: Rect, picture: Region): boolean {
    const isWholeImage = overlap(box, picture) > 0.7 && areaOf(picture) < 0.9 * this.edges.width * this.edges.height;
    return isWholeImage || this.regions.some((region) => region.kind === "box" && overlap(box, region) > 0.7);
  }

  isInGrid(box: Rect): boolean {
    return this.regions.some((region) => region.kind === "grid" && liesIn(box, region));
  }

  #isText(box: Rect): boolean {
    const remaining = measureInk(this.#withoutText, clipTo(this.#withoutText, box)).amount;
    return remaining === 0 || remaining < measureInk(this.edges, clipTo(this.edges, box)).amount / 2;
  }
}

const liesIn = (box: Rect, region: Rect) => sharedArea(box, region) > areaOf(box) / 3;

/** Whether a detail is as wide and as busy as a word. */
function looksLikeText(edges: Edges, detail: Detail): boolean {
  const { box, ink, weight } = detail;
  const isWide = heightOf(box) >= 7 && widthOf(box) >= 1.5 * heightOf(box);
  return weight > 0 && isWide && ink.amount / ink.contrast > 3.5 * widthOf(box) && hasAllDirections(edges, detail);
}

/** Whether a detail has strokes in every direction, as a row of bars or of boxes does not. */
function hasAllDirections(edges: Edges, detail: Detail): boolean {
  const [upright, falling, level, rising] = shapeOf(edges, detail, columnsFor(detail.ink)).texture;
  return Math.min(upright, level, (falling + rising) / 2) > 0.1;
}
