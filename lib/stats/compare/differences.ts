import { clusterOf } from "../fields.ts";
import { freeIfLarge, type Measure, type System } from "../kind.ts";
import { bootstrapIntervals, holm, meanDifference, signFlipTest } from "../math/paired.ts";
import { PairedStatistic } from "../math/paired-statistic.ts";
import { indexClusters } from "../math/proportion.ts";
import type { Resampling } from "../math/resampled-means.ts";
import { meanOrNull, perId } from "../per-id.ts";
import { resultsById, statisticOf } from "../statistics.ts";
import { Pairing } from "./pair-up.ts";

/** How `b` differs from `a` on the `n` ids that both have a value for. */
export interface Difference {
  metric: string;
  a: string;
  b: string;
  n: number;
  /** b − a. */
  diff: number;
  /** Only where `diff` is not the difference of the leaderboard's means: the means of `a` and `b` over the `n` ids. */
  shared_means?: [a: number, b: number];
  /** The 95% interval, not corrected for the number of rows; null for a single cluster. */
  ci_low: number | null;
  ci_high: number | null;
  p: number;
  /** Corrected over all the rows of the comparison; a group's, over those of all the groups. */
  p_holm: number;
}

/** The level below which a corrected p-value is taken to show a difference. */
export const ALPHA = 0.05;

/** A difference before its correction, with the number of clusters that it rests on. */
export type Tested = Omit<Difference, "p_holm"> & { clusters: number };

/** Tests two of the systems on each measure that they share an id for. `unshared` are the ids that only one has. */
export function testPair(
  { systems, measures }: { systems: readonly System[]; measures: readonly Measure[] },
  [i, j]: readonly number[],
  resamplingOf: (clusters: number) => Resampling,
): { rows: Tested[]; unshared: string[] } {
  const [a, b] = [systems[i], systems[j]];
  const pairing = new Pairing(a.run.items, b.run.items);
  freeIfLarge(a.run.items.length);
  const shared = measures.filter(({ statistic }) => !statistic).map(({ name, span, values }) => ({
    name,
    span,
    values,
    ...pairing.differences(values[i], values[j]),
  }))
    .filter(({ n }) => n > 0);
  const intervals = bootstrapIntervals(shared, resamplingOf);
  const [idsOfA, idsOfB] = [a, b].map(({ run }) => perId(run.items));
  const ofMeans = shared.map(({ name, span, values, n, meanOfA, ...data }, m): Tested => {
    // On a few ids, the stretched interval can reach past the greatest difference there can be.
    const [ci_low, ci_high] = intervals[m]?.map((end) => Math.max(-span, Math.min(span, end))) ?? [null, null];
    const clusters = data.sums.length;
    const p = signFlipTest(data, resamplingOf(clusters));
    const diff = meanDifference(data);
    const row = { metric: name, a: a.name, b: b.name, n, diff, ci_low, ci_high, p, clusters };
    if (n === values[i].length && n === values[j].length) return row;
    const shown = meanOrNull(idsOfB.collapse(values[j]))! - meanOrNull(idsOfA.collapse(values[i]))!;
    return Math.abs(diff - shown) > 1e-9 * span ? { ...row, shared_means: [meanOfA, meanOfA + diff] } : row;
  });
  const rows = measures.flatMap((measure) =>
    measure.statistic
      ? testStatistic(measure, [a, b], [measure.values[i], measure.values[j]], resamplingOf) ?? []
      : ofMeans.filter(({ metric }) => metric === measure.name)
  );
  return { rows, unshared: pairing.unshared };
}

/** Tests a measure that is no mean, taking it anew in each resample. Undefined if either system has no figure. */
function testStatistic(
  { name, span, maxDifference = span, statistic, isExtreme }: Measure,
  [a, b]: System[],
  values: Measure["values"],
  resamplingOf: (clusters: number) => Resampling,
): Tested | undefined {
  const [inA, inB] = [a, b].map(({ run }, side) => resultsById(run.items, values[side]));
  const ids = [...inA.keys()].filter((id) => inB.has(id));
  if (ids.length === 0) return undefined;
  const [ofA, ofB] = [inA, inB].map((results) => ids.map((id) => results.get(id)!));
  const clusters = indexClusters(ofA.map(({ items }) => clusterOf(items[0])));
  const paired = new PairedStatistic(statistic!([...ofA, ...ofB]), clusters);
  const diff = paired.difference;
  if (!Number.isFinite(diff)) return undefined;
  const resampling = resamplingOf(clusters.count);
  const interval = isExtreme ? null : paired.interval(resampling);
  const [ci_low, ci_high] = interval?.map((end) => Math.max(-maxDifference, Math.min(maxDifference, end))) ??
    [null, null];
  const p = paired.pValue(resampling);
  const row = { metric: name, a: a.name, b: b.name, n: ids.length, diff, ci_low, ci_high, p, clusters: clusters.count };
  if (ids.length === inA.size && ids.length === inB.size) return row;
  const [shownA, shownB] = [a, b].map(({ run }, side) => statisticOf(statistic!, run.items, values[side]) ?? NaN);
  return Math.abs(diff - (shownB - shownA)) <= 1e-9 * span ? row : { ...row, shared_means: paired.values };
}

/** Holm's correction over a family of rows. The function gives any other row a `p_holm` of 1. */
export function correctedOver(family: readonly Tested[]): (row: Tested) => Difference {
  const adjusted = new Map(holm(family.map(({ p }) => p)).map((p, i) => [family[i], p]));
  return (row) => {
    const { clusters: _, ...difference } = row;
    return { ...difference, p_holm: adjusted.get(row) ?? 1 };
  };
}

/** The fewest clusters that can give a finding among so many tests: the least p-value is that of all agreeing. */
export function clustersNeeded(tests: number): number {
  return Math.floor(Math.log2(Math.max(1, tests) / ALPHA)) + 2;
}

export function defaultResamples(clusters: number): number {
  return Math.max(1000, Math.min(10_000, Math.round(5e7 / clusters)));
}
