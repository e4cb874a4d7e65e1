// Divides an image into what a person would point at. It knows no script: a word is a row of marks that stand close.
import { clamp, type Raster, type Rect, type Size } from "../../image/raster.ts";
import { type Block, describeArea, describeBox, selectRuns, takeRules, visibility } from "./blocks.ts";
import { areaOf, BoxIndex, gapX, gapY, heightOf, sharedArea, thicknessOf, union, widthOf } from "./boxes.ts";
import { contrastBetween, meanColour, sampleGrid } from "./colour.ts";
import { type Edges, FAINTEST, findEdges, type Ink, measureInk } from "./edges.ts";
import { type Element, ramp, ratio, weigh } from "./match.ts";
import { type Blob, findBlobs, forEachRun } from "./runs.ts";
import { describeShape, type Shape } from "./shape.ts";

/** A word, an icon, a curve or the inside of a photo: something whose exact shape matters. */
export interface Detail extends Element {
  ink: Ink;
  /** Its shapes so far, on grids of different widths. */
  shapes: Shape[];
}

export interface Elements {
  edges: Edges;
  details: Detail[];
  blocks: Block[];
}

/** A crop or a shift leaves slivers along the border, which nobody minds. */
const MAX_MARGIN = 4;
/** The gap that ends a word, and the length of the longest piece of a word, both in its heights. */
const WORD = { gap: 0.2, length: 7 };
const MAX_WORD_GAP = 12;
/** Blocks are weighed as if every image had this much more text than it has. */
const TEXT_ALLOWANCE = 150;
const MIN_PHOTO_SIDE = 32;
/** Code can seldom draw what a photo shows, so that counts for less than the photo's place and colour. */
const PHOTO_DETAIL = 0.3;
/** Only the heaviest elements are kept, which bounds the time that noise can take. */
const MAX_DETAILS = 6000;
const MAX_BLOCKS = 2500;

export function describeDetail(edges: Edges, { left, top, right, bottom }: Rect): Detail {
  const box = { left, top, right, bottom };
  const ink = measureInk(edges, box);
  // A line chart has a large box and little in it.
  const area = Math.min(areaOf(box), 6 * ink.amount / (ink.contrast || 1));
  return {
    box,
    ink,
    weight: Math.sqrt(area * visibility(ink.contrast)) * ramp(ink.contrast, 0, 35),
    salience: 1,
    shapes: [],
  };
}

export function shapeOf(edges: Edges, detail: Detail, columns: number): Shape {
  let shape = detail.shapes.find((known) => known.columns === columns);
  if (!shape) detail.shapes.push(shape = describeShape(edges, detail.box, detail.ink, columns));
  return shape;
}

