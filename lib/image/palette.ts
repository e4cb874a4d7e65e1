import { type Rect, type RgbImage, UNIT } from "./raster.ts";

/**
 * An image's colours and how many pixels have each. A UI has far fewer colours than pixels, so statistics that ignore
 * position are taken from here. A colour may be listed more than once.
 */
export interface Palette {
  /** RGB in [0, 1]. */
  colours: Float64Array;
  counts: Uint32Array;
  pixels: number;
}

const SLOT_BITS = 14;

/** Tallies the colours of an image, or of a region of it. */
export function paletteOf(image: RgbImage, region?: Rect): Palette {
  const { left, top, right, bottom } = region ?? { left: 0, top: 0, right: image.width, bottom: image.height };
  const pixels = (right - left) * (bottom - top);
  // Each slot remembers the last colour with its hash. A collision only costs a repeated entry.
  const tally: Tally = {
    slots: new Int32Array(2 ** SLOT_BITS),
    firsts: new Int32Array(pixels),
    counts: new Uint32Array(pixels),
    size: 0,
  };
  const { data, width } = image;
  for (let y = top; y < bottom; y++) {
    const [start, end] = [(y * width + left) * 3, (y * width + right) * 3];
    if (data instanceof Uint8Array) tallyBytes(data, start, end, tally);
    else tallyFloats(data, start, end, tally);
  }
  const colours = new Float64Array(tally.size * 3);
  const isBytes = data instanceof Uint8Array;
  for (let i = 0; i < tally.size; i++) {
    const at = tally.firsts[i];
    for (let c = 0; c < 3; c++) colours[i * 3 + c] = isBytes ? UNIT[data[at + c]] : data[at + c];
  }
  return { colours, counts: tally.counts.subarray(0, tally.size), pixels };
}

/** A weighted sum of each colour's channels. */
export function mixChannels({ colours, counts }: Palette, red: number, green: number, blue: number): Float64Array {
  const mixed = new Float64Array(counts.length);
  for (let i = 0; i < mixed.length; i++) {
    mixed[i] = red * colours[i * 3] + green * colours[i * 3 + 1] + blue * colours[i * 3 + 2];
  }
  return mixed;
}

interface Tally {
  /** An entry's index plus one. */
  slots: Int32Array;
  /** Where in the image each entry's colour is. */
  firsts: Int32Array;
  counts: Uint32Array;
  size: number;
}

// The two loops are alike, but a loop that sees both kinds of array runs at half the speed.

function tallyBytes(data: Uint8Array, start: number, end: number, tally: Tally): void {
  for (let at = start, next = start; at < end; at = next) {
    const r = data[at], g = data[at + 1], b = data[at + 2];
    do next += 3; while (next < end && data[next] === r && data[next + 1] === g && data[next + 2] === b);
    const slot = slotOf(r << 16 | g << 8 | b);
    const seen = tally.slots[slot] === 0 ? -1 : tally.firsts[tally.slots[slot] - 1];
    count(tally, slot, seen >= 0 && data[seen] === r && data[seen + 1] === g && data[seen + 2] === b, at, next);
  }
}

function tallyFloats(data: Float64Array, start: number, end: number, tally: Tally): void {
  const words = new Int32Array(data.buffer, data.byteOffset, data.length * 2);
  for (let at = start, next = start; at < end; at = next) {
    const r = data[at], g = data[at + 1], b = data[at + 2];
    do next += 3; while (next < end && data[next] === r && data[next + 1] === g && data[next + 2] === b);
    const slot = slotOf(words[at * 2] ^ words[at * 2 + 2] >> 3 ^ words[at * 2 + 4] << 3 ^ words[at * 2 + 1]);
    const seen = tally.slots[slot] === 0 ? -1 : tally.firsts[tally.slots[slot] - 1];
    count(tally, slot, seen >= 0 && data[seen] === r && data[seen + 1] === g && data[seen + 2] === b, at, next);
  }
}

function slotOf(key: number): number {
  return Math.imul(key, 0x9e3779b1) >>> (32 - SLOT_BITS);
}

function count(tally: Tally, slot: number, known: boolean, at: number, next: number): void {
  if (!known) {
    tally.firsts[tally.size] = at;
    tally.slots[slot] = ++tally.size;
  }
  tally.counts[tally.slots[slot] - 1] += (next - at) / 3;
}
