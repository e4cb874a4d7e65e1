import { groupBy } from "../../base/group-by.ts";
import type { Interval } from "./proportion.ts";
import { randomBits } from "./random.ts";
import { type ClusterSums, quantilesOfMeans, type Resampling } from "./resampled-means.ts";
import { incompleteBeta, t95, Z_95 } from "./student-t.ts";

export function meanDifference({ sums, sizes }: ClusterSums): number {
  return total(sums) / total(sizes);
}

/** Returns each mean difference's 95% interval from resampling whole clusters, or null with fewer than two clusters. */
export function bootstrapIntervals(
  all: readonly ClusterSums[],
  resamplingOf: (clusters: number) => Resampling,
): (Interval | null)[] {
  const intervals = new Map<ClusterSums, Interval>();
  for (const [count, sameSize] of groupBy(all, ({ sums }) => sums.length)) {
    if (count < 2) continue;
    const stretch = bootstrapStretch(count);
    quantilesOfMeans(sameSize, [0.025, 0.975], resamplingOf(count)).forEach((ends, i) => {
      const centre = meanDifference(sameSize[i]);
      intervals.set(sameSize[i], ends.map((end) => centre + (end - centre) * stretch) as Interval);
    });
  }
  return all.map((sums) => intervals.get(sums) ?? null);
}

/** A percentile interval is too narrow in small samples (Hesterberg, 2015). This factor widens it to Student's. */
export function bootstrapStretch(clusters: number): number {
  return Math.sqrt(clusters / (clusters - 1)) * t95(clusters - 1) / Z_95;
}

/**
 * Returns the two-sided p-value of the paired permutation test, which flips the signs of whole clusters. It is exact if
 * there are no more sign patterns than resamples, or if all nonzero differences have the same size.
 */
export function signFlipTest({ sums }: ClusterSums, { seed, resamples }: Resampling): number {
  const differences = sums.includes(0) ? withoutZeros(sums) : sums;
  if (differences.every((value) => Math.abs(value) === Math.abs(differences[0]))) {
    const gains = differences.filter((value) => value > 0).length;
    return mcnemar(gains, differences.length - gains);
  }
  // The tolerance lets the same terms, summed in another order, still count as extreme.
  const observed = Math.abs(total(differences)) - 1e-12 * total(differences, Math.abs);
  if (observed <= 0) return 1;
  const patterns = 2 ** differences.length;
  if (patterns <= resamples) return countExtreme(differences, observed, patterns, (pattern) => pattern) / patterns;
  // Resampling can't give a p-value under 1 / resamples, too large for many tests. Hoeffding's bound can.
  const bound = 2 * Math.exp(-(observed ** 2) / (2 * total(differences, (value) => value * value)));
  if (bound < 1 / resamples) return bound;
  return (countExtreme(differences, observed, resamples, randomBits(seed)) + 1) / (resamples + 1);
}

/** McNemar's exact two-sided test, from the numbers of pairs that only A or only B passed. */
export function mcnemar(onlyA: number, onlyB: number): number {
  if (Math.abs(onlyA - onlyB) <= 1) return 1;
  return 2 * incompleteBeta(0.5, Math.max(onlyA, onlyB), Math.min(onlyA, onlyB) + 1);
}

/** Applies Holm's step-down correction (1979) to a family of p-values, keeping their order. */
export function holm(values: readonly number[]): number[] {
  const adjusted = new Array<number>(values.length);
  let floor = 0;
  [...values.keys()].sort((i, j) => values[i] - values[j]).forEach((index, rank) => {
    adjusted[index] = floor = Math.max(floor, Math.min(1, values[index] * (values.length - rank)));
  });
  return adjusted;
}

/**
 * Counts the sign patterns, out of `tries`, whose sum is at least as far from 0 as `observed`. A pattern is a run of
 * 32-bit words. For speed, each block of eight differences gets a table of its sums under all 256 patterns.
 */
function countExtreme(
  differences: Float64Array,
  observed: number,
  tries: number,
  word: (nth: number) => number,
): number {
  const words = Math.ceil(differences.length / 32);
  const sums = new Float64Array(tries);
  const table = new Float64Array(4 * 256);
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

/** Faster than `filter`, which builds a plain array first. */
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
