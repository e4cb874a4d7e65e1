// Divides an image into what a person would point at, and weighs each element by the attention that it draws.
import { lazy } from "../../base/lazy.ts";
import { clamp, type Raster, type Rect, type Size } from "../../image/raster.ts";
import { type Area, type Block, describeArea, describeBox, visibility } from "./blocks.ts";
import { areaOf, boundsOf, BoxIndex, heightOf, sharedArea, shifted, thicknessOf, widthOf } from "./boxes.ts";
import { contrastBetween, meanColour, sampleGrid } from "./colour.ts";
import { type Edges, FAINTEST, findEdges, type Ink, measureInk } from "./edges.ts";
import { type Drawing, sortMarks } from "./marks.ts";
import { type Element, ramp, weigh } from "./match.ts";
import { findBlobs } from "./runs.ts";
import { describeShape, type Shape } from "./shape.ts";

/** A word, an icon, a curve or the inside of a photo: something whose exact shape matters. */
export interface Detail extends Element {
  ink: Ink;
  /** Its shapes so far, on grids of different widths. */
  shapes: Shape[];
}

/** An element of weight 0 is not looked for, but may be the counterpart of one in the other image. */
export interface Elements {
  edges: Edges;
  details: Detail[];
  blocks: Block[];
}

/** A crop or a shift leaves slivers along the border, which nobody minds. */
const MAX_MARGIN = 4;
/** Blocks are weighed as if every image had this much more text than it has. */
const TEXT_ALLOWANCE = 150;
const MIN_PHOTO_SIDE = 32;
/** Code can seldom draw what a photo shows, so that counts for less than the photo's place and colour. */
const PHOTO_DETAIL = 0.3;
/** Only the heaviest elements are kept, which bounds the time that noise can take. */
const MAX_DETAILS = 6000;
const MAX_BLOCKS = 2500;

/** @param frame the ground truth's size, which decides what counts as large */
export function findElements(image: Raster, frame: Size): Elements {
  const frameSide = Math.min(frame.width, frame.height);
  const { edges, edgeRuns, flatRuns } = findEdges(image, clamp(frameSide >> 4, 1, MAX_MARGIN));
  const isContent = (box: Rect) => !isRoundedCorner(edges, box, frameSide);
  const flatBlobs = findBlobs(flatRuns, 0).filter((blob) => heightOf(blob) >= 3 && blob.area >= 12 && isContent(blob));
  const toArea = (box: Area["box"]) => ({ box, weight: box.area, block: lazy(() => describeArea(edges, box)) });
  const areas = heaviest(flatBlobs.map(toArea), 4 * MAX_BLOCKS);
  const areaIndex = new BoxIndex(areas);
  const edgeBlobs = findBlobs(edgeRuns, 1).filter(isContent);
  const { words, rules, drawings } = sortMarks(edges, edgeBlobs, areaIndex, clamp(0.35 * frameSide, 48, 96));

  const softPhotos = areas.map(({ box }) => box).filter((area) => isSoftPhoto(image, area));
  const photos = outermost([...softPhotos, ...drawings.filter((drawing) => isBusyPhoto(drawing, areaIndex))]);
  const isInPhoto = (box: Rect) => photos.some((photo) => liesWithin(box, photo, 0.6));
  const details = words.map((word) => describeWord(edges, word, word.solid >= 0, isInPhoto(word)));
  // The strokes and the holes of large letters are areas too.
  const wordIndex = new BoxIndex(details.filter(({ weight }) => weight > 0));
  const isInWord = (box: Rect) => wordIndex.around(box).some((word) => liesWithin(box, word.box, 0.6));
  const fills = areas.flatMap(({ box, block }) => {
    if (!isInWord(box) && !isInPhoto(box)) return block();
    return thicknessOf(box) >= 12 ? { ...block(), weight: 0 } : [];
  });
  clearBackgroundWeights(edges, fills);

  const blocks = [...fills, ...rules.filter(({ box }) => !isInPhoto(box))];
  for (const drawing of drawings) if (!isInPhoto(drawing)) details.push(describeDetail(edges, drawing));
  for (const photo of photos) {
    const detail = describeDetail(edges, photo);
    details.push({ ...detail, weight: PHOTO_DETAIL * detail.weight, salience: PHOTO_DETAIL });
    blocks.push({ ...describeBox(edges, detail.box), contrast: 255 });
  }
  return balance({ edges, details: heaviest(details, MAX_DETAILS), blocks });
}

export function describeDetail(edges: Edges, box: Rect): Detail {
  const ink = measureInk(edges, box);
  // A line chart has a large box and little in it.
  const area = Math.min(areaOf(box), 6 * ink.amount / (ink.contrast || 1));
  const weight = Math.sqrt(area * visibility(ink.contrast)) * ramp(ink.contrast, 0, 35);
  return { box: boundsOf(box), ink, weight, salience: 1, shapes: [] };
}

export function shapeOf(edges: Edges, detail: Detail, columns: number): Shape {
  let shape = detail.shapes.find((known) => known.columns === columns);
  if (!shape) detail.shapes.push(shape = describeShape(edges, detail.box, detail.ink, columns));
  return shape;
}