/** @param frame the ground truth's size, which decides what counts as large */
export function findElements(image: Raster, frame: Size): Elements {
  const frameSide = Math.min(frame.width, frame.height);
  const { edges, edgeRuns, flatRuns } = findEdges(image, clamp(frameSide >> 4, 1, MAX_MARGIN));
  const large = clamp(0.35 * frameSide, 48, 96);
  const isContent = (box: Rect) => !isRoundedCorner(edges, box, frameSide);
  const areas = heaviest(
    findBlobs(flatRuns, 0).filter((area) => heightOf(area) >= 3 && area.area >= 12 && isContent(area))
      .map((area) => ({ box: area, weight: area.area })),
    4 * MAX_BLOCKS,
  );
  const areaIndex = new BoxIndex(areas);
  const described = new Map<Blob, Block>();
  const describe = (area: Blob) => described.get(area) ?? described.set(area, describeArea(edges, area)).get(area)!;

  const marks: Mark[] = [];
  const rules: Block[] = [];
  const drawings: Drawing[] = [];
  for (const blob of findBlobs(edgeRuns, 1).filter(isContent)) {
    const inside = thicknessOf(blob) < 5 ? undefined : areaIndex.around(blob).find(({ box }) => isOutlineOf(blob, box));
    const filling = inside && describe(inside.box);
    const isSolid = filling !== undefined && isFilledShape(edges, blob, inside!.box, filling);
    const isFrame = filling !== undefined && widthOf(blob) >= 32 &&
      filling.solidity > (widthOf(blob) > 1.4 * heightOf(blob) ? 0.8 : 0.9);
    if (heightOf(blob) <= large && !isFrame && !hasStraightLine(edges, blob)) {
      marks.push(toMark(edges, blob, isSolid));
    } else {
      rules.push(...takeRules(edges, blob));
      if (!isSolid || !isFrame) sortRemainder(edges, blob, large, marks, drawings);
    }
  }

  const busyPhotos = drawings.filter((drawing) => isBusyPhoto(drawing, areaIndex));
  const photos = outermost([...areas.map(({ box }) => box).filter((area) => isSoftPhoto(image, area)), ...busyPhotos]);
  const isInPhoto = (box: Rect) => photos.some((photo) => sharedArea(photo, box) > 0.6 * areaOf(box));
  // What is not an element here gets no weight but stays, since the other image may have it as an element.
  const details = joinIntoWords(marks, image.height).flatMap((word) => {
    if (thicknessOf(word) < 3) return [];
    return cutIntoPieces(word).map((box) => {
      const detail = describeDetail(edges, box);
      const isText = word.solid < 0 && (detail.ink.contrast > 100 && heightOf(box) > 8 || !isInPhoto(box));
      // Large text draws the eye more than its area says.
      detail.weight *= isText ? Math.sqrt(clamp(heightOf(box), 6, 48) / 12) : 0;
      const isCutOff = box.bottom >= image.height - edges.margin - 1 || box.right >= image.width - edges.margin - 1;
      if (isCutOff || isInPhoto(box)) detail.salience = 0.3;
      return detail;
    });
  });
  const wordIndex = new BoxIndex(details.filter(({ weight }) => weight > 0));
  // The strokes and the holes of large letters are areas too.
  const isInWord = (box: Rect) => wordIndex.around(box).some((word) => sharedArea(word.box, box) > 0.6 * areaOf(box));
  const fills = areas.flatMap(({ box }) => {
    if (!isInWord(box) && !isInPhoto(box)) return describe(box);
    return thicknessOf(box) >= 16 ? { ...describe(box), weight: 0 } : [];
  });
  clearBackgroundWeights(edges, fills);
  for (const drawing of drawings) if (!isInPhoto(drawing)) details.push(describeDetail(edges, drawing));
  for (const photo of photos) {
    const detail = describeDetail(edges, photo);
    details.push({ ...detail, weight: PHOTO_DETAIL * detail.weight, salience: PHOTO_DETAIL });
  }
  const photoBlocks = photos.map(({ left, top, right, bottom }) => ({
    ...describeBox(edges, { left, top, right, bottom }),
    contrast: 255,
  }));
  const blocks = [...fills, ...rules.filter(({ box }) => !isInPhoto(box)), ...photoBlocks];
  for (const block of blocks) block.weight *= Math.sqrt(visibility(block.contrast));
  const elements = {
    edges,
    details: discountCrowds(heaviest(details, MAX_DETAILS)),
    blocks: discountCrowds(heaviest(blocks, MAX_BLOCKS)),
  };
  // However large the blocks are, together they never count for much more than the text.
  const text = weigh(elements.details) + TEXT_ALLOWANCE;
  const share = text / (text + 0.7 * weigh(elements.blocks));
  for (const block of elements.blocks) {
    block.weight *= share;
    block.salience /= share;
  }
  return elements;
}

/** A connected set of edges, or several that have been joined. */
interface Mark extends Rect {
  /** Its pixels that outline a filled shape, less the others. */
  solid: number;
  /** The strength of its strongest edge. */
  peak: number;
}

/** A curve or a photo. */
interface Drawing extends Rect {
  area: number;
  /** How many of its pixels are level or upright edges. */
  straight: number;
}

function toMark({ width, strength }: Edges, blob: Blob, isSolid: boolean): Mark {
  let peak = 0;
  forEachRun(blob, (y, left, right) => {
    for (let pixel = y * width + left; pixel < y * width + right; pixel++) {
      if (strength[pixel] > peak) peak = strength[pixel];
    }
  });
  return {
    left: blob.left,
    top: blob.top,
    right: blob.right,
    bottom: blob.bottom,
    solid: isSolid ? blob.area : -blob.area,
    peak,
  };
}

