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
  /** For each distinct pixel, the address of each tap. */
  sources: Int32Array;
  /** For each distinct pixel, where its result goes. */
  targets: Int32Array;
}

export interface Operation {
  output: FeatureMap;
  taps: Tap[];
  /** Fills in the strip's targets. */
  compute(strip: Strip): void | Promise<void>;
  /** For an operation that is cheaper in bulk: wait for half of `maxRows` rows, and take a multiple of `unit`. */
  bulk?: { unit: number; maxRows: number };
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
    const { taps, compute } = this.#operation;
    const { width } = this.output;
    const numbers = new Int32Array((bottom - top) * width);
    const looksForEqual = this.inputs.every(({ repeats }) => repeats);
    distinct.reset(taps.length, numbers.length);
    const tuples = new Int32Array(width * taps.length), changes = new Uint8Array(width);
    let above: Int32Array[] = [];
    for (let y = top, at = 0; y < bottom; y++, at += width) {
      const rows = taps.map(({ map, row }) => map.rows[row(y)] ?? NO_ROW);
      // Look up only the pixels whose taps differ from those of the pixel above.
      const isFresh = !looksForEqual || y === top;
      changes.fill(isFresh ? 1 : 0);
      rows.forEach((row, k) => row !== above[k] && readTap(row, this.#columns[k], tuples, k, taps.length, changes));
      above = rows;
      const rowNumbers = numbers.subarray(at, at + width);
      if (!isFresh) numbers.copyWithin(at, at - width, at);
      if (looksForEqual) distinct.addAll(tuples, rowNumbers, changes);
      else distinct.addAllAsNew(tuples, rowNumbers);
    }
    const sources = distinct.tuples;
    const targets = this.output.allocate(distinct.size);
    await compute({ top, bottom, numbers, sources, targets });
    // An output centred on a void pixel stays void. This separates images that are run side by side.
    const centre = (taps.length - 1) >> 1;
    for (let i = 0; i < targets.length; i++) if (sources[i * taps.length + centre] === VOID) targets[i] = VOID;
    this.output.append(numbers, targets);
    return top;
  }

  #stripEnd(top: number): number {
    const { taps, bulk, output: { width, height, channels } } = this.#operation;
    const isReady = (y: number) => taps.every(({ map, row }) => Math.min(row(y), map.height - 1) < map.rows.length);
    const limit = Math.min(height, top + (bulk?.maxRows ?? stripRows(width, channels)));
    let bottom = top;
    while (bottom < limit && isReady(bottom)) bottom++;
    if (!bulk || bottom === height) return bottom;
    return bottom - top < bulk.maxRows / 2 ? top : bottom - (bottom - top) % bulk.unit;
  }
}

const NO_ROW = new Int32Array(0);

/** Writes one tap of each pixel's tuple, and marks in `changes` the pixels whose tap changed. */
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
