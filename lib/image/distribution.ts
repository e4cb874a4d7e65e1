import { percentile } from "../base/numbers.ts";

const BUCKETS = 1024;

/** A weighted set of values from about 0 to 1. Values are bucketed, and sorted only as far as each query needs. */
export class Distribution {
  readonly total: number;
  readonly #values: Float64Array;
  readonly #counts: Uint32Array;
  /** For each bucket, the total count of the values in the buckets before it. */
  readonly #before = new Float64Array(BUCKETS + 1);
  /** Each bucket is a linked list of indices. `#last` holds the heads and `#previous` the links, ending in -1. */
  readonly #last = new Int32Array(BUCKETS).fill(-1);
  readonly #previous: Int32Array;

  constructor(values: Float64Array, counts: Uint32Array) {
    this.#values = values;
    this.#counts = counts;
    const before = this.#before, last = this.#last, previous = this.#previous = new Int32Array(values.length);
    for (let i = 0; i < values.length; i++) {
      const bucket = Math.min((values[i] * BUCKETS) | 0, BUCKETS - 1);
      before[bucket + 1] += counts[i];
      previous[i] = last[bucket];
      last[bucket] = i;
    }
    for (let bucket = 0; bucket < BUCKETS; bucket++) before[bucket + 1] += before[bucket];
    this.total = before[BUCKETS];
  }

  /** Returns the value at `rank` in sorted order, counting from 0. */
  at(rank: number): number {
    const bucket = this.#before.findIndex((count) => count > rank) - 1;
    const members = [];
    for (let i = this.#last[bucket]; i >= 0; i = this.#previous[i]) members.push(i);
    return select(this.#values, this.#counts, members, rank - this.#before[bucket]);
  }

  percentile(q: number): number {
    return percentile((rank) => this.at(rank), this.total, q);
  }

  /** Returns the mean of the `count` least or greatest values. */
  tailMean(count: number, end: "least" | "greatest"): number {
    const sign = end === "least" ? -1 : 1;
    const edge = this.at(end === "least" ? count - 1 : this.total - count);
    const [values, counts] = [this.#values, this.#counts];
    let excess = 0;
    for (let i = 0; i < values.length; i++) excess += Math.max(0, sign * (values[i] - edge)) * counts[i];
    return edge + sign * excess / count;
  }

  /** Returns the share of the values in each of `bins` equal bins. `bins` must be a power of two up to 1024. */
  histogram(bins: number): number[] {
    const step = BUCKETS / bins;
    return Array.from({ length: bins }, (_, k) => (this.#before[(k + 1) * step] - this.#before[k * step]) / this.total);
  }
}

/** Quickselect with weights. It overwrites `members`, the indices to choose among. */
function select(values: Float64Array, counts: Uint32Array, members: number[], rank: number): number {
  for (let size = members.length;;) {
    const pivot = values[members[size >> 1]];
    let below = 0, equal = 0;
    for (let k = 0; k < size; k++) {
      const i = members[k];
      if (values[i] < pivot) below += counts[i];
      else if (values[i] === pivot) equal += counts[i];
    }
    if (rank >= below && rank < below + equal) return pivot;
    const side = rank < below ? -1 : 1;
    if (side > 0) rank -= below + equal;
    let kept = 0;
    for (let k = 0; k < size; k++) if (side * (values[members[k]] - pivot) > 0) members[kept++] = members[k];
    size = kept;
  }
}
