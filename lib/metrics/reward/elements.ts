// Divides an image's edges into what a person would point at. It knows no script: a word is marks that stand close.
import { type Component, connectedComponents } from "../../image/components.ts";
import { clamp, type Raster, type Rect, type Size } from "../../image/raster.ts";
import { DIRECTIONS, type Edges, FAINTEST, findEdges, type Ink, inkIn } from "./edges.ts";

/** A word, an icon or a patch of a photo: something whose exact shape matters. */
export interface Detail extends Rect {
  ink: Ink;
  weight: number;
  /** It was cut from something larger, so its sides are not its own. */
  isPatch: boolean;
}

/** A point on a long line: the side of a card, a rule, a chart's curve. */
export interface LinePoint {
  x: number;
  y: number;
  /** Which of the {@link DIRECTIONS} crosses the line. */
  direction: number;
  weight: number;
  /** The box of the whole line. */
  mark: Rect;
}

export interface Elements {
  edges: Edges;
  details: Detail[];
  lines: LinePoint[];
  /** 1 at the edges that belong to lines: all but those of small or busy marks. */
  plain: Uint8Array;
}

/** A crop or a shift leaves slivers along the border, which nobody minds. */
const MARGIN = 4;
/** Busy marks fill this much of their box with edges. */
const BUSY = 0.3;
const PATCH = 24;
/** The gap that ends a word, and the longest piece of one, in its heights. A gap of more pixels than `widest` always does. */
const WORD = { gap: 0.12, longest: 7, widest: 3 };
const LINE_STEP = 4;
/** A curve says more than the side of a box. */
const CURVE_WEIGHT = 4;
/** Weight is length over size to this power, so a heading counts for more than a footnote, but not by its area. */
const SIZE_POWER = 0.4;
/** From this contrast on, a mark has its full weight. */
const CLEAR = 60;
/** Only the heaviest are kept, which bounds the time that noise can take. */
const MAX_DETAILS = 4000;
/** Past this, only every so many are kept. */
const MAX_POINTS = 20_000;

export const widthOf = ({ left, right }: Rect) => right - left;
export const heightOf = ({ top, bottom }: Rect) => bottom - top;

/** @param frame the ground truth's size, which says what is large */
export function findElements(image: Raster, frame: Size): Elements {
  const edges = findEdges(image, clamp(Math.min(frame.width, frame.height) >> 4, 1, MARGIN));
  const { width, height, strength } = edges;
  const large = clamp(0.35 * Math.min(frame.width, frame.height), 48, 96);
  const mask = new Uint8Array(strength.length);
  for (let i = 0; i < mask.length; i++) if (strength[i] > 0) mask[i] = 1;
  const found: Elements = { edges, details: [], lines: [], plain: new Uint8Array(mask.length) };
  const marks: Rect[] = [];
  for (const mark of connectedComponents({ width, height, data: mask }, 8)) {
    const [w, h] = [widthOf(mark), heightOf(mark)];
    const isBusy = mark.area > BUSY * w * h && mark.area > 5 * (w + h);
    if (h > large || w > large && !isBusy) addLarge(found, mark);
    else {
      marks.push(mark);
      // A mark that is nearly large here may be so in the other image.
      if (Math.max(w, h) > large / 2 && !isBusy) {
        for (const { y, left, right } of mark.runs) found.plain.fill(1, y * width + left, y * width + right);
      }
    }
  }
  for (const box of wordsOf(marks, height).flatMap(inPieces)) {
    const ink = inkIn(edges, box);
    const weight = lengthOf(ink) * visibility(ink.contrast) / Math.max(8, heightOf(box)) ** SIZE_POWER;
    if (weight > 0) found.details.push({ ...box, ink, weight, isPatch: false });
  }
  if (found.details.length > MAX_DETAILS) {
    found.details = found.details.sort((a, b) => b.weight - a.weight).slice(0, MAX_DETAILS);
  }
  const stride = Math.ceil(found.lines.length / MAX_POINTS);
  found.lines = found.lines.filter((_, i) => i % stride === 0);
  for (const point of found.lines) point.weight *= stride;
  return found;
}

/** An edge is two pixels wide. */
const lengthOf = ({ amount, contrast }: Ink) => amount / (2 * contrast || 1);

function visibility(contrast: number): number {
  return clamp((contrast - FAINTEST) / (CLEAR - FAINTEST), 0, 1);
}

