import { clamp } from "../../image/raster.ts";
import { type FeatureMap, stripRows } from "./feature-map.ts";
import { VOID } from "./heap.ts";
import type { TupleSet } from "./tuple-set.ts";

/** One of the input pixels that each output pixel reads. A position outside the map reads as void (zeros). */
export interface Tap {
  map: FeatureMap;
  row(y: number): number;
  column(x: number): number;
}

/** Returns a tap that reads the nearest edge pixel instead of falling outside the map. */
export function clamped({ map, row, column }: Tap): Tap {
  return { map, row: (y) => clamp(row(y), 0, map.height - 1), column: (x) => clamp(column(x), 0, map.width - 1) };
}

/** Consecutive rows of a layer's output, reduced to their distinct pixels. */
export interface Strip {
  top: number;
  bottom: number;
  /** For each pixel in row-major order, its index among the distinct pixels. */
  numbers: Int32Array;
  /** For each pixel, 1 if it is the first with its index. */
  firsts: Uint8Array;
  /** For each distinct pixel, the address of each tap. It is incomplete for a tiled operation. */
  sources: Int32Array;
  /** For each distinct pixel, where its result goes. */
  targets: Int32Array;
}

export interface Operation {
  output: FeatureMap;
  taps: Tap[];
  /** Fills in the strip's targets. */
  compute(strip: Strip): void | Promise<void>;
  /**
   * For an operation that reads whole tiles from its input's rows. It is cheaper in bulk, so it waits for `minRows`, and takes a multiple of `unit`.
   */
  tiled?: { unit: number; minRows: number; maxRows: number };
}

/** A running layer. It computes the rows whose inputs are ready, and each distinct pixel only once. */
export class Step {
  readonly inputs: FeatureMap[];
  readonly output: FeatureMap;
  readonly #operation: Operation;
  readonly #columns: Int32Array[];

  constructor(operation: Operation) {
    const { output, taps } = operation;
    this.inputs = [...new Set(taps.map(({ map }) => map))];
    this.output = output;
    this.#operation = operation;
    this.#columns = taps.map(({ column }) => Int32Array.from({ length: output.width }, (_, x) => column(x)));
  }

  /** Returns the first row of `map` that this step still needs. */
  firstNeeded(map: FeatureMap): number {
    const y = this.output.rows.length;
    if (y === this.output.height) return Infinity;
    // When upsampling, the next output row can read a higher input row than the current one does.
    return Math.min(...this.#operation.taps.flatMap((tap) => tap.map === map ? [tap.row(y), tap.row(y + 1)] : []));
  }

  /** Computes one strip and returns its first row. Returns null if no strip is ready. */
  async advance(distinct: TupleSet): Promise<number | null> {
    const top = this.output.rows.length;
    const bottom = this.#stripEnd(top);
    if (bottom === top) return null;
    const numbers = this.#numberPixels(top, bottom, distinct);
    const firsts = markFirsts(numbers);
    const targets = this.output.allocate(distinct.size);
    await this.#operation.compute({ top, bottom, numbers, firsts, sources: distinct.tuples, targets });
    this.#keepVoids(top, numbers, targets);
    this.output.append(numbers, targets, firsts);
    return top;
  }

  /** Numbers the distinct pixels of a strip, and leaves their taps in `distinct`. */
  #numberPixels(top: number, bottom: number, distinct: TupleSet): Int32Array {
    const { taps, tiled, output: { width } } = this.#operation;
    const numbers = new Int32Array((bottom - top) * width);
    distinct.reset(taps.length, numbers.length);
    const tuples = new Int32Array(width * taps.length), changes = new Uint8Array(width);
    let above: Int32Array[] = [];
    for (let y = top, at = 0; y < bottom; y++, at += width) {
      const rows = taps.map(({ map, row }) => map.rows[row(y)] ?? NO_ROW);
      const rowNumbers = numbers.subarray(at, at + width);
      if (taps.some(({ map, row }) => map.isVaried[row(y)])) {
        const newTuples = distinct.addNew(rowNumbers);
        if (!tiled) rows.forEach((row, k) => copyTap(row, this.#columns[k], newTuples, k, taps.length));
        above = [];
        continue;
      }
      // Look up only the pixels whose taps differ from those of the pixel above.
      if (above.length > 0) numbers.copyWithin(at, at - width, at);
      if (rows.every((row, k) => row === above[k])) continue;
      changes.fill(above.length > 0 ? 0 : 1);
      rows.forEach((row, k) => row !== above[k] && readTap(row, this.#columns[k], tuples, k, taps.length, changes));
      distinct.addAll(tuples, rowNumbers, changes);
      above = rows;
    }
    return numbers;
  }

  /** Makes void each output that is centred on a void pixel. This separates images that are run side by side. */
  #keepVoids(top: number, numbers: Int32Array, targets: Int32Array): void {
    const centre = (this.#columns.length - 1) >> 1;
    const { map, row } = this.#operation.taps[centre];
    const columns = this.#columns[centre];
    if (!map.hasVoids) return;
    this.output.hasVoids = true;
    for (let y = top, at = 0; at < numbers.length; y++) {
      const addresses = map.rows[row(y)];
      for (let x = 0; x < columns.length; x++, at++) if (addresses[columns[x]] === VOID) targets[numbers[at]] = VOID;
    }
  }

  #stripEnd(top: number): number {
    const { taps, tiled, output: { width, height, channels } } = this.#operation;
    const isReady = (y: number) => taps.every(({ map, row }) => Math.min(row(y), map.height - 1) < map.rows.length);
    const limit = Math.min(height, top + (tiled?.maxRows ?? stripRows(width, channels)));
    let bottom = top;
    while (bottom < limit && isReady(bottom)) bottom++;
    if (!tiled || bottom === height) return bottom;
    return bottom - top < tiled.minRows ? top : bottom - (bottom - top) % tiled.unit;
  }
}

const NO_ROW = new Int32Array(0);

export function markFirsts(numbers: Int32Array): Uint8Array {
  const firsts = new Uint8Array(numbers.length);
  for (let i = 0, next = 0; i < numbers.length; i++) if (numbers[i] === next) (firsts[i] = 1), next++;
  return firsts;
}

/** Writes one tap of each pixel's tuple. */
function copyTap(row: Int32Array, columns: Int32Array, tuples: Int32Array, tap: number, arity: number): void {
  for (let x = 0, at = tap; x < columns.length; x++, at += arity) {
    const column = columns[x];
    tuples[at] = column >= 0 && column < row.length ? row[column] : VOID;
  }
}

/** Like {@link copyTap}, but also marks in `changes` the pixels whose tap changed. */
function readTap(
  row: Int32Array,
  columns: Int32Array,
  tuples: Int32Array,
  tap: number,
  arity: number,
  changes: Uint8Array,
): void {
  for (let x = 0, at = tap; x < columns.length; x++, at += arity) {
    const column = columns[x];
    const address = column >= 0 && column < row.length ? row[column] : VOID;
    if (tuples[at] !== address) (tuples[at] = address), (changes[x] = 1);
  }
}
