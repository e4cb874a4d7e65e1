import { percentile } from "../base/percentile.ts";

const BUCKETS = 1024;

/** Values of about 0 to 1, each with a count, ordered only as far as each question needs. */
export class Distribution {
  readonly total: number;
  readonly #values: Float64Array;
  readonly #counts: Uint32Array;
  /** How many values lie in the buckets before each one. */
  readonly #before = new Float64Array(BUCKETS + 1);
  readonly #sorted = new Map<number, number[]>();

  constructor(values: Float64Array, counts: Uint32Array) {
    this.#values = values;
    this.#counts = counts;
    const before = this.#before;
    for (let i = 0; i < values.length; i++) before[bucketOf(values[i]) + 1] += counts[i];
    for (let bucket = 0; bucket < BUCKETS; bucket++) before[bucket + 1] += before[bucket];
    this.total = before[BUCKETS];
  }

  /** The value that has `rank` others before it. */
  at(rank: number): number {
    const bucket = this.#before.findIndex((count) => count > rank) - 1;
    let seen = this.#before[bucket];
    return this.#values[this.#members(bucket).find((i) => (seen += this.#counts[i]) > rank)!];
  }

  percentile(q: number): number {
    return percentile((rank) => this.at(rank), this.total, q);
  }

  /** The mean of the `count` least or greatest values. */
  tailMean(count: number, end: "least" | "greatest"): number {
    const sign = end === "least" ? -1 : 1;
    const edge = this.at(end === "least" ? count - 1 : this.total - count);
    const [values, counts] = [this.#values, this.#counts];
    let excess = 0;
    for (let i = 0; i < values.length; i++) excess += Math.max(0, sign * (values[i] - edge)) * counts[i];
    return edge + sign * excess / count;
  }

  /** The share of the values in each of `bins` equal bins, a power of two up to 1024. */
  histogram(bins: number): number[] {
    const step = BUCKETS / bins;
    return Array.from({ length: bins }, (_, k) => (this.#before[(k + 1) * step] - this.#before[k * step]) / this.total);
  }

  #members(bucket: number): number[] {
    let members = this.#sorted.get(bucket);
    if (!members) {
      const values = this.#values;
      members = [];
      for (let i = 0; i < values.length; i++) if (bucketOf(values[i]) === bucket) members.push(i);
      this.#sorted.set(bucket, members.sort((a, b) => values[a] - values[b]));
    }
    return members;
  }
}

function bucketOf(value: number): number {
  return Math.min((value * BUCKETS) | 0, BUCKETS - 1);
}
