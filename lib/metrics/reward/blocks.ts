// Blocks are the things that a person sees by their colour and size: banners, cards, buttons, bars, photos and rules.
import { clamp, type Point, type Raster, type Rect } from "../../image/raster.ts";
import { areaOf, centreX, centreY, clipTo, heightOf, widthOf } from "./boxes.ts";
import {
  type Colour,
  contrastBetween,
  meanColour,
  pixelAt,
  pixelsAround,
  sampleGrid,
  typicalColour,
} from "./colour.ts";
import { type Edges, FAINTEST } from "./edges.ts";
import type { Element } from "./match.ts";
import { type Blob, findBlobs, forEachPixel, forEachRun, selectRuns } from "./runs.ts";

export interface Block extends Element {
  colour: Colour;
  /** The typical colour outside it. */
  surround: Colour;
  /** How much it stands out from its surroundings, in grey levels. */
  contrast: number;
  /** Its left and right ends in each of a few rows, as shares of its width. */
  outline: number[];
  /** The share of its box that lies within that outline. */
  solidity: number;
  /** Whether it is an area that runs into the image's edge. */
  isCut: boolean;
  /** Some places that have its colour. */
  points: Point[];
}

/** A connected set of pixels without edges. Most are the insides of letters, so they are described only on demand. */
export interface Area {
  box: Blob;
  block: () => Block;
}

const OUTLINE_ROWS = 8;
const RECTANGLE = Array.from({ length: 2 * OUTLINE_ROWS }, (_, i) => i % 2);
const POINTS = 12;
const MIN_RULE_LENGTH = 24;
const MAX_RULE_THICKNESS = 5;
/** A crossing line leaves a gap of up to this many pixels in a rule. */
const MAX_RULE_GAP = 4;

/** Describes an area without edges. Whatever lies on it, such as a label, does not count. */
export function describeArea({ image, margin }: Edges, area: Blob): Block {
  const width = widthOf(area), height = heightOf(area);
  const lefts = new Int32Array(height).fill(area.right), rights = new Int32Array(height);
  const points: Point[] = [];
  let passed = 0;
  forEachRun(area, (y, left, right) => {
    lefts[y - area.top] = Math.min(lefts[y - area.top], left);
    rights[y - area.top] = right;
    passed += right - left;
    // The golden ratio spreads the points across the rows.
    while (points.length + 0.5 < POINTS * passed / area.area) {
      points.push([Math.floor(left + (right - left) * ((points.length + 1) * 0.618 % 1)), y]);
    }
  });
  const outline = [];
  let solidity = 0;
  for (let i = 0; i < OUTLINE_ROWS; i++) {
    const row = Math.floor((i + 0.5) * height / OUTLINE_ROWS);
    outline.push((lefts[row] - area.left) / width, (rights[row] - area.left) / width);
    solidity += (rights[row] - lefts[row]) / width / OUTLINE_ROWS;
  }
  // The last row and column of an area belong to the squares on its edge.
  const inner = { left: area.left, top: area.top, right: area.right + 1, bottom: area.bottom + 1 };
  const colour = meanColour(points.map(([x, y]) => pixelAt(image, x, y)));
  const box = solidity > 0.7 ? growToEdges(image, inner, colour) : inner;
  const outside = [...pixelsAround(image, box, 2), ...pixelsAround(image, box, 4)];
  // Past a thin border, a cell of a table has its own colour again. Between the cells of a heat map lies a gap.
  const [near, far] = [outside.slice(0, 8), outside.slice(8)].map(typicalColour);
  const surround = contrastBetween(colour, near) > contrastBetween(colour, far) ? near : far;
  const sides = outside.slice(8).map((pixel) => contrastBetween(colour, pixel)).sort((a, b) => b - a);
  const contrast = Math.max(contrastBetween(colour, surround), sides[1] / 2);
  return {
    box,
    weight: Math.sqrt(solidity * areaOf(box)),
    salience: 1,
    colour,
    surround,
    contrast,
    outline,
    solidity,
    isCut: Math.min(area.left, area.top, image.width - area.right, image.height - area.bottom) <= margin + 1,
    points,
  };
}

/** A soft edge takes up to this many pixels from the area on each side of it. */
const MAX_SOFTNESS = 7;

/** Moves each side of a box outwards, to where the colour has gone half of the way to the next area's. */
function growToEdges(image: Raster, box: Rect, colour: Colour): Rect {
  const measure = (x: number, y: number, stepX: number, stepY: number) => {
    const differences: number[] = [];
    for (let i = 1; i <= MAX_SOFTNESS; i++) {
      differences.push(contrastBetween(colour, pixelAt(image, x + i * stepX, y + i * stepY)));
    }
    // A faint border ends the area, even if something stronger lies beyond it.
    const end = differences.findIndex((difference, i) =>
      difference > 2 * FAINTEST && !(differences[i + 1] > difference)
    );
    return end < 0 ? 0 : differences.findIndex((difference) => difference >= differences[end] / 2);
  };
  const x = Math.floor(centreX(box)), y = Math.floor(centreY(box));
  return clipTo(image, {
    left: box.left - measure(box.left, y, -1, 0),
    top: box.top - measure(x, box.top, 0, -1),
    right: box.right + measure(box.right - 1, y, 1, 0),
    bottom: box.bottom + measure(x, box.bottom - 1, 0, 1),
  });
}

