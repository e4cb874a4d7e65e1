import { groupBy } from "../../base/group-by.ts";
import type { Interval } from "./proportion.ts";
import { randomBits } from "./random.ts";
import { type ClusterSums, quantilesOfMeans, type Resampling } from "./resampled-means.ts";
import { incompleteBeta, t95, Z_95 } from "./student-t.ts";

export function meanDifference({ sums, sizes }: ClusterSums): number {
  return total(sums) / total(sizes);
}

/**
 * The 95% interval of each mean difference, from resampling whole clusters; null for fewer than two. The percentile
 * interval is too narrow in small samples (Hesterberg, 2015), so it is stretched by as much as Student's is the wider.
 */
export function bootstrapIntervals(
  all: readonly ClusterSums[],
  resamplingOf: (clusters: number) => Resampling,
): (Interval | null)[] {
  const intervals = new Map<ClusterSums, Interval>();
  for (const [count, alike] of groupBy(all, ({ sums }) => sums.length)) {
    if (count < 2) continue;
    const stretch = bootstrapStretch(count);
    quantilesOfMeans(alike, [0.025, 0.975], resamplingOf(count)).forEach((ends, i) => {
      const centre = meanDifference(alike[i]);
      intervals.set(alike[i], ends.map((end) => centre + (end - centre) * stretch) as Interval);
    });
  }
  return all.map((one) => intervals.get(one) ?? null);
}

export function bootstrapStretch(clusters: number): number {
  return Math.sqrt(clusters / (clusters - 1)) * t95(clusters - 1) / Z_95;
}

/**
 * The two-sided p-value of the paired permutation test, which flips the sign of whole clusters. It is exact where there
 * are no more sign patterns than resamples, and where every cluster that differs does so by the same amount.
 */
export function signFlipTest({ sums }: ClusterSums, { seed, resamples }: Resampling): number {
  const differences = sums.includes(0) ? withoutZeros(sums) : sums;
  if (differences.every((one) => Math.abs(one) === Math.abs(differences[0]))) {
    const gains = differences.filter((one) => one > 0).length;
    return mcnemar(gains, differences.length - gains);
  }
  // The same terms in another order must not fall short by a rounding error.
  const observed = Math.abs(total(differences)) - 1e-12 * total(differences, Math.abs);
  if (observed <= 0) return 1;
  const patterns = 2 ** differences.length;
  if (patterns <= resamples) return countExtreme(differences, observed, patterns, (pattern) => pattern) / patterns;
  // Resampling can't go below 1 / resamples, which a correction for many tests would undo; Hoeffding's bound can.
  const bound = 2 * Math.exp(-(observed ** 2) / (2 * total(differences, (one) => one * one)));
  if (bound < 1 / resamples) return bound;
  return (countExtreme(differences, observed, resamples, randomBits(seed)) + 1) / (resamples + 1);
}

/** McNemar's exact two-sided test, from the pairs that only the one or only the other passed. */
export function mcnemar(onlyA: number, onlyB: number): number {
  if (Math.abs(onlyA - onlyB) <= 1) return 1;
  return 2 * incompleteBeta(0.5, Math.max(onlyA, onlyB), Math.min(onlyA, onlyB) + 1);
}

/** Holm's step-down adjustment (1979) of a family of p-values, in their order. */
export function holm(values: readonly number[]): number[] {
  const adjusted = new Array<number>(values.length);
  let floor = 0;
  [...values.keys()].sort((i, j) => values[i] - values[j]).forEach((index, rank) => {
    adjusted[index] = floor = Math.max(floor, Math.min(1, values[index] * (values.length - rank)));
  });
  return adjusted;
}

/**
 * How many of `tries` sign patterns give a sum at least as far from 0 as `observed`. A pattern is consecutive words of 32
 * signs. For each eight differences, the sums under all their 256 patterns are worked out once.
 */
function countExtreme(
  differences: Float64Array,
  observed: number,
  tries: number,
  word: (nth: number) => number,
): number {
  const words = Math.ceil(differences.length / 32);
  const [sums, table] = [new Float64Array(tries), new Float64Array(4 * 256)];
  for (let w = 0; w < words; w++) {
    for (let byte = 0; byte < 4; byte++) signedSums(differences, 32 * w + 8 * byte, table, 256 * byte);
    for (let r = 0; r < tries; r++) {
      const signs = word((Math.imul(r, words) + w) | 0);
      sums[r] += table[signs & 255] + table[256 + (signs >>> 8 & 255)] + table[512 + (signs >>> 16 & 255)] +
        table[768 + (signs >>> 24)];
    }
  }
  return total(sums, (sum) => Number(Math.abs(sum) >= observed));
}

function signedSums(differences: Float64Array, from: number, table: Float64Array, start: number): void {
  table[start] = 0;
  for (let bit = 0; bit < 8; bit++) {
    const difference = from + bit < differences.length ? differences[from + bit] : 0;
    for (let i = start, half = 1 << bit; i < start + half; i++) {
      table[i + half] = table[i] + difference;
      table[i] -= difference;
    }
  }
}

/** `filter` would build a plain array first. */
function withoutZeros(values: Float64Array): Float64Array {
  const kept = new Float64Array(values.length);
  let count = 0;
  for (let i = 0; i < values.length; i++) if (values[i] !== 0) kept[count++] = values[i];
  return kept.subarray(0, count);
}

function total(values: Float64Array, term = (value: number) => value): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += term(values[i]);
  return sum;
}
