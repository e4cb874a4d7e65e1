import { clamp, type Point, type Raster, type Rect, type Size } from "../raster.ts";
import { type Coverage, rasteriseShape, type Shape, strokeShape } from "./coverage.ts";

const DASH = 6;
const DASH_PERIOD = 10;

/** An opaque image to draw on. Rectangles snap to whole pixels, and anything outside the canvas is clipped. */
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

  /** Returns a copy with `change` applied to each pixel. */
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
    const { left, top, right, bottom } = this.#snapAndClip(rect);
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

  /** Draws a border just inside a rectangle. */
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
    this.stamp(rasteriseShape(shape), [0, 0], colour, opacity);
  }

  stroke(points: readonly Point[], colour: Colour, thickness: number): void {
    this.fillShape(strokeShape(points, thickness), colour);
  }

  /** Paints a colour through a coverage mask that is offset by whole pixels. */
  stamp(coverage: Coverage, [dx, dy]: Point, colour: Colour, opacity = 1): void {
    const { data, width } = this;
    const placed = rectAt(coverage.left + dx, coverage.top + dy, coverage.width, coverage.height);
    const { left, top, right, bottom } = this.#snapAndClip(placed);
    for (let y = top; y < bottom; y++) {
      const row = (y - placed.top) * coverage.width - placed.left;
      for (let x = left; x < right; x++) {
        const covered = coverage.data[row + x];
        if (covered > 0) data[y * width + x] = mix(data[y * width + x], colour, opacity * covered / 255);
      }
    }
  }

  /** Copies a part of another canvas, with its top left corner at the integer position `[x, y]`. */
  paste(source: Canvas, part: Rect, [x, y]: Point): void {
    const { left, top, right, bottom } = this.#snapAndClip(
      rectAt(x, y, part.right - part.left, part.bottom - part.top),
    );
    for (let row = top; row < bottom && left < right; row++) {
      const from = (row - y + part.top) * source.width + left - x + part.left;
      this.data.set(source.data.subarray(from, from + right - left), row * this.width + left);
    }
  }

  #snapAndClip(rect: Rect): Rect {
    return clip(snap(rect), this);
  }
}

export function rectAt(left: number, top: number, width: number, height: number): Rect {
  return { left, top, right: left + width, bottom: top + height };
}

export function grow({ left, top, right, bottom }: Rect, by: number): Rect {
  return { left: left - by, top: top - by, right: right + by, bottom: bottom + by };
}

export function moved({ left, top, right, bottom }: Rect, [dx, dy]: Point): Rect {
  return { left: left + dx, top: top + dy, right: right + dx, bottom: bottom + dy };
}

/** Rounds each side to the nearest pixel boundary. */
function snap({ left, top, right, bottom }: Rect): Rect {
  return { left: Math.round(left), top: Math.round(top), right: Math.round(right), bottom: Math.round(bottom) };
}

/** Returns the part of a rectangle that lies inside an image of the given size. */
export function clip({ left, top, right, bottom }: Rect, { width, height }: Size): Rect {
  return {
    left: clamp(left, 0, width),
    top: clamp(top, 0, height),
    right: clamp(right, 0, width),
    bottom: clamp(bottom, 0, height),
  };
}

export function overlap(a: Rect, b: Rect): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

/** A colour packed as 0xRRGGBB. */
export type Colour = number;

export function rgb(red: number, green: number, blue: number): Colour {
  return red << 16 | green << 8 | blue;
}

/** Returns the grey for a level from 0 (black) to 1 (white). */
export function grey(level: number): Colour {
  return Math.round(clamp(level, 0, 1) * 255) * 0x010101;
}

/** Blends `over` onto `under` with an opacity of `share` (0 to 1). */
export function mix(under: Colour, over: Colour, share: number): Colour {
  const weight = (share * 256 + 0.5) | 0;
  // Red and blue are far enough apart in the integer to be scaled by one multiplication.
  const redBlue = Math.imul(under & 0xff00ff, 256 - weight) + Math.imul(over & 0xff00ff, weight);
  const green = (under & 0xff00) * (256 - weight) + (over & 0xff00) * weight;
  return (redBlue >>> 8 & 0xff00ff) | (green >>> 8 & 0xff00);
}

/** Returns the colour at position `share` (0 to 1) of a gradient with evenly spaced stops. */
export function gradientAt(stops: readonly Colour[], share: number): Colour {
  const position = clamp(share, 0, 1) * (stops.length - 1);
  const before = Math.min(Math.floor(position), stops.length - 2);
  return mix(stops[before], stops[before + 1], position - before);
}
