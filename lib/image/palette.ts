import { type Rect, repeatsAbove, type RgbImage, UNIT } from "./raster.ts";

/**
 * An image's colours, with a pixel count for each. A UI has far fewer colours than pixels, so statistics that ignore
 * position are much faster to compute from this. A colour may be listed more than once.
 */
export interface Palette {
  /** Three values per colour: red, green and blue, from 0 to 1. */
  colours: Float64Array;
  counts: Uint32Array;
  pixels: number;
}

const SLOT_BITS = 14;

/** Tallies the colours of an image, or of a region of it. */
export function countColours(image: RgbImage, region?: Rect): Palette {
  const { left, top, right, bottom } = region ?? { left: 0, top: 0, right: image.width, bottom: image.height };
  const { data, width } = image;
  const tally = new Tally();
  for (let y = top, rows = 1; y < bottom; y += rows) {
    for (rows = 1; y + rows < bottom && repeatsAbove(image, y + rows);) rows++;
    const row = data.subarray((y * width + left) * 3, (y * width + right) * 3);
    tally.reserve(right - left);
    if (row instanceof Uint8Array) tallyBytes(row, rows, tally);
    else tallyFloats(row, rows, tally);
  }
  const { colours, counts, size } = tally;
  const pixels = (right - left) * (bottom - top);
  return { colours: colours.subarray(0, size * 3), counts: counts.subarray(0, size), pixels };
}

/** Returns a weighted sum of the channels for each colour. */
export function mixChannels({ colours, counts }: Palette, red: number, green: number, blue: number): Float64Array {
  const mixed = new Float64Array(counts.length);
  for (let i = 0; i < mixed.length; i++) {
    mixed[i] = red * colours[i * 3] + green * colours[i * 3 + 1] + blue * colours[i * 3 + 2];
  }
  return mixed;
}

class Tally {
  colours = new Float64Array(0);
  counts = new Uint32Array(0);
  size = 0;
  /** The latest entry for each hash. A collision is harmless: it only lists a colour twice. */
  readonly #slots = new Int32Array(2 ** SLOT_BITS).fill(-1);

  reserve(entries: number): void {
    if (this.size + entries <= this.counts.length) return;
    const { colours, counts } = this;
    this.counts = new Uint32Array((this.size + entries) * 4);
    this.colours = new Float64Array(this.counts.length * 3);
    this.counts.set(counts);
    this.colours.set(colours);
  }

  add(r: number, g: number, b: number, key: number, count: number): void {
    const { colours } = this;
    const slot = Math.imul(key, 0x9e3779b1) >>> (32 - SLOT_BITS);
    let entry = this.#slots[slot];
    if (entry < 0 || colours[entry * 3] !== r || colours[entry * 3 + 1] !== g || colours[entry * 3 + 2] !== b) {
      entry = this.#slots[slot] = this.size++;
      colours[entry * 3] = r;
      colours[entry * 3 + 1] = g;
      colours[entry * 3 + 2] = b;
    }
    this.counts[entry] += count;
  }
}

// These two loops are nearly the same, but one loop that handles both array types runs at half the speed.

function tallyBytes(row: Uint8Array, rows: number, tally: Tally): void {
  for (let at = 0; at < row.length;) {
    const r = row[at], g = row[at + 1], b = row[at + 2];
    let count = 0;
    do at += 3, count += rows; while (at < row.length && row[at] === r && row[at + 1] === g && row[at + 2] === b);
    tally.add(UNIT[r], UNIT[g], UNIT[b], r << 16 | g << 8 | b, count);
  }
}

function tallyFloats(row: Float64Array, rows: number, tally: Tally): void {
  const words = new Int32Array(row.buffer, row.byteOffset, row.length * 2);
  for (let at = 0; at < row.length;) {
    const r = row[at], g = row[at + 1], b = row[at + 2];
    const key = words[at * 2] ^ words[at * 2 + 2] >> 3 ^ words[at * 2 + 4] << 3 ^ words[at * 2 + 1];
    let count = 0;
    do at += 3, count += rows; while (at < row.length && row[at] === r && row[at + 1] === g && row[at + 2] === b);
    tally.add(r, g, b, key, count);
  }
}
