import { boundsOf, clamp, type Point, type Rect, type Size } from "../../../image/raster.ts";
import type { Canvas } from "../paint/canvas.ts";
import { grow, moved, rectAt } from "../paint/rect.ts";
import { type Block, stack } from "./block.ts";
import { drawPill, type Label, placeLabels } from "./labels.ts";
import { caption } from "./prose.ts";
import { COLOUR, COLUMN } from "./theme.ts";

/** A part of the scaled image, and how far it moves to its place in the column. */
interface Strip {
  part: Rect;
  shift: Point;
}

const MAX_HEIGHT = 640;
const MIN_HEIGHT = 60;
const MAX_STRIPS = 8;
const STRIP_GAP = 8;

/**
 * How an image fits into a column. One that is very wide or very tall is cut into strips, which are laid out like
 * lines of text or columns of a newspaper, so that it stays large enough to read.
 */
export class Viewport {
  /** Of the scaled image, before it is cut. */
  readonly size: Size;
  readonly height: number;
  readonly #source: Size;
  readonly #strips: Strip[];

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

  /** The middle of the image. */
  get centre(): Point {
    return [this.#source.width / 2, this.#source.height / 2];
  }

  /** Where a point of the image lies once it is scaled. */
  point([x, y]: Point): Point {
    return [x * this.size.width / this.#source.width, y * this.size.height / this.#source.height];
  }

  rect(rect: Rect): Rect {
    const [[left, top], [right, bottom]] = [this.point([rect.left, rect.top]), this.point([rect.right, rect.bottom])];
    return { left, top, right, bottom };
  }

  /** Shows a canvas of {@link size}, with labels on points of the image. */
  show(scaled: Canvas, labels: Label[] = []): Block {
    const onStage = labels.map((label) => ({ ...label, on: this.#onStage(label.on) }));
    const stage: Block = {
      height: this.height,
      draw: (canvas, left, top) => {
        canvas.fill(rectAt(left, top, COLUMN, this.height), COLOUR.well);
        for (const { part, shift: [dx, dy] } of this.#strips) {
          const place = moved(part, [left + dx, top + dy]);
          canvas.outline(grow(place, 1), COLOUR.line);
          canvas.paste(scaled, part, [place.left, place.top]);
        }
        for (const { text, colour, pill } of placeLabels(onStage, { width: COLUMN, height: this.height })) {
          drawPill(canvas, text, moved(pill, [left, top]), colour);
        }
      },
    };
    const { length } = this.#strips;
    return length > 1 ? stack([stage, caption(`One long image, cut into ${length} strips to fit.`)], 4) : stage;
  }

  /** Where points of the image lie in the column, all by the strip that holds their centre. */
  #onStage(points: Point[]): Point[] {
    const { left, top, right, bottom } = this.rect(boundsOf(points));
    const holds = ({ part }: Strip) => part.left <= (left + right) / 2 && part.top <= (top + bottom) / 2;
    const [dx, dy] = (this.#strips.findLast(holds) ?? this.#strips[0]).shift;
    return points.map((point) => this.point(point)).map(([x, y]) => [x + dx, y + dy]);
  }
}