function heaviest<Item extends { weight: number }>(items: Item[], count: number): Item[] {
  return items.length > count ? items.sort((a, b) => b.weight - a.weight).slice(0, count) : items;
}

/** A word of a paragraph or a cell of a heat map draws less attention than one that stands alone. */
function discountCrowds<Item extends Element>(items: Item[]): Item[] {
  const index = new BoxIndex(items.filter(({ weight }) => weight > 0));
  for (const item of items) {
    const thickness = thicknessOf(item.box);
    const crowd = index.around(item.box, Math.min(2 * thickness, 32)).filter(({ box }) => {
      return thicknessOf(box) < 2 * thickness && thickness < 2 * thicknessOf(box);
    });
    item.weight /= Math.sqrt(crowd.length || 1);
    item.salience *= Math.min(1, 4 / crowd.length);
  }
  return items;
}

/** Whether a box is what a widget's rounded corner leaves of the page behind it. */
function isRoundedCorner({ width, height, margin }: Edges, box: Rect, frameSide: number): boolean {
  const touchesX = box.left <= margin || box.right >= width - margin - 1;
  const touchesY = box.top <= margin || box.bottom >= height - margin - 1;
  const side = Math.max(widthOf(box), heightOf(box));
  return touchesX && touchesY && side < Math.min(0.2 * frameSide, 2 * thicknessOf(box));
}

function isOutlineOf(mark: Rect, area: Rect): boolean {
  const insets = [area.left - mark.left, area.top - mark.top, mark.right - area.right, mark.bottom - area.bottom];
  return Math.min(...insets) >= 0 && Math.max(...insets) <= 5 && areaOf(area) > 0.3 * areaOf(mark);
}

/** Whether a mark is the edge of a dot, a bar or a button, and not a bold letter or a ring such as the letter O. */
function isFilledShape({ strength, width }: Edges, mark: Rect, area: Blob, { contrast, solidity }: Block): boolean {
  let baseLength = 0;
  forEachRun(area, (_, left, right) => baseLength = right - left);
  // A label makes holes in a button. The letter m has gaps too, but they reach its base.
  const isButton = solidity > 0.85 && widthOf(area) > 1.5 * heightOf(area) && baseLength > 0.3 * widthOf(area);
  const side = (mark.top + mark.bottom >> 1) * width + mark.left;
  const standsOut =
    contrast > Math.max(FAINTEST, 0.3 * Math.max(strength[side], strength[side + 1], strength[side + 2]));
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
  return levelPixels > 0.65 * mark.area || longest > 6 * heightOf(mark);
}

/** Sorts what is left of a large mark without its straight edges: letters that touched them, curves and photos. */
function sortRemainder(edges: Edges, mark: Blob, large: number, marks: Mark[], drawings: Drawing[]): void {
  let curves: Drawing[] = [];
  for (const blob of findBlobs(selectRuns(edges, mark, (pixel) => edges.strength[pixel] > 0), 1)) {
    const { left, top, right, bottom, area } = blob;
    if (area < 12) continue;
    let piece = { left, top, right, bottom, area, straight: 0 };
    forEachRun(blob, (y, from, to) => {
      for (let x = from; x < to; x++) if ((edges.angle[y * edges.width + x] + 4 & 127) <= 8) piece.straight++;
    });
    const isBusy = area > 2.2 * (widthOf(blob) + heightOf(blob)) && area > 0.3 * areaOf(blob) &&
      piece.straight < 0.7 * area;
    if (isBusy && heightOf(blob) <= large / 2) marks.push(toMark(edges, blob, false));
    else {
      // A grid line cuts a curve wherever it crosses it.
      const touching = curves.filter((curve) => Math.max(gapX(curve, piece), gapY(curve, piece)) <= 4);
      for (const curve of touching) {
        piece = { ...union(piece, curve), area: piece.area + curve.area, straight: piece.straight + curve.straight };
      }
      curves = [...curves.filter((curve) => !touching.includes(curve)), piece];
    }
  }
  for (const curve of curves) {
    // Smaller curves are the rounded corners of cards and buttons, and straight ones the soft sides of areas.
    if (
      Math.max(widthOf(curve), heightOf(curve)) < 0.7 * large || thicknessOf(curve) <= 8 ||
      curve.straight > 0.7 * curve.area
    ) continue;
    // The straight sides that were taken off a photo are still a part of it.
    drawings.push(areaOf(curve) > 0.7 * areaOf(mark) ? { ...curve, ...union(curve, mark) } : curve);
  }
}

