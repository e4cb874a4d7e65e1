import { ValidationError } from "../../base/errors.ts";
import { counted, listNames } from "../../base/text.ts";
import { type Item, type Kind, kindOf, type LoadedRun, type Measure, type System } from "../kind.ts";
import type { Resampling } from "../math/resampled-means.ts";
import { meanOrNull } from "../per-id.ts";
import { resultsById } from "../statistics.ts";
import { findBaselines } from "./baselines.ts";
import { ALPHA, clustersNeeded, correctedOver, defaultResamples, type Difference, testPair } from "./differences.ts";
import { type Group, testGroups } from "./groups.ts";
import type { Counts, Leaderboard, LeaderboardOptions } from "./leaderboard.ts";
import { buildLeaderboard, groupComparisons, splitIntoSystems } from "./leaderboard.ts";
import { type Rounds, roundsOf } from "./rounds.ts";

export { ALPHA, type Difference, groupComparisons, splitIntoSystems };

/** One group of a comparison. {@link groupComparisons} turns each into a separate comparison. */
export type ComparedGroup = Group & { counts: Counts[]; differences: Difference[] };

export interface ComparisonOf<L extends LoadedRun = LoadedRun, Mode extends string = string>
  extends Leaderboard<L, Mode> {
  differences: Difference[];
  /** Whether each model was compared only with its baseline. */
  isByModel?: boolean;
  /** How the share of errors differs from the baseline's, unless that is a measure. Whole runs have no `group`. */
  errorRates?: (Difference & { group?: string | null })[];
  groups?: ComparedGroup[];
  /** The gain of each round, for the systems that have several. */
  rounds?: Rounds;
}

export interface ResampleOptions extends LeaderboardOptions {
  /** The seed of the resampling. @default 0 */
  seed?: number;
  /** How many resamples to draw. Runs of over 5,000 ids get fewer by default, down to 1,000. @default 10000 */
  resamples?: number;
  /** Compare the first run with each of the others, instead of every pair. @default false */
  baseline?: boolean;
}

/** Thrown when a system has no result at all that could be compared. */
export class UnmeasuredError extends ValidationError {}

/** Compares runs of one kind, or the models of one run, pair by pair. The same seed gives the same numbers. */
export function compareSystems(
  kinds: readonly Kind[],
  runs: readonly LoadedRun[],
  options: ResampleOptions = {},
): ComparisonOf {
  const { seed = 0, baseline = false } = options;
  if (splitIntoSystems(runs).length < 2) {
    throw new ValidationError("name at least two runs to compare, or one with several models");
  }
  const { groups, ...whole } = buildLeaderboard(kinds, runs, options);
  const { systems, measures, caveats } = whole;
  const kind = kindOf(kinds, runs[0]);
  const baselines = findBaselines(systems).pairs;
  const hasSeveralModels = runs.length > 1 && systems.length > runs.length;
  const isByModel = options.failOnRegression && hasSeveralModels && baselines.length > 0;
  const allPairs = systems.flatMap((_, a) => systems.map((_, b) => [a, b])).filter(([a, b]) => a < b);
  const pairs = isByModel ? baselines : allPairs.filter(([a]) => !baseline || a === 0);
  const resamplingOf = (clusters: number) => ({ seed, resamples: options.resamples ?? defaultResamples(clusters) });

  const rows = pairs.flatMap((pair) => {
    const [a, b] = pair.map((i) => systems[i]);
    const both = `${a.name} and ${b.name}`;
    const { rows, unshared } = testPair(whole, pair, resamplingOf);
    if (rows.length === 0) {
      const empty = [a, b].find(({ name }) => whole.unmeasured?.includes(name));
      const problem = `${both} have no id with a result in both`;
      throw empty ? new UnmeasuredError(`${problem}: ${empty.name} has none`) : new ValidationError(problem);
    }
    const skipped = measures.map(({ name }) => name).filter((name) => !rows.some(({ metric }) => metric === name));
    if (unshared.length > 0) {
      const ids = counted(unshared.length, "id");
      caveats.push(`${both} are not compared on ${ids} that only one of them has: ${listNames(unshared)}`);
    }
    if (skipped.length > 0) {
      caveats.push(`${both} are not compared on metrics that one of them lacks: ${listNames(skipped)}`);
    }
    caveats.push(...(kind.unlike?.(a.run, b.run) ?? []).map((how) => `${both} ${how}`));
    return rows;
  });
  const maxClusters = Math.max(...rows.map(({ clusters }) => clusters));
  if (maxClusters < clustersNeeded(rows.length)) {
    const shared = counted(maxClusters, "shared id or cluster", "shared ids or clusters");
    caveats.push(`No difference can be significant on ${shared}: that needs ${clustersNeeded(rows.length)}`);
  }
  // Groups use the whole runs' number of resamples, so together they cost about as much as the whole runs.
  const resampling = resamplingOf(maxClusters);
  const measuresErrors = measures.some(({ name }) => name === ERROR_RATE);
  const errorRates = measuresErrors ? [] : testErrorRates(kind, { systems, groups }, baselines, resampling);
  const rounds = roundsOf(kind, systems, options, measures);
  const compared = { ...whole, differences: rows.map(correctedOver(rows)), errorRates, isByModel, rounds };
  if (!groups) return compared;
  const tested = testGroups(whole, groups, pairs, resampling);
  caveats.push(...tested.caveats);
  return { ...compared, groups: groups.map((group, g) => ({ ...group, differences: tested.differences[g] })) };
}

/** Returns a system's mean value for each id, so that an id weighs the same however often it was repeated. */
export function valuesById({ run }: System, values: readonly (number | null)[]): Map<string, number> {
  return new Map([...resultsById(run.items, values)].map(([id, results]) => [id, meanOrNull(results.values)!]));
}

/** Returns how `b` compares with `a`, or null if the difference is not significant. */
export function describeFinding({ metric, diff, p_holm }: Difference, measures: readonly Measure[]) {
  if (p_holm >= ALPHA) return null;
  const direction = diff > 0 ? "higher" : "lower";
  const better = measures.find(({ name }) => name === metric)?.better;
  if (!better) return direction;
  return better === direction ? "better" : "worse";
}

const ERROR_RATE = "error_rate";

/**
 * Tests the share of errors, which the means leave out, for each pair whose second system has any. These p-values are
 * corrected separately from the measures', so that an error does not reduce the power of those tests.
 */
function testErrorRates(
  kind: Kind,
  { systems, groups = [] }: { systems: System[]; groups?: readonly Group[] },
  pairs: readonly number[][],
  resampling: Resampling,
): ComparisonOf["errorRates"] {
  const hasFailed = (item: Item) => kind.status(item) === "failed";
  const errorShare = (item: Item) =>
    item.calls ? item.calls.filter(hasFailed).length / item.calls.length : Number(hasFailed(item));
  const failing = pairs.filter(([, b]) => systems[b].run.items.some(errorShare));
  if (failing.length === 0) return [];
  const values = systems.map(({ run }) => run.items.map(errorShare));
  const measures: Measure[] = [{ name: ERROR_RATE, better: "lower", span: 1, values }];
  const rows = failing.flatMap((pair) => testPair({ systems, measures }, pair, () => resampling).rows);
  const inGroups = testGroups({ systems, measures }, groups, failing, resampling).differences;
  return [
    ...rows.map(correctedOver(rows)),
    ...inGroups.flatMap((rows, g) => rows.map((row) => ({ ...row, group: groups[g].group }))),
  ];
}
