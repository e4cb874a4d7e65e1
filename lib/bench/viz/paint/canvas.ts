import { clamp, type Point, type Raster, type Rect, type Size } from "../../../image/raster.ts";
import { type Colour, mix } from "./colour.ts";
import { type Coverage, coverageOf, type Shape, strokeOf } from "./coverage.ts";
import { clip, rectAt, snap } from "./rect.ts";

const DASH = 6;
const DASH_PERIOD = 10;

/** Opaque pixels to draw on. Rectangles snap to whole pixels, and whatever falls outside is dropped. */
export class Canvas implements Raster<Int32Array> {
  readonly width: number;
  readonly height: number;
  /** A {@link Colour} for each pixel. */
  readonly data: Int32Array;

  constructor({ width, height }: Size, data: Int32Array = new Int32Array(width * height)) {
    this.width = width;
    this.height = height;
    this.data = data;
  }

  get bounds(): Rect {
    return rectAt(0, 0, this.width, this.height);
  }

  /** A copy, with each pixel's colour changed. */
  map(change: (colour: Colour, index: number) => Colour): Canvas {
    const data = new Int32Array(this.data.length);
    for (let i = 0; i < data.length; i++) data[i] = change(this.data[i], i);
    return new Canvas(this, data);
  }

  copy(): Canvas {
    return new Canvas(this, this.data.slice());
  }

  fill(rect: Rect, colour: Colour, opacity = 1): void {
    const { data, width } = this;
    const { left, top, right, bottom } = this.#inside(rect);
    for (let row = top * width; row < bottom * width; row += width) {
      if (opacity === 1) data.fill(colour, row + left, row + right);
      else for (let at = row + left; at < row + right; at++) data[at] = mix(data[at], colour, opacity);
    }
  }

  fillRounded(rect: Rect, radius: number, colour: Colour): void {
    const { left, top, right, bottom } = snap(rect);
    const r = Math.floor(Math.min(radius, (right - left) / 2, (bottom - top) / 2));
    this.fill({ left, top: top + r, right, bottom: bottom - r }, colour);
    for (let j = 0; j < r; j++) {
      for (const y of [top + j, bottom - 1 - j]) {
        this.fill({ left: left + r, top: y, right: right - r, bottom: y + 1 }, colour);
        for (let i = 0; i < r; i++) {
          const covered = clamp(r + 0.5 - Math.hypot(r - i - 0.5, r - j - 0.5), 0, 1);
          for (const x of [left + i, right - 1 - i]) this.fill(rectAt(x, y, 1, 1), colour, covered);
        }
      }
    }
  }

  /** Draws a rectangle's border, inside it. */
  outline(rect: Rect, colour: Colour, { thickness = 1, dashed = false } = {}): void {
    const { left, top, right, bottom } = snap(rect);
    const [dash, period] = dashed ? [DASH, DASH_PERIOD] : [Infinity, Infinity];
    for (let x = left; x < right; x += period) {
      for (const y of [top, bottom - thickness]) this.fill(rectAt(x, y, Math.min(dash, right - x), thickness), colour);
    }
    for (let y = top; y < bottom; y += period) {
      for (const x of [left, right - thickness]) this.fill(rectAt(x, y, thickness, Math.min(dash, bottom - y)), colour);
    }
  }

  fillShape(shape: Shape, colour: Colour, opacity = 1): void {
    this.stamp(coverageOf(shape), [0, 0], colour, opacity);
  }

  stroke(points: readonly Point[], colour: Colour, thickness: number): void {
    this.fillShape(strokeOf(points, thickness), colour);
  }

  /** Paints through a coverage, moved by whole pixels. */
  stamp(coverage: Coverage, [dx, dy]: Point, colour: Colour, opacity = 1): void {
    const { data, width } = this;
    const whole = rectAt(coverage.left + dx, coverage.top + dy, coverage.width, coverage.height);
    const { left, top, right, bottom } = this.#inside(whole);
    for (let y = top; y < bottom; y++) {
      const row = (y - whole.top) * coverage.width - whole.left;
      for (let x = left; x < right; x++) {
        const covered = coverage.data[row + x];
        if (covered > 0) data[y * width + x] = mix(data[y * width + x], colour, opacity * covered / 255);
      }
    }
  }

  /** Copies a part of another canvas, so that its top left corner lands on a whole pixel. */
  paste(source: Canvas, part: Rect, [x, y]: Point): void {
    const { left, top, right, bottom } = this.#inside(rectAt(x, y, part.right - part.left, part.bottom - part.top));
    for (let row = top; row < bottom && left < right; row++) {
      const from = (row - y + part.top) * source.width + left - x + part.left;
      this.data.set(source.data.subarray(from, from + right - left), row * this.width + left);
    }
  }

  #inside(rect: Rect): Rect {
    return clip(snap(rect), this);
  }
}
