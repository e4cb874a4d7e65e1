import { clusterOf } from "../fields.ts";
import { asNumber, type Item } from "../kind.ts";
import { perId } from "../per-id.ts";
import { t95, Z_95 } from "./student-t.ts";

export type Interval = [low: number, high: number];

export interface Proportion {
  value: number;
  /** The 95% interval. */
  ci: Interval;
  /** The number of trials. */
  n: number;
}

/**
 * Returns the share of successes from each cluster's counts, or null without trials. The interval is Wilson's at
 * the effective sample size (Korn and Graubard, 1998), which is the plain interval if each cluster has one trial.
 */
export function estimateProportion(successes: number[], trials: number[]): Proportion | null {
  const n = trials.reduce((sum, count) => sum + count, 0);
  if (n === 0) return null;
  const value = successes.reduce((sum, count) => sum + count, 0) / n;
  return { value, ci: wilson(value, effectiveSize(successes, trials, value, n)), n };
}

function wilson(share: number, n: number): Interval {
  const k = Z_95 ** 2 / n;
  const centre = (share + k / 2) / (1 + k);
  const half = Math.sqrt(k * share * (1 - share) + k * k / 4) / (1 + k);
  return [share === 0 ? 0 : centre - half, share === 1 ? 1 : centre + half];
}

/** Unlike in the paper, the size is kept between `n` and the size that clusters of identical trials would have. */
function effectiveSize(successes: number[], trials: number[], share: number, n: number): number {
  const count = trials.reduce((sum, size) => sum + Math.sign(size), 0);
  const minSize = n * n / trials.reduce((sum, size) => sum + size * size, 0);
  // With one cluster or one outcome, the data can't show how alike a cluster's trials are.
  if (count === n || count === 1 || share === 0 || share === 1) return minSize;
  const squares = trials.reduce((sum, size, i) => sum + (successes[i] - share * size) ** 2, 0);
  const designEffect = (squares / n ** 2 * count / (count - 1)) / (share * (1 - share) / (n - 1));
  return Math.max(minSize, Math.min(n, n / designEffect * (t95(n - 1) / t95(count - 1)) ** 2));
}

/** Returns the share of ids that pass a test, with an interval that allows for clusters. Null if there are no ids. */
export type Rate<I> = (test: (item: I) => boolean | null) => Proportion | null;

/** Numbers the items' clusters once, for any number of rates. A test result of null leaves the item out. */
export function rateEstimator<I extends Item>(items: readonly I[]): Rate<I> {
  const ids = perId(items);
  const clusters = indexClusters(ids.items.map(clusterOf));
  return (test) => shareOver(clusters, ids.collapse(items.map((item) => asNumber(test(item)))));
}

/** Returns the share of successes among outcomes whose clusters are already numbered. A null outcome is left out. */
export function shareOver({ indices, count }: ClusterIndex, outcomes: readonly (number | null)[]): Proportion | null {
  const successes = new Array<number>(count).fill(0);
  const trials = new Array<number>(count).fill(0);
  outcomes.forEach((outcome, i) => {
    if (outcome === null) return;
    successes[indices[i]] += outcome;
    trials[indices[i]]++;
  });
  return estimateProportion(successes, trials);
}

export interface ClusterIndex {
  indices: number[];
  count: number;
}

/** Numbers clusters from 0 in order of first appearance. */
export function indexClusters(names: readonly string[]): ClusterIndex {
  const seen = new Map<string, number>();
  const indices = names.map((name) => seen.get(name) ?? seen.set(name, seen.size).size - 1);
  return { indices, count: seen.size };
}
