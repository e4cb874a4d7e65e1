// Sorts an image's edges into words, rules and drawings. It knows no script: a word is a row of marks that stand close.
import type { Rect } from "../../image/raster.ts";
import { type Area, type Block, takeRules } from "./blocks.ts";
import { areaOf, boundsOf, type BoxIndex, gapX, gapY, heightOf, thicknessOf, union, widthOf } from "./boxes.ts";
import { type Edges, FAINTEST, isStraight } from "./edges.ts";
import { ratio } from "./match.ts";
import { type Blob, findBlobs, forEachPixel, forEachRun, selectRuns } from "./runs.ts";

/** A connected set of edges, or several that have been joined. */
interface Mark extends Rect {
  /** The number of its pixels that outline a filled shape, less the number of the others. */
  solid: number;
  /** The strength of its strongest edge. */
  peak: number;
}

/** A curve or a photo. */
export interface Drawing extends Rect {
  /** The number of its edge pixels, and of those that are level or upright. */
  area: number;
  straight: number;
}

/** The gap that ends a word, and the length of the longest piece of a word, both in its heights. */
const WORD = { gap: 0.2, length: 7 };
const MAX_WORD_GAP = 12;

/** @param maxHeight the height of the tallest mark that may be a letter or an icon */
export function sortMarks(edges: Edges, blobs: Blob[], areas: BoxIndex<Area>, maxHeight: number) {
  const marks: Mark[] = [];
  const rules: Block[] = [];
  const drawings: Drawing[] = [];
  for (const blob of blobs) {
    const inside = thicknessOf(blob) < 5 ? undefined : areas.around(blob).find(({ box }) => isOutlineOf(blob, box));
    const isSolid = inside !== undefined && isFilledShape(edges, blob, inside);
    const frameSolidity = widthOf(blob) > 1.4 * heightOf(blob) ? 0.8 : 0.9;
    const isFrame = inside !== undefined && widthOf(blob) >= 32 && inside.block().solidity > frameSolidity;
    if (heightOf(blob) <= maxHeight && !isFrame && !hasStraightLine(edges, blob)) {
      marks.push(toMark(edges, blob, isSolid));
      continue;
    }
    rules.push(...takeRules(edges, blob));
    if (!isSolid || !isFrame) sortRemainder(edges, blob, maxHeight, marks, drawings);
  }
  const words = joinIntoWords(marks, edges.height).filter((word) => thicknessOf(word) >= 3).flatMap(cutIntoPieces);
  return { words, rules, drawings };
}

function toMark({ width, strength }: Edges, blob: Blob, isSolid: boolean): Mark {
  let peak = 0;
  forEachPixel(blob, width, (pixel) => peak = Math.max(peak, strength[pixel]));
  const { left, top, right, bottom, area } = blob;
  return { left, top, right, bottom, solid: isSolid ? area : -area, peak };
}

function isOutlineOf(mark: Rect, area: Rect): boolean {
  const insets = [area.left - mark.left, area.top - mark.top, mark.right - area.right, mark.bottom - area.bottom];
  return Math.min(...insets) >= 0 && Math.max(...insets) <= 5 && areaOf(area) > 0.3 * areaOf(mark);
}

/** Whether a mark is the edge of a dot, a bar or a button, and not a bold letter or a ring such as the letter O. */
function isFilledShape({ strength, width }: Edges, mark: Rect, { box: area, block }: Area): boolean {
  const { contrast, solidity } = block();
  let baseLength = 0;
  forEachRun(area, (_, left, right) => baseLength = right - left);
  // A label makes holes in a button. The letter m has gaps too, but they reach its base.
  const isButton = solidity > 0.85 && widthOf(area) > 1.5 * heightOf(area) && baseLength > 0.3 * widthOf(area);
  const side = (mark.top + mark.bottom >> 1) * width + mark.left;
  const standsOut = contrast > Math.max(FAINTEST, 0.3 * Math.max(...strength.subarray(side, side + 3)));
  return standsOut && (isButton || area.area > 0.72 * areaOf(area));
}

/** Whether a mark is a bar or has a rule in it, which may touch a word. */
function hasStraightLine({ width, angle }: Edges, mark: Blob): boolean {
  if (widthOf(mark) < Math.max(24, 2.5 * heightOf(mark))) return false;
  let levelPixels = 0, longest = 0;
  forEachRun(mark, (y, left, right) => {
    for (let pixel = y * width + left, length = 0; pixel < y * width + right; pixel++) {
      length = Math.abs(angle[pixel] - 128) <= 8 ? length + 1 : 0;
      if (length > 0) levelPixels++;
      if (length > longest) longest = length;
    }
  });
  // A tall mark may be a curve with its grid lines.
  return levelPixels > (heightOf(mark) < 40 ? 0.65 : 0.4) * mark.area || longest > 6 * heightOf(mark);
}

