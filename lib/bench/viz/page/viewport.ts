import { clamp, type Point, type Rect, type Size } from "../../../image/raster.ts";
import { type Canvas, grow, rectAt } from "../paint/canvas.ts";
import type { Colour } from "../paint/colour.ts";
import type { Block } from "./block.ts";
import { drawPill, pillAround } from "./prose.ts";
import { COLOUR, COLUMN } from "./theme.ts";

/** Text to write over an image. Positions are in the image's own pixels. */
export type Label =
  & { text: string; colour: Colour }
  & (
    /** Centred on a point. */
    | { at: Point }
    /** Next to a box, and left out if there is no place for it that hides no other box or label. */
    | { beside: Rect }
  );

const MAX_HEIGHT = 640;
const MIN_HEIGHT = 60;
const MAX_STRIPS = 8;
const STRIP_GAP = 8;
/** More labels than this cannot be read, and placing them takes quadratic time. */
const MAX_LABELS = 200;

/**
 * How an image fits into a column. One that is very wide or very tall is cut into strips, which are laid out like
 * lines of text or columns of a newspaper, so that it stays large enough to read.
 */
export class Viewport {
  /** Of the scaled image, before it is cut. */
  readonly size: Size;
  readonly height: number;
  readonly #source: Size;
  /** Each strip's part of the scaled image, and how far it moves to its place in the column. */
  readonly #strips: { part: Rect; shift: Point }[];

  constructor(source: Size) {
    const aspect = source.width / source.height;
    const [rows, columns] = [aspect / 2, 1 / aspect / 1.6].map((n) => clamp(Math.round(Math.sqrt(n)), 1, MAX_STRIPS));
    const room = (length: number, strips: number) => Math.floor((length + STRIP_GAP) / strips) - STRIP_GAP;
    const scale = Math.min(
      room(COLUMN, columns) * rows / source.width,
      room(MAX_HEIGHT, rows) * columns / source.height,
    );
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

  get strips(): number {
    return this.#strips.length;
  }

  /** Where a point of the image lies once it is scaled. */
  point([x, y]: Point): Point {
    return [x * this.size.width / this.#source.width, y * this.size.height / this.#source.height];
  }

  rect(rect: Rect): Rect {
    const [[left, top], [right, bottom]] = [this.point([rect.left, rect.top]), this.point([rect.right, rect.bottom])];
    return { left, top, right, bottom };
  }

  /** Shows a canvas of {@link size}. */
  show(scaled: Canvas, labels: Label[] = []): Block {
    return {
      height: this.height,
      draw: (canvas, left, top) => {
        canvas.fill(rectAt(left, top, COLUMN, this.height), COLOUR.well);
        for (const { part, shift: [dx, dy] } of this.#strips) {
          const place = moved(part, [left + dx, top + dy]);
          canvas.outline(grow(place, 1), COLOUR.line);
          canvas.paste(scaled, part, [place.left, place.top]);
        }
        for (const { text, colour, pill } of this.#place(labels)) {
          drawPill(canvas, text, moved(pill, [left, top]), colour);
        }
      },
    };
  }

  #place(labels: Label[]) {
    const anchors = labels.map((label) => this.#inColumn("at" in label ? rectAt(...label.at, 0, 0) : label.beside));
    const taken = [...anchors];
    return labels.slice(0, MAX_LABELS).flatMap((label, i) => {
      const pill = pillAround(label.text, [anchors[i].left, anchors[i].top]);
      const place = "at" in label
        ? this.#keptInside(pill)
        : placesBeside(anchors[i], pill).map((place) => this.#keptInside(place))
          .find((place) => !taken.some((other) => overlap(place, other)));
      if (!place) return [];
      taken.push(place);
      return [{ ...label, pill: place }];
    });
  }

  /** Where a box of the image lies in the column, by the strip that holds its centre. */
  #inColumn(box: Rect): Rect {
    const scaled = this.rect(box);
    const [x, y] = [(scaled.left + scaled.right) / 2, (scaled.top + scaled.bottom) / 2];
    const strip = this.#strips.findLast(({ part }) => part.left <= x && part.top <= y) ?? this.#strips[0];
    return moved(scaled, strip.shift);
  }

  #keptInside(rect: Rect): Rect {
    const [width, height] = [rect.right - rect.left, rect.bottom - rect.top];
    return rectAt(clamp(rect.left, 0, COLUMN - width), clamp(rect.top, 0, this.height - height), width, height);
  }
}

/** Above, below, right and left. */
function placesBeside(box: Rect, pill: Rect): Rect[] {
  const [width, height] = [pill.right - pill.left, pill.bottom - pill.top];
  const level = (box.top + box.bottom - height) / 2;
  const corners = [[box.left, box.top - height - 1], [box.left, box.bottom + 1], [box.right + 2, level]];
  return [...corners, [box.left - width - 2, level]].map(([x, y]) => rectAt(x, y, width, height));
}

function moved({ left, top, right, bottom }: Rect, [dx, dy]: Point): Rect {
  return { left: left + dx, top: top + dy, right: right + dx, bottom: bottom + dy };
}

function overlap(a: Rect, b: Rect): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}
