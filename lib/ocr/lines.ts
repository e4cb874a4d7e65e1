import { boundsOf, cornersOf, type Point, type Rect } from "../image/raster.ts";

/** The regions to read, including a margin. They may extend beyond the image. */
export interface Lines {
  level: Rect[];
  tilted: Point[][];
}

const MIN_EXTENT = 20;

const heightOf = ({ top, bottom }: Rect) => bottom - top;
const centreOf = ({ top, bottom }: Rect) => (top + bottom) / 2;
const meanOf = (boxes: Rect[], measure: (box: Rect) => number) =>
  boxes.reduce((sum, box) => sum + measure(box), 0) / boxes.length;

/** Joins neighbouring horizontal boxes into lines, as EasyOCR does. Tilted boxes are never joined. */
export function formLines(boxes: Point[][]): Lines {
  const byCentre = boxes.filter(isLevel).map(boundsOf).sort((a, b) => centreOf(a) - centreOf(b));
  const level = splitWhere(byCentre, startsRow)
    .flatMap((row) => splitWhere(row.sort((a, b) => a.left - b.left), startsGroup))
    .map((group) => growRect(boundsOf(group.flatMap(cornersOf))));
  const tilted = boxes.filter((box) => !isLevel(box)).map(growQuad);
  return { level: level.filter(isLarge), tilted: tilted.filter((quad) => isLarge(boundsOf(quad))) };
}

function isLevel([a, b, c, d]: Point[]): boolean {
  return Math.abs(slope(a, b)) < 0.1 && Math.abs(slope(d, c)) < 0.1;
}

function slope([fromX, fromY]: Point, [toX, toY]: Point): number {
  return (toY - fromY) / Math.max(10, toX - fromX);
}

function splitWhere(boxes: Rect[], startsPart: (box: Rect, current: Rect[]) => boolean): Rect[][] {
  const parts: Rect[][] = [];
  for (const box of boxes) {
    const current = parts.at(-1);
    if (!current || startsPart(box, current)) parts.push([box]);
    else current.push(box);
  }
  return parts;
}

function startsRow(box: Rect, row: Rect[]): boolean {
  return Math.abs(meanOf(row, centreOf) - centreOf(box)) >= meanOf(row, heightOf) / 2;
}

function startsGroup(box: Rect, group: Rect[]): boolean {
  const height = meanOf(group, heightOf);
  return Math.abs(height - heightOf(box)) >= height / 2 || box.left - group.at(-1)!.right >= heightOf(box) / 2;
}

function growRect({ left, top, right, bottom }: Rect): Rect {
  const margin = Math.trunc(0.1 * Math.min(right - left, bottom - top));
  return { left: left - margin, top: top - margin, right: right + margin, bottom: bottom + margin };
}

function growQuad(quad: Point[]): Point[] {
  const [a, b, c, d] = quad;
  const side = ([x, y]: Point) => Math.sqrt((x - a[0]) ** 2 + (y - a[1]) ** 2);
  const margin = Math.trunc(1.44 * 0.1 * Math.min(side(b), side(d)));
  // An EasyOCR quirk: the first diagonal runs leftwards, so its slope is always computed over 10 pixels.
  const angles = [slope(c, a), slope(d, b)].map((rise) => Math.abs(Math.atan(rise)));
  const outwards = cornersOf({ left: -1, top: -1, right: 1, bottom: 1 });
  return quad.map(([x, y], i) => [
    x + outwards[i][0] * Math.cos(angles[i % 2]) * margin,
    y + outwards[i][1] * Math.sin(angles[i % 2]) * margin,
  ]);
}

function isLarge(bounds: Rect): boolean {
  return Math.max(bounds.right - bounds.left, heightOf(bounds)) > MIN_EXTENT;
}