/** Sorts what is left of a large mark without its straight edges: letters that touched them, curves and photos. */
function sortRemainder(edges: Edges, mark: Blob, maxHeight: number, marks: Mark[], drawings: Drawing[]): void {
  let curves: Drawing[] = [];
  for (const blob of findBlobs(selectRuns(mark, edges.width, (pixel) => edges.strength[pixel] > 0), 1)) {
    if (blob.area < 12) continue;
    let piece = { ...boundsOf(blob), area: blob.area, straight: 0 };
    forEachPixel(blob, edges.width, (pixel) => piece.straight += Number(isStraight(edges.angle[pixel], 4)));
    const isBusy = blob.area > Math.max(2.2 * (widthOf(blob) + heightOf(blob)), 0.3 * areaOf(blob));
    if (isBusy && piece.straight < 0.7 * blob.area && heightOf(blob) <= maxHeight / 2) {
      marks.push(toMark(edges, blob, false));
      continue;
    }
    // A grid line cuts a curve wherever it crosses it.
    const touching = curves.filter((curve) => Math.max(gapX(curve, piece), gapY(curve, piece)) <= 4);
    for (const curve of touching) {
      piece = { ...union(piece, curve), area: piece.area + curve.area, straight: piece.straight + curve.straight };
    }
    curves = [...curves.filter((curve) => !touching.includes(curve)), piece];
  }
  for (const curve of curves) {
    // Small curves are the rounded corners of cards and buttons, and straight ones are the soft sides of areas.
    const isSmall = Math.max(widthOf(curve), heightOf(curve)) < 0.7 * maxHeight || thicknessOf(curve) <= 8;
    if (isSmall || curve.straight > 0.7 * curve.area) continue;
    // The straight sides that were taken off a photo are still a part of it.
    drawings.push(areaOf(curve) > 0.7 * areaOf(mark) ? { ...curve, ...boundsOf(mark) } : curve);
  }
}

/** Joins marks that stand side by side, and joins dots, accents and strokes to what they stand over or in. */
function joinIntoWords(marks: Mark[], height: number): Mark[] {
  let words = marks;
  // The parts of a Chinese character are each too low to reach the next character, and together they are not.
  for (let round = 0; round < 2; round++) {
    const joined: Mark[] = [];
    // Marks come from the left, so each can join only the last word in one of the rows near it.
    const lastInRow = new Array<Mark | undefined>(height).fill(undefined);
    for (const mark of words.sort((a, b) => a.left - b.left || a.top - b.top)) {
      let word = mark;
      const reach = Math.min(MAX_WORD_GAP, 1 + (heightOf(mark) >> 1));
      const end = Math.min(height, mark.bottom + reach);
      for (let y = Math.max(0, mark.top - reach), tried; y < end && word === mark; y++) {
        if (lastInRow[y] === tried) continue;
        tried = lastInRow[y];
        if (tried && belongTogether(tried, mark)) word = tried;
      }
      if (word === mark) joined.push(mark);
      else {
        // The hole of a letter looks like a dot.
        const solid = word.solid + (mark.right < word.right ? -Math.abs(mark.solid) : mark.solid);
        Object.assign(word, union(word, mark), { solid, peak: Math.max(word.peak, mark.peak) });
      }
      lastInRow.fill(word, word.top, word.bottom);
    }
    words = joined;
  }
  return words;
}

function belongTogether(a: Mark, b: Mark): boolean {
  const across = gapX(a, b), down = gapY(a, b);
  if (Math.max(across, down) > MAX_WORD_GAP || ratio(a.peak, b.peak) < 0.35) return false;
  const low = Math.min(heightOf(a), heightOf(b)), high = Math.max(heightOf(a), heightOf(b));
  const narrow = Math.min(widthOf(a), widthOf(b));
  const isNested = -across >= narrow && -down >= low;
  const [inner, outer] = heightOf(a) < heightOf(b) ? [a, b] : [b, a];
  // A label inside a button or a ring is a word of its own.
  const isRing = high >= 40 && ratio(widthOf(outer), high) > 0.85 && low >= 7 && low < 0.45 * high;
  if (isNested) return outer.solid < 0 && (inner.solid > 0 || !isRing);
  if (-down >= low / 2) return across <= Math.max(1, WORD.gap * Math.min(high, 3 * low) - 1);
  return across < 0 && low < 0.45 * high && down <= WORD.gap * Math.min(high, 3 * low) && narrow < high;
}

function cutIntoPieces(word: Mark): Mark[] {
  const count = Math.ceil(widthOf(word) / (WORD.length * Math.max(8, heightOf(word))));
  const cut = (i: number) => word.left + Math.round(widthOf(word) * i / count);
  return Array.from({ length: count }, (_, i) => ({ ...word, left: cut(i), right: cut(i + 1) }));
}
