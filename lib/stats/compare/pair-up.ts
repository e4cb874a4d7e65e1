import { clusterOf } from "../fields.ts";
import type { Item } from "../kind.ts";
import { type ClusterIndex, indexClusters } from "../math/proportion.ts";
import type { ClusterSums } from "../math/resampled-means.ts";
import { sampleOf } from "../per-id.ts";

type Values = readonly (number | null)[];

/** Matches two systems' ids once, for use with all their measures. The items of one id must be adjacent. */
export class Pairing {
  /** The ids that only one system has. */
  readonly unshared: string[] = [];
  /** For each system and shared id, in the first system's order: the index of the id's first item. */
  readonly #starts: number[][] = [[], []];
  /** Likewise, the index after the id's last item. */
  readonly #ends: number[][];
  /** Undefined if each id is its own cluster. */
  readonly #clusters?: ClusterIndex;
  readonly #ones: Float64Array;

  constructor(a: readonly Item[], b: readonly Item[]) {
    const isFirst = (items: readonly Item[], i: number) => i === 0 || sampleOf(items[i]) !== sampleOf(items[i - 1]);
    const inB = new Map<string, number>();
    // Most runs have the same ids in the same order, and need no look-up.
    const isAligned = a.length === b.length && a.every((item, i) => sampleOf(item) === sampleOf(b[i]));
    if (!isAligned) b.forEach((item, i) => isFirst(b, i) && inB.set(sampleOf(item), i));
    const isMatched = new Uint8Array(b.length);
    a.forEach((item, i) => {
      if (!isFirst(a, i)) return;
      const other = isAligned ? i : inB.get(sampleOf(item));
      if (other === undefined) return this.unshared.push(sampleOf(item));
      this.#starts[0].push(i);
      this.#starts[1].push(other);
      isMatched[other] = 1;
    });
    b.forEach((item, i) => isFirst(b, i) && !isMatched[i] && this.unshared.push(sampleOf(item)));
    this.#ends = [a, b].map((items, side) =>
      this.#starts[side].map((end) => {
        do end++; while (end < items.length && !isFirst(items, end));
        return end;
      })
    );
    const lasts = this.#ends[0].map((end) => a[end - 1]);
    if (lasts.some(({ cluster }) => cluster !== undefined)) this.#clusters = indexClusters(lasts.map(clusterOf));
    this.#ones = new Float64Array(lasts.length).fill(1);
  }

  /** Sums b − a by cluster, over the `n` ids that have a value in both. Also returns a's mean over those ids. */
  differences(a: Values, b: Values): ClusterSums & { n: number; meanOfA: number } {
    const clusters = this.#clusters;
    const ids = this.#ones.length;
    const sums = new Float64Array(clusters?.count ?? ids);
    const sizes = clusters ? new Float64Array(clusters.count) : this.#ones;
    // Clusters are renumbered in order of first appearance, so that one without values takes no slot.
    const slots = new Int32Array(clusters?.count ?? 0).fill(-1);
    let n = 0, count = 0, totalOfA = 0;
    for (let id = 0; id < ids; id++) {
      const inA = this.#mean(0, id, a);
      const difference = this.#mean(1, id, b) - inA;
      if (Number.isNaN(difference)) continue;
      n++;
      totalOfA += inA;
      if (!clusters) sums[count++] += difference;
      else {
        const cluster = clusters.indices[id];
        if (slots[cluster] < 0) slots[cluster] = count++;
        sums[slots[cluster]] += difference;
        sizes[slots[cluster]]++;
      }
    }
    return { sums: sums.subarray(0, count), sizes: sizes.subarray(0, count), n, meanOfA: totalOfA / n };
  }

  /** Returns one system's mean for an id, or NaN if the id has no value. */
  #mean(side: number, id: number, values: Values): number {
    let sum = 0, count = 0;
    for (let i = this.#starts[side][id], end = this.#ends[side][id]; i < end; i++) {
      if (values[i] === null) continue;
      sum += values[i]!;
      count++;
    }
    return sum / count;
  }
}
