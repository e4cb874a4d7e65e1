// Arithmetic on rectangles, and an index for finding the ones near a place.
import { clamp, type Rect, type Size } from "../../image/raster.ts";

export const widthOf = (box: Rect) => box.right - box.left;
export const heightOf = (box: Rect) => box.bottom - box.top;
export const areaOf = (box: Rect) => widthOf(box) * heightOf(box);
export const thicknessOf = (box: Rect) => Math.min(widthOf(box), heightOf(box));
export const centreX = (box: Rect) => (box.left + box.right) / 2;
export const centreY = (box: Rect) => (box.top + box.bottom) / 2;

/** The distances between two boxes. They are negative by the length that the boxes share. */
export const gapX = (a: Rect, b: Rect) => Math.max(a.left, b.left) - Math.min(a.right, b.right);
export const gapY = (a: Rect, b: Rect) => Math.max(a.top, b.top) - Math.min(a.bottom, b.bottom);

export const sharedArea = (a: Rect, b: Rect) => Math.max(0, -gapX(a, b)) * Math.max(0, -gapY(a, b));

export const boundsOf = ({ left, top, right, bottom }: Rect): Rect => ({ left, top, right, bottom });

export function shifted({ left, top, right, bottom }: Rect, x: number, y: number): Rect {
  return { left: left + x, top: top + y, right: right + x, bottom: bottom + y };
}

/** Returns the intersection over the union. */
export function overlap(a: Rect, b: Rect): number {
  const shared = sharedArea(a, b);
  return shared / (areaOf(a) + areaOf(b) - shared || 1);
}

export function union(a: Rect, b: Rect): Rect {
  return {
    left: Math.min(a.left, b.left),
    top: Math.min(a.top, b.top),
    right: Math.max(a.right, b.right),
    bottom: Math.max(a.bottom, b.bottom),
  };
}

/** Returns the whole pixels of a box that lie in an image. There may be none. */
export function clipTo({ width, height }: Size, box: Rect): Rect {
  return {
    left: clamp(Math.round(box.left), 0, width),
    top: clamp(Math.round(box.top), 0, height),
    right: clamp(Math.round(box.right), 0, width),
    bottom: clamp(Math.round(box.bottom), 0, height),
  };
}

/** The height of the bands of rows by which {@link BoxIndex} files its items. */
const BAND = 16;

export class BoxIndex<Item extends { box: Rect }> {
  readonly #bands: Item[][] = [];

  constructor(items: Item[]) {
    for (const item of items) {
      const { top, bottom } = item.box;
      while (this.#bands.length * BAND <= bottom) this.#bands.push([]);
      for (let band = Math.floor(top / BAND); band * BAND < bottom; band++) this.#bands[band].push(item);
    }
  }

  /** Returns the items that come within `reach` of a box. */
  around(box: Rect, reach = 0): Item[] {
    const items: Item[] = [];
    const first = Math.max(0, Math.floor((box.top - reach) / BAND));
    for (let band = first; band < this.#bands.length && band * BAND < box.bottom + reach; band++) {
      for (const item of this.#bands[band]) {
        const isNew = band === first || item.box.top >= band * BAND;
        if (isNew && gapX(item.box, box) < reach && gapY(item.box, box) < reach) items.push(item);
      }
    }
    return items;
  }

  /** Returns up to `count` items, the nearest first. An item in the same line of text is nearer than one above it. */
  nearest(box: Rect, count: number): Item[] {
    const items: Item[] = [];
    const distances: number[] = [];
    const y = centreY(box);
    const start = clamp(Math.floor(y / BAND), 0, this.#bands.length - 1);
    for (let step = 0; step < 2 * this.#bands.length; step++) {
      const offset = step % 2 ? (step + 1) / 2 : -step / 2;
      if (2 * BAND * (Math.abs(offset) - 1) > distances[count - 1]) break;
      if (start + offset < 0 || start + offset >= this.#bands.length) continue;
      for (const item of this.#bands[start + offset]) {
        const distance = Math.max(0, gapX(item.box, box)) + 2 * Math.abs(centreY(item.box) - y);
        if (distance >= distances[count - 1] || item.box === box || items.includes(item)) continue;
        let at = Math.min(items.length, count - 1);
        for (; at > 0 && distances[at - 1] > distance; at--) {
          items[at] = items[at - 1];
          distances[at] = distances[at - 1];
        }
        items[at] = item;
        distances[at] = distance;
      }
    }
    return items;
  }
}
