import { clamp, type Point, type Rect, type Size } from "../../../image/raster.ts";

export function rectAt(left: number, top: number, width: number, height: number): Rect {
  return { left, top, right: left + width, bottom: top + height };
}

export function grow({ left, top, right, bottom }: Rect, by: number): Rect {
  return { left: left - by, top: top - by, right: right + by, bottom: bottom + by };
}

export function moved({ left, top, right, bottom }: Rect, [dx, dy]: Point): Rect {
  return { left: left + dx, top: top + dy, right: right + dx, bottom: bottom + dy };
}

/** With each side on the nearest border between pixels. */
export function snap({ left, top, right, bottom }: Rect): Rect {
  return { left: Math.round(left), top: Math.round(top), right: Math.round(right), bottom: Math.round(bottom) };
}

/** The part that lies within an image of some size. */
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
