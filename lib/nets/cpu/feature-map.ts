import { Buffer } from "node:buffer";
import { PAGE_BYTES } from "../../base/wasm.ts";
import type { Size } from "../../image/raster.ts";
import { type Heap, paddedChannels, pageOf } from "./heap.ts";

/** The most floats that a layer computes at once. Larger strips find more equal pixels, but use more memory. */
const STRIP_FLOATS = 2 ** 23;

/**
 * A band of rows is varied if this share of its blocks holds a new pixel. Tiles are computed whole, and each layer has
 * more new pixels than the last, so a search of such rows would save less than it costs.
 */
const VARIED_SHARE = 0.9;
const BLOCK = 6;
const BAND = 2 * BLOCK;

/** Returns the number of rows in a strip (the rows that a layer computes at once). */
export function stripRows(width: number, channels: number): number {
  return Math.ceil(STRIP_FLOATS / (width * Math.max(channels, 32)));
}

/**
 * A layer's output, stored as the heap address of each pixel's channels. Pixels that are known to be equal share an
 * address, and are computed once. Rows are appended from the top, and dropped when no later layer needs them.
 */
export class FeatureMap {
  readonly width: number;
  readonly height: number;
  readonly channels: number;
  /** The size of one pixel, in bytes. */
  readonly bytes: number;
  /** The rows computed so far. */
  readonly rows: Int32Array[] = [];
  /** For each row, true if so few pixels around it repeat that later layers should not search it for equal ones. */
  readonly isVaried: boolean[] = [];
  /** The share of the latest strip's pixels that were distinct. */
  distinctShare = 1;
  hasVoids = false;
  readonly #heap: Heap;
  #dropped = 0;
  #pages: number[] = [];

  constructor(heap: Heap, { width, height }: Size, channels: number) {
    this.#heap = heap;
    this.width = width;
    this.height = height;
    this.channels = channels;
    this.bytes = paddedChannels(channels) * 4;
  }

  /** Allocates `count` new pixels, and returns their addresses. */
  allocate(count: number): Int32Array {
    const addresses = new Int32Array(count);
    const perPage = Math.floor(PAGE_BYTES / this.bytes);
    for (let i = 0; i < count;) {
      const page = this.#heap.takePage();
      this.#pages.push(page);
      for (let k = 0; k < perPage && i < count; k++) addresses[i++] = page * PAGE_BYTES + k * this.bytes;
    }
    return addresses;
  }

  /**
   * Appends whole rows, in which pixel i is at `addresses[numbers[i]]`. The memory of `numbers` is reused for the rows.
   * A row that equals the row above shares its array. `firsts` marks the first appearance of each number.
   */
  append(numbers: Int32Array, addresses: Int32Array, firsts: Uint8Array): void {
    const { width, rows } = this;
    this.distinctShare = addresses.length / numbers.length;
    for (let start = 0; start < numbers.length; start += BAND * width) {
      const end = Math.min(start + BAND * width, numbers.length);
      const isVaried = busyShare(firsts.subarray(start, end), width) >= VARIED_SHARE;
      for (let at = start; at < end; at += width) this.isVaried.push(isVaried);
    }
    const bytesAt = (start: number) => new Uint8Array(numbers.buffer, numbers.byteOffset + 4 * start, 4 * width);
    const equalsAbove = (y: number) => y > 0 && Buffer.compare(bytesAt(y * width), bytesAt((y - 1) * width)) === 0;
    const repeats = Array.from({ length: numbers.length / width }, (_, y) => equalsAbove(y));
    repeats.forEach((isRepeat, y) =>
      rows.push(isRepeat ? rows.at(-1)! : lookUp(numbers.subarray(y * width, (y + 1) * width), addresses))
    );
  }

  /** Drops the rows above `y`, and frees the pages that only those rows used. */
  dropAbove(y: number): void {
    const end = Math.min(y, this.rows.length);
    if (end <= this.#dropped && y < this.height) return;
    this.rows.fill(new Int32Array(0), this.#dropped, end);
    this.#dropped = end;
    const used = new Uint8Array(2 ** 32 / PAGE_BYTES);
    for (const row of new Set(this.rows.slice(end))) for (let x = 0; x < row.length; x++) used[pageOf(row[x])] = 1;
    for (const page of this.#pages) if (!used[page]) this.#heap.returnPage(page);
    this.#pages = this.#pages.filter((page) => used[page]);
  }
}

/** Returns the share of blocks that hold a marked pixel. */
function busyShare(marks: Uint8Array, width: number): number {
  let blocks = 0, busy = 0;
  for (let top = 0; top < marks.length; top += BLOCK * width) {
    const end = Math.min(top + BLOCK * width, marks.length);
    for (let left = 0; left < width; left += BLOCK, blocks++) {
      const right = Math.min(left + BLOCK, width);
      let isBusy = 0;
      for (let at = top; at < end && !isBusy; at += width) for (let x = left; x < right; x++) isBusy |= marks[at + x];
      busy += isBusy;
    }
  }
  return busy / blocks;
}

function lookUp(row: Int32Array, addresses: Int32Array): Int32Array {
  for (let x = 0; x < row.length; x++) row[x] = addresses[row[x]];
  return row;
}
