// The paired test and interval for a statistic that is not a mean, such as F1 or a median.
import { percentile } from "../../base/numbers.ts";
import { bootstrapStretch } from "./paired.ts";
import type { ClusterIndex, Interval } from "./proportion.ts";
import { drawCounts, randomBits } from "./random.ts";
import type { Resampling } from "./resampled-means.ts";

/** Computes a statistic of observations that each count as often as `counts` says. NaN means undefined. */
export type Weighted = (counts: ArrayLike<number>) => number;

/** Compares two systems on `n` pairs, given as 2n observations: the first system's, then the second's, in order. */
export class PairedStatistic {
  readonly #statistic: Weighted;
  readonly #clusters: ClusterIndex;
  readonly #counts: Uint8Array;
  /** The statistic of each system. */
  readonly values: [a: number, b: number];

  /** @param clusters the cluster of each pair */
  constructor(statistic: Weighted, clusters: ClusterIndex) {
    this.#statistic = statistic;
    this.#clusters = clusters;
    this.#counts = new Uint8Array(2 * clusters.indices.length);
    this.values = this.#resampled(new Uint8Array(clusters.count).fill(1));
  }

  get difference(): number {
    return this.values[1] - this.values[0];
  }

  /** Returns the difference's 95% bootstrap interval. Null for one cluster, or if most resamples leave it undefined. */
  interval({ seed, resamples }: Resampling): Interval | null {
    const { count } = this.#clusters;
    if (count < 2) return null;
    const drawn = new Uint8Array(count);
    const differences = Float64Array.from({ length: resamples }, (_, nth) => {
      drawCounts(seed, nth, drawn);
      const [a, b] = this.#resampled(drawn);
      return b - a;
    }).filter(Number.isFinite).sort();
    if (differences.length <= resamples / 2) return null;
    const centre = this.difference;
    const stretch = bootstrapStretch(count);
    const end = (q: number) => percentile((rank) => differences[rank], differences.length, q);
    return [centre - Math.max(0, centre - end(0.025)) * stretch, centre + Math.max(0, end(0.975) - centre) * stretch];
  }

  /**
   * Returns the two-sided p-value of a permutation test that swaps the results of whole clusters. It is exact if
   * there are no more ways to swap than resamples. A swap that leaves the statistic undefined counts as extreme.
   */
  pValue({ seed, resamples }: Resampling): number {
    // The tolerance lets the same terms, summed in another order, still count as extreme.
    const observed = Math.abs(this.difference) - 1e-12 * Math.max(...this.values.map(Math.abs));
    if (observed <= 0) return 1;
    const { count } = this.#clusters;
    const isExact = 2 ** count <= resamples;
    const tries = isExact ? 2 ** count : resamples;
    const wordAt = isExact ? (position: number) => position : randomBits(seed);
    const words = new Int32Array(Math.ceil(count / 32));
    let extreme = 0;
    for (let nth = 0; nth < tries; nth++) {
      for (let w = 0; w < words.length; w++) words[w] = wordAt((Math.imul(nth, words.length) + w) | 0);
      if (!(Math.abs(this.#swappedDifference(words)) < observed)) extreme++;
    }
    return isExact ? extreme / tries : (extreme + 1) / (tries + 1);
  }

  /** Returns each system's statistic, with each cluster counted as often as `drawn` says. */
  #resampled(drawn: Uint8Array): [a: number, b: number] {
    const counts = this.#counts, { indices } = this.#clusters;
    const n = indices.length;
    for (let i = 0; i < n; i++) counts[i] = drawn[indices[i]];
    const a = this.#statistic(counts.fill(0, n));
    return [a, this.#statistic(counts.copyWithin(n, 0, n).fill(0, 0, n))];
  }

  /** Returns the difference after swapping the results of some clusters. `swaps` has a bit for each cluster. */
  #swappedDifference(swaps: Int32Array): number {
    const counts = this.#counts, { indices } = this.#clusters;
    const n = indices.length;
    for (let i = 0; i < n; i++) {
      counts[i] = swaps[indices[i] >> 5] >>> (indices[i] & 31) & 1;
      counts[n + i] = 1 - counts[i];
    }
    const b = this.#statistic(counts);
    for (let i = 0; i < 2 * n; i++) counts[i] ^= 1;
    return b - this.#statistic(counts);
  }
}