/** Describes a photo or a rule, which fills its box. */
export function describeBox({ image }: Edges, box: Rect): Block {
  const colour = meanColour(sampleGrid(image, box, 12));
  const surround = typicalColour(pixelsAround(image, box, 3));
  const points = Array.from({ length: POINTS }, (_, i): Point => [
    Math.floor(box.left + widthOf(box) * ((i + 1) * 0.618 % 1)),
    Math.floor(box.top + heightOf(box) * (i + 0.5) / POINTS),
  ]);
  const contrast = contrastBetween(colour, surround);
  return {
    box,
    weight: Math.sqrt(areaOf(box)),
    salience: 1,
    colour,
    surround,
    contrast,
    outline: RECTANGLE,
    solidity: 1,
    isCut: false,
    points,
  };
}

/** Returns the share that two blocks have in common once they are stretched to one size. */
export function sameOutline({ outline: a }: Block, { outline: b }: Block): number {
  let shared = 0, covered = 0;
  for (let i = 0; i < a.length; i += 2) {
    shared += Math.max(0, Math.min(a[i + 1], b[i + 1]) - Math.max(a[i], b[i]));
    covered += Math.max(a[i + 1], b[i + 1]) - Math.min(a[i], b[i]);
  }
  return shared / covered;
}

/**
 * Erases the long straight edges of a mark, and returns those that are thin lines. The others are the sides of areas.
 */
export function takeRules(edges: Edges, mark: Blob): Block[] {
  const { width, strength, angle } = edges;
  return [true, false].flatMap((isHorizontal) => {
    const straightAngle = isHorizontal ? 128 : 0;
    const runs = selectRuns(mark, width, (pixel) => (angle[pixel] - straightAngle + 8 & 255) <= 16);
    // Vertical lines are handled as horizontal ones, with the axes swapped.
    const turn = ({ left, top, right, bottom }: Rect) =>
      isHorizontal ? { left, top, right, bottom } : { left: top, top: left, right: bottom, bottom: right };
    const pieces = findBlobs(runs, 0).map((blob) => ({ ...turn(blob), blobs: [blob] }))
      .filter((piece) => widthOf(piece) >= 6 && heightOf(piece) <= MAX_RULE_THICKNESS);
    return joinInLine(pieces).filter((line) => widthOf(line) >= MIN_RULE_LENGTH).flatMap((line) => {
      for (const blob of line.blobs) forEachPixel(blob, width, (pixel) => strength[pixel] = 0);
      if (heightOf(line) < 2) return [];
      const box = turn({ ...line, top: line.top + 1 });
      const rule = describeBox(edges, box);
      const reach = heightOf(line) / 2 + 1;
      const sides = [-reach, reach].map((offset) => {
        return pixelAt(
          edges.image,
          centreX(box) - 0.5 + (isHorizontal ? 0 : offset),
          centreY(box) - 0.5 + (isHorizontal ? offset : 0),
        );
      });
      const contrast = Math.min(...sides.map((side) => contrastBetween(rule.colour, side)));
      // The soft side of an area has a colour between those on its two sides.
      return contrast > FAINTEST && contrast > contrastBetween(sides[0], sides[1]) / 2
        ? [{ ...rule, contrast, salience: 0.4 }]
        : [];
    });
  });
}

/** Joins the pieces of horizontal lines: across the gaps that crossings leave, and the two sides of a line. */
function joinInLine<Line extends Rect & { blobs: Blob[] }>(pieces: Line[]): Line[] {
  const lines: Line[] = [];
  const lastInRow = new Map<number, Line>();
  for (const piece of pieces.sort((a, b) => a.left - b.left || a.top - b.top)) {
    let line: Line | undefined;
    for (let y = piece.bottom - MAX_RULE_THICKNESS; y < piece.top + MAX_RULE_THICKNESS && !line; y++) {
      const last = lastInRow.get(y);
      if (!last || Math.max(last.bottom, piece.bottom) - Math.min(last.top, piece.top) > MAX_RULE_THICKNESS) continue;
      if (piece.left - last.right <= MAX_RULE_GAP) line = last;
    }
    if (line) line.blobs.push(...piece.blobs);
    else lines.push(line = piece);
    line.right = Math.max(line.right, piece.right);
    line.top = Math.min(line.top, piece.top);
    line.bottom = Math.max(line.bottom, piece.bottom);
    lastInRow.set(line.top, line);
  }
  return lines;
}

/** From this contrast on, an element has its full weight. */
const CLEAR_CONTRAST = 60;

export function visibility(contrast: number): number {
  return clamp((contrast - FAINTEST) / (CLEAR_CONTRAST - FAINTEST), 0, 1);
}