/** A large mark is lines where it is sparse, and patches where it is busy, as a photo or a dense paragraph is. */
function addLarge({ edges, details, lines, plain }: Elements, mark: Component): void {
  const { width, strength, directed } = edges;
  const columns = Math.ceil(widthOf(mark) / PATCH);
  const patchAt = (x: number, y: number) =>
    Math.floor((y - mark.top) / PATCH) * columns + Math.floor((x - mark.left) / PATCH);
  const bounds = { left: mark.left, top: mark.top, right: mark.right, bottom: mark.bottom };
  const counts = new Map<number, number>();
  for (const { y, left, right } of mark.runs) {
    for (let x = left; x < right; x++) counts.set(patchAt(x, y), (counts.get(patchAt(x, y)) ?? 0) + 1);
  }
  const isBusy = (patch: number) => counts.get(patch)! > 1.5 * BUSY * PATCH * PATCH;
  const perPixel = 1 / Math.max(widthOf(mark), heightOf(mark)) ** SIZE_POWER;
  for (const { y, left, right } of mark.runs) {
    for (let x = left, i = y * width + left; x < right; x++, i++) {
      plain[i] = 1;
      let direction = 0;
      for (let d = 1; d < DIRECTIONS; d++) {
        if (directed[i * DIRECTIONS + d] > directed[i * DIRECTIONS + direction]) direction = d;
      }
      if ((direction === 0 ? y : x) % LINE_STEP !== 0 || isBusy(patchAt(x, y))) continue;
      // Only the crest of the edge.
      const step = direction === 0 ? 1 : width;
      if (strength[i] < strength[i - step] || strength[i] <= strength[i + step]) continue;
      const slant = Math.min(1, 2 * (directed[i * DIRECTIONS + 1] + directed[i * DIRECTIONS + 3]) / strength[i]);
      lines.push({
        x,
        y,
        direction,
        mark: bounds,
        weight: (1 + (CURVE_WEIGHT - 1) * slant) * LINE_STEP * perPixel * Math.sqrt(visibility(strength[i])),
      });
    }
  }
  for (const patch of counts.keys()) {
    if (!isBusy(patch)) continue;
    const [left, top] = [mark.left + patch % columns * PATCH, mark.top + Math.floor(patch / columns) * PATCH];
    const box = { left, top, right: Math.min(left + PATCH, mark.right), bottom: Math.min(top + PATCH, mark.bottom) };
    const ink = inkIn(edges, box);
    details.push({ ...box, ink, weight: 2 * PATCH * perPixel * visibility(ink.contrast), isPatch: true });
  }
}

/** Joins marks that stand side by side, and dots, accents and strokes to what they stand over or in. */
function wordsOf(marks: Rect[], height: number): Rect[] {
  let words = marks.map(({ left, top, right, bottom }) => ({ left, top, right, bottom }));
  // The parts of a Chinese character are each too low to reach the next character, and together they are not.
  for (let round = 0; round < 2; round++) {
    const joined: Rect[] = [];
    // Marks come from the left, so each can join only the last word in one of the rows near it.
    const last = new Array<Rect | undefined>(height);
    for (const mark of words.sort((a, b) => a.left - b.left || a.top - b.top)) {
      const near = last.slice(Math.max(0, mark.top - WORD.widest - 1), mark.bottom + WORD.widest + 1);
      const word = near.find((word, i) => word && word !== near[i - 1] && belongTogether(word, mark)) ?? mark;
      if (word === mark) joined.push(mark);
      word.right = Math.max(word.right, mark.right);
      word.top = Math.min(word.top, mark.top);
      word.bottom = Math.max(word.bottom, mark.bottom);
      last.fill(word, word.top, word.bottom);
    }
    words = joined;
  }
  return words;
}

function belongTogether(a: Rect, b: Rect): boolean {
  const [low, high] = [Math.min(heightOf(a), heightOf(b)), Math.max(heightOf(a), heightOf(b))];
  const across = Math.max(a.left, b.left) - Math.min(a.right, b.right);
  const down = Math.max(a.top, b.top) - Math.min(a.bottom, b.bottom);
  if (Math.max(across, down) > WORD.widest) return false;
  // A label inside a button is a word of its own.
  if (-across >= Math.min(widthOf(a), widthOf(b)) && -down >= low) return high < 1.6 * low || low < 7;
  if (-down >= low / 2) return across <= WORD.gap * Math.min(high, 2 * low);
  return across < 0 && low < 0.45 * high && down <= WORD.gap * Math.min(high, 3 * low) &&
    Math.min(widthOf(a), widthOf(b)) < high;
}

function inPieces(word: Rect): Rect[] {
  const count = Math.ceil(widthOf(word) / (WORD.longest * Math.max(8, heightOf(word))));
  const cut = (i: number) => word.left + Math.round(widthOf(word) * i / count);
  return Array.from({ length: count }, (_, i) => ({ ...word, left: cut(i), right: cut(i + 1) }));
}

/** The height that a share of the words' weight lies below, or undefined if there are no words. */
export function wordHeight({ details }: Elements, share: number): number | undefined {
  const words = details.filter((detail) => !detail.isPatch && heightOf(detail) > 6).sort((a, b) =>
    heightOf(a) - heightOf(b)
  );
  let left = share * words.reduce((sum, { weight }) => sum + weight, 0);
  const word = words.find(({ weight }) => (left -= weight) <= 0);
  return word && heightOf(word);
}
