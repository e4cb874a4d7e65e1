import { clusterOf } from "../fields.ts";
import { freeIfLarge, type Measure, type System } from "../kind.ts";
import { bootstrapIntervals, holm, meanDifference, signFlipTest } from "../math/paired.ts";
import { PairedStatistic } from "../math/paired-statistic.ts";
import { indexClusters, type Interval } from "../math/proportion.ts";
import type { Resampling } from "../math/resampled-means.ts";
import { measureValue, resultsById } from "../statistics.ts";
import { Pairing } from "./pair-up.ts";

/** How `b` differs from `a` on the `n` ids for which both have a value. */
export interface Difference {
  metric: string;
  a: string;
  b: string;
  n: number;
  /** b − a. */
  diff: number;
  /** The means of `a` and `b` over the `n` ids. Absent if `diff` is the difference of the leaderboard's means. */
  shared_means?: [a: number, b: number];
  /** The 95% interval, not corrected for the number of rows. Null for a single cluster. */
  ci_low: number | null;
  ci_high: number | null;
  p: number;
  /** `p` after Holm's correction over all the comparison's rows or, in a group, over the rows of all groups. */
  p_holm: number;
}

/** A difference is significant if its corrected p-value is under this level. */
export const ALPHA = 0.05;

/** A difference before correction, with the number of clusters behind it. */
export type Tested = Omit<Difference, "p_holm"> & { clusters: number };

/** Tests two systems on each measure for which they share an id. `unshared` lists the ids that only one system has. */
export function testPair(
  { systems, measures }: { systems: readonly System[]; measures: readonly Measure[] },
  [i, j]: readonly number[],
  resamplingOf: (clusters: number) => Resampling,
): { rows: Tested[]; unshared: string[] } {
  const a = systems[i];
  const b = systems[j];
  const pairing = new Pairing(a.run.items, b.run.items);
  freeIfLarge(a.run.items.length);
  const means = measures.filter(({ statistic }) => !statistic)
    .map((measure) => ({ measure, ...pairing.differences(measure.values[i], measure.values[j]) }))
    .filter(({ n }) => n > 0);
  const intervals = bootstrapIntervals(means, resamplingOf);
  const testMean = (measure: Measure): TestResult | undefined => {
    const m = means.findIndex((sums) => sums.measure === measure);
    if (m < 0) return undefined;
    const { n, meanOfA, sums: { length: clusters } } = means[m];
    const diff = meanDifference(means[m]);
    const p = signFlipTest(means[m], resamplingOf(clusters));
    return { n, diff, interval: intervals[m], p, clusters, sharedValues: [meanOfA, meanOfA + diff] };
  };
  const rows = measures.flatMap((measure): Tested[] => {
    const { name, span, maxDifference = span, values } = measure;
    const result = measure.statistic ? testStatistic(measure, systems, [i, j], resamplingOf) : testMean(measure);
    if (!result) return [];
    const { n, diff, interval, p, clusters, sharedValues } = result;
    // With few ids, the stretched interval can reach past the largest possible difference.
    const clamp = (end: number) => Math.max(-maxDifference, Math.min(maxDifference, end));
    const [ci_low, ci_high] = interval?.map(clamp) ?? [null, null];
    const row = { metric: name, a: a.name, b: b.name, n, diff, ci_low, ci_high, p, clusters };
    if (n === values[i].length && n === values[j].length) return [row];
    const [shownA, shownB] = [i, j].map((s) => measureValue(measure, systems[s].run.items, values[s]) ?? NaN);
    return [Math.abs(diff - (shownB - shownA)) <= 1e-9 * span ? row : { ...row, shared_means: sharedValues }];
  });
  return { rows, unshared: pairing.unshared };
}

type TestResult = Pick<Tested, "n" | "diff" | "p" | "clusters"> & {
  interval: Interval | null;
  sharedValues: [a: number, b: number];
};

/** Tests a measure that is not a mean, by recomputing it in each resample. Undefined if a system has no value. */
function testStatistic(
  { statistic, isExtreme, values }: Measure,
  systems: readonly System[],
  pair: number[],
  resamplingOf: (clusters: number) => Resampling,
): TestResult | undefined {
  const [inA, inB] = pair.map((s) => resultsById(systems[s].run.items, values[s]));
  const ids = [...inA.keys()].filter((id) => inB.has(id));
  if (ids.length === 0) return undefined;
  const [sharedA, sharedB] = [inA, inB].map((results) => ids.map((id) => results.get(id)!));
  const clusters = indexClusters(sharedA.map(({ items }) => clusterOf(items[0])));
  const paired = new PairedStatistic(statistic!([...sharedA, ...sharedB]), clusters);
  if (!Number.isFinite(paired.difference)) return undefined;
  const resampling = resamplingOf(clusters.count);
  const interval = isExtreme ? null : paired.interval(resampling);
  const p = paired.pValue(resampling);
  return { n: ids.length, diff: paired.difference, interval, p, clusters: clusters.count, sharedValues: paired.values };
}

/** Returns a function that adds `p_holm`, corrected over `family`. A row outside the family gets 1. */
export function correctedOver(family: readonly Tested[]): (row: Tested) => Difference {
  const adjusted = new Map(holm(family.map(({ p }) => p)).map((p, i) => [family[i], p]));
  return (row) => {
    const { clusters: _, ...difference } = row;
    return { ...difference, p_holm: adjusted.get(row) ?? 1 };
  };
}

/** Returns the fewest clusters that can give a significant result among this many tests, if all the clusters agree. */
export function clustersNeeded(tests: number): number {
  return Math.floor(Math.log2(Math.max(1, tests) / ALPHA)) + 2;
}

export function defaultResamples(clusters: number): number {
  return Math.max(1000, Math.min(10_000, Math.round(5e7 / clusters)));
}