/** Whether an area's colour wanders gently almost everywhere. That of a gradient changes evenly, and that of text sharply. */
function isSoftPhoto(image: Raster, area: Blob): boolean {
  if (thicknessOf(area) < MIN_PHOTO_SIDE) return false;
  const [side, step] = [8, 7];
  const [before, middle, after] = [-step, 0, step].map((offset) => {
    return sampleGrid(image, {
      left: area.left + step + offset,
      top: area.top + step + offset,
      right: area.right - step + offset,
      bottom: area.bottom - step + offset,
    }, side);
  });
  const bends = middle.map((colour, i) => contrastBetween(colour, meanColour([before[i], after[i]])));
  return bends.filter((bend) => bend > FAINTEST && bend < 50).length > 0.45 * side * side;
}

const contains = (outer: Rect, inner: Rect) =>
  areaOf(outer) > areaOf(inner) && sharedArea(outer, inner) > 0.8 * areaOf(inner);
const outermost = (boxes: Rect[]) => boxes.filter((box) => !boxes.some((other) => contains(other, box)));

function isBusyPhoto(drawing: Drawing, areas: BoxIndex<{ box: Blob }>): boolean {
  if (thicknessOf(drawing) < MIN_PHOTO_SIDE || drawing.area < 0.15 * areaOf(drawing)) return false;
  const isCell = (box: Blob) => box.area > 0.9 * areaOf(box) && sharedArea(box, drawing) === areaOf(box);
  return areas.around(drawing).reduce((sum, { box }) => sum + (isCell(box) ? box.area : 0), 0) < 0.2 * areaOf(drawing);
}

/** Gives no weight to the page itself. Its areas stay in the list, as they may match a block of the other image. */
function clearBackgroundWeights({ width, height, margin }: Edges, fills: Block[]): void {
  const atBorder = fills.filter(({ box }) => {
    return Math.min(box.left, box.top, width - box.right, height - box.bottom) <= margin;
  });
  const [page] = heaviest(atBorder, 1);
  for (const fill of fills) {
    const spansPage = widthOf(fill.box) > 0.85 * (width - 2 * margin) &&
      heightOf(fill.box) > 0.85 * (height - 2 * margin);
    const hasPageColour = page !== undefined && contrastBetween(fill.colour, page.colour) <= FAINTEST;
    if (spansPage || hasPageColour && atBorder.includes(fill)) fill.weight = 0;
    else if (hasPageColour) fill.weight /= 4;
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
      for (
        let y = Math.max(0, mark.top - reach), tried;
        y < Math.min(height, mark.bottom + reach) && word === mark;
        y++
      ) {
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

function cutIntoPieces(word: Rect): Rect[] {
  const count = Math.ceil(widthOf(word) / (WORD.length * Math.max(8, heightOf(word))));
  const cut = (i: number) => word.left + Math.round(widthOf(word) * i / count);
  return Array.from(
    { length: count },
    (_, i) => ({ left: cut(i), top: word.top, right: cut(i + 1), bottom: word.bottom }),
  );
}

/** Returns the height below which a share of the text lies, or undefined if there are no words. */
export function textHeight({ details }: Elements, share: number): number | undefined {
  const boxes = details.filter(({ box, weight }) => weight > 0 && heightOf(box) > 6).map(({ box }) => box).sort((
    a,
    b,
  ) => heightOf(a) - heightOf(b));
  const length = (box: Rect) => widthOf(box) / heightOf(box);
  let remaining = share * boxes.reduce((sum, box) => sum + length(box), 0);
  const box = boxes.find((box) => (remaining -= length(box)) <= 0);
  return box && heightOf(box);
}
