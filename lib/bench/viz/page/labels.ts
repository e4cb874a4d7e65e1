import { boundsOf, clamp, type Point, type Rect, type Size } from "../../../image/raster.ts";
import type { Canvas } from "../paint/canvas.ts";
import type { Colour } from "../paint/colour.ts";
import { overlap, rectAt } from "../paint/rect.ts";
import { COLOUR, FONT } from "./theme.ts";

/** A few words on a rounded patch, a pill, which can be read over anything. */
export interface Label {
  text: string;
  colour: Colour;
  /** One point to cover, or the corners of a box to stand beside. */
  on: Point[];
}

export const PILL_HEIGHT = 18;
const PADDING = 6;
/** More than this cannot be read, and placing them takes quadratic time. */
const MAX_LABELS = 200;

export function pillWidth(text: string): number {
  return FONT.label.width(text) + 2 * PADDING;
}

export function drawPill(canvas: Canvas, text: string, pill: Rect, colour: Colour): void {
  canvas.fillRounded(pill, 5, colour);
  FONT.label.draw(canvas, text, [pill.left + PADDING, Math.round(pill.top) + PILL_HEIGHT / 2], COLOUR.inverse);
}

/** Finds each label a place within `area`. That of a box is left out if every place would hide a box or a label. */
export function placeLabels(labels: Label[], area: Size): (Label & { pill: Rect })[] {
  const taken = labels.map(({ on }) => boundsOf(on));
  const isFree = (place: Rect) => !taken.some((other) => overlap(place, other));
  return labels.slice(0, MAX_LABELS).flatMap((label) => {
    const width = pillWidth(label.text);
    const pillAt = ([x, y]: Point) =>
      rectAt(clamp(x, 0, area.width - width), clamp(y, 0, area.height - PILL_HEIGHT), width, PILL_HEIGHT);
    const [[x, y]] = label.on;
    const pill = label.on.length === 1
      ? pillAt([x - width / 2, y - PILL_HEIGHT / 2])
      : placesBeside(label.on, width).map(pillAt).find(isFree);
    if (!pill) return [];
    taken.push(pill);
    return [{ ...label, pill }];
  });
}

/** Above, below, right and left of a box, each by the corner that reaches furthest that way. */
function placesBeside(corners: Point[], width: number): Point[] {
  const { left, top, right, bottom } = boundsOf(corners);
  const xAt = (edge: number) => boundsOf(corners.filter(([, y]) => y === edge)).left;
  const yAt = (edge: number) => {
    const side = boundsOf(corners.filter(([x]) => x === edge));
    return (side.top + side.bottom - PILL_HEIGHT) / 2;
  };
  return [[xAt(top) - 1, top - PILL_HEIGHT - 1], [xAt(bottom) - 1, bottom + 1], [right + 2, yAt(right)], [
    left - width - 2,
    yAt(left),
  ]];
}
