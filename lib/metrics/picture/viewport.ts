import { type Canvas, type Colour, grow, moved, overlap, rectAt } from "../../image/paint/canvas.ts";
import { boundsOf, clamp, type Point, type Rect, type Size } from "../../image/raster.ts";
import { caption } from "./prose.ts";
import { type Block, COLOUR, COLUMN, FONT, stack } from "./theme.ts";

/** A part of the scaled image, and the offset that moves it to its place in the column. */
interface Strip {
  part: Rect;
  shift: Point;
}

const MAX_HEIGHT = 640;
const MIN_HEIGHT = 60;
const MAX_STRIPS = 8;
const STRIP_GAP = 8;

/**
 * Fits an image into a column. A very wide or very tall image is cut into strips, which are stacked or placed side by
 * side, so that it stays large enough to read.
 */
export class Viewport {
  /** The size of the scaled image, before it is cut into strips. */
  readonly size: Size;
  readonly height: number;
  readonly #source: Size;
  readonly #strips: Strip[];

  constructor(source: Size) {
    const aspect = source.width / source.height;
    const [rows, columns] = [aspect / 2, 1 / aspect / 1.6].map((n) => clamp(Math.round(Math.sqrt(n)), 1, MAX_STRIPS));
    const room = (length: number, strips: number) => Math.floor((length + STRIP_GAP) / strips) - STRIP_GAP;
    const scaleToFitWidth = room(COLUMN, columns) * rows / source.width;
    const scale = Math.min(scaleToFitWidth, room(MAX_HEIGHT, rows) * columns / source.height);
    const [width, height] = [source.width, source.height].map((side) => Math.max(1, Math.round(side * scale)));
    const strip = { width: Math.ceil(width / rows), height: Math.ceil(height / columns) };
    const laidOut = (length: number, strips: number) => (length + STRIP_GAP) * strips - STRIP_GAP;
    this.#source = source;
    this.size = { width, height };
    this.height = Math.max(MIN_HEIGHT, laidOut(strip.height, rows));
    const left = (COLUMN - laidOut(strip.width, columns)) >> 1, top = (this.height - laidOut(strip.height, rows)) >> 1;
    this.#strips = Array.from({ length: rows * columns }, (_, i) => {
      const [row, column] = rows > 1 ? [i, 0] : [0, i];
      const [x, y] = [row * strip.width, column * strip.height];
      return {
        part: rectAt(x, y, Math.min(strip.width, width - x), Math.min(strip.height, height - y)),
        shift: [left + column * (strip.width + STRIP_GAP) - x, top + row * (strip.height + STRIP_GAP) - y],
      };
    });
  }

  /** The centre of the image, in source pixels. */
  get centre(): Point {
    return [this.#source.width / 2, this.#source.height / 2];
  }

  /** Converts a point from source pixels to scaled pixels. */
  point([x, y]: Point): Point {
    return [x * this.size.width / this.#source.width, y * this.size.height / this.#source.height];
  }

  rect(rect: Rect): Rect {
    const [[left, top], [right, bottom]] = [this.point([rect.left, rect.top]), this.point([rect.right, rect.bottom])];
    return { left, top, right, bottom };
  }

  /** Returns a block that shows a canvas of {@link size}, with labels positioned in source pixels. */
  show(scaled: Canvas, labels: Label[] = []): Block {
    const columnLabels = labels.map((label) => ({ ...label, on: this.#toColumn(label.on) }));
    const view: Block = {
      height: this.height,
      draw: (canvas, left, top) => {
        canvas.fill(rectAt(left, top, COLUMN, this.height), COLOUR.well);
        for (const { part, shift: [dx, dy] } of this.#strips) {
          const place = moved(part, [left + dx, top + dy]);
          canvas.outline(grow(place, 1), COLOUR.line);
          canvas.paste(scaled, part, [place.left, place.top]);
        }
        for (const { text, colour, pill } of placeLabels(columnLabels, { width: COLUMN, height: this.height })) {
          drawPill(canvas, text, moved(pill, [left, top]), colour);
        }
      },
    };
    const { length } = this.#strips;
    return length > 1 ? stack([view, caption(`One long image, cut into ${length} strips to fit.`)], 4) : view;
  }

  /** Converts source points to column coordinates. All of them move with the strip that contains their centre. */
  #toColumn(points: Point[]): Point[] {
    const { left, top, right, bottom } = this.rect(boundsOf(points));
    const holds = ({ part }: Strip) => part.left <= (left + right) / 2 && part.top <= (top + bottom) / 2;
    const [dx, dy] = (this.#strips.findLast(holds) ?? this.#strips[0]).shift;
    return points.map((point) => this.point(point)).map(([x, y]) => [x + dx, y + dy]);
  }
}

/** A short text on a rounded background (a pill), which is readable over any image. */
export interface Label {
  text: string;
  colour: Colour;
  /** Either one point to centre the label on, or the corners of a box to put it next to. */
  on: Point[];
}

export const PILL_HEIGHT = 18;
const PADDING = 6;
/** More labels would be unreadable, and placing them takes quadratic time. */
const MAX_LABELS = 200;

export function pillWidth(text: string): number {
  return FONT.label.width(text) + 2 * PADDING;
}

export function drawPill(canvas: Canvas, text: string, pill: Rect, colour: Colour): void {
  canvas.fillRounded(pill, 5, colour);
  FONT.label.draw(canvas, text, [pill.left + PADDING, Math.round(pill.top) + PILL_HEIGHT / 2], COLOUR.inverse);
}

/** Positions the labels within `area`. A box's label is dropped if every position would cover a box or a label. */
function placeLabels(labels: Label[], area: Size): (Label & { pill: Rect })[] {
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

/** Returns label positions above, below, right and left of a box, each at the outermost corner on that side. */
function placesBeside(corners: Point[], width: number): Point[] {
  const { left, top, right, bottom } = boundsOf(corners);
  const xAt = (edge: number) => boundsOf(corners.filter(([, y]) => y === edge)).left;
  const yAt = (edge: number) => {
    const side = boundsOf(corners.filter(([x]) => x === edge));
    return (side.top + side.bottom - PILL_HEIGHT) / 2;
  };
  const above: Point = [xAt(top) - 1, top - PILL_HEIGHT - 1];
  const below: Point = [xAt(bottom) - 1, bottom + 1];
  return [above, below, [right + 2, yAt(right)], [left - width - 2, yAt(left)]];
}