/** @param isSolid whether the word is only dots or bars, which count as blocks */
function describeWord(edges: Edges, box: Rect, isSolid: boolean, isInPhoto: boolean): Detail {
  const detail = describeDetail(edges, box);
  const isCaption = detail.ink.contrast > 100 && heightOf(box) > 8;
  // Large text draws the eye more than its area says.
  detail.weight *= isSolid || isInPhoto && !isCaption ? 0 : Math.sqrt(clamp(heightOf(box), 6, 48) / 12);
  const isCutOff = Math.min(edges.height - box.bottom, edges.width - box.right) <= edges.margin + 1;
  if (isCutOff || isInPhoto) detail.salience = PHOTO_DETAIL;
  return detail;
}

/** Weighs the elements against one another. */
function balance({ edges, details, blocks: allBlocks }: Elements): Elements {
  for (const block of allBlocks) block.weight *= Math.sqrt(visibility(block.contrast));
  const blocks = heaviest(allBlocks, MAX_BLOCKS);
  discountCrowds(details);
  discountCrowds(blocks);
  // However large the blocks are, together they never count for much more than the text.
  const text = weigh(details) + TEXT_ALLOWANCE;
  const share = text / (text + 0.7 * weigh(blocks));
  for (const block of blocks) {
    block.weight *= share;
    block.salience /= share;
  }
  return { edges, details, blocks };
}

function heaviest<Item extends { weight: number }>(items: Item[], count: number): Item[] {
  return items.length > count ? items.sort((a, b) => b.weight - a.weight).slice(0, count) : items;
}

/** A word of a paragraph or a cell of a heat map draws less attention than one that stands alone. */
function discountCrowds(items: Element[]): void {
  const index = new BoxIndex(items.filter(({ weight }) => weight > 0));
  for (const item of items) {
    const thickness = thicknessOf(item.box);
    const crowd = index.around(item.box, Math.min(2 * thickness, 32)).filter(({ box }) => {
      return thicknessOf(box) < 2 * thickness && thickness < 2 * thicknessOf(box);
    });
    item.weight /= Math.sqrt(crowd.length || 1);
    item.salience *= Math.min(1, 4 / crowd.length);
  }
}

/** Whether a box is what a widget's rounded corner leaves of the page behind it. */
function isRoundedCorner({ width, height, margin }: Edges, box: Rect, frameSide: number): boolean {
  const touchesX = box.left <= margin || box.right >= width - margin - 1;
  const touchesY = box.top <= margin || box.bottom >= height - margin - 1;
  const side = Math.max(widthOf(box), heightOf(box));
  return touchesX && touchesY && side < Math.min(0.2 * frameSide, 2 * thicknessOf(box));
}

/** Whether an area's colour wanders gently almost everywhere. A gradient changes evenly, and text sharply. */
function isSoftPhoto(image: Raster, area: Rect): boolean {
  if (thicknessOf(area) < MIN_PHOTO_SIDE) return false;
  const step = 7;
  const inner = { left: area.left + step, top: area.top + step, right: area.right - step, bottom: area.bottom - step };
  const [before, middle, after] = [-step, 0, step].map((by) => sampleGrid(image, shifted(inner, by, by), 8));
  const bends = middle.map((colour, i) => contrastBetween(colour, meanColour([before[i], after[i]])));
  return bends.filter((bend) => bend > FAINTEST && bend < 50).length > 0.45 * bends.length;
}

/** Whether a drawing is full of edges, and is not a grid of cells. */
function isBusyPhoto(drawing: Drawing, areas: BoxIndex<Area>): boolean {
  if (thicknessOf(drawing) < MIN_PHOTO_SIDE || drawing.area < 0.15 * areaOf(drawing)) return false;
  const isCell = ({ box }: Area) => box.area > 0.9 * areaOf(box) && sharedArea(box, drawing) === areaOf(box);
  return areas.around(drawing).filter(isCell).reduce((sum, { box }) => sum + box.area, 0) < 0.2 * areaOf(drawing);
}

const liesWithin = (inner: Rect, outer: Rect, share: number) => sharedArea(inner, outer) > share * areaOf(inner);

function outermost(boxes: Rect[]): Rect[] {
  return boxes.filter((box) => !boxes.some((other) => areaOf(other) > areaOf(box) && liesWithin(box, other, 0.8)));
}

/** Gives no weight to the page itself. */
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

/** Returns the height below which a share of the text lies, or undefined if there are no words. */
export function textHeight({ details }: Elements, share: number): number | undefined {
  const boxes = details.filter(({ box, weight }) => weight > 0 && heightOf(box) > 6).map(({ box }) => box);
  boxes.sort((a, b) => heightOf(a) - heightOf(b));
  const length = (box: Rect) => widthOf(box) / heightOf(box);
  let remaining = share * boxes.reduce((sum, box) => sum + length(box), 0);
  const box = boxes.find((box) => (remaining -= length(box)) <= 0);
  return box && heightOf(box);
}
