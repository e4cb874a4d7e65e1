import { ValidationError } from "../../base/errors.ts";
import { counted, nameSome } from "../../base/text.ts";
import { type Kind, kindOf, type LoadedRun, type Measure, type System } from "../kind.ts";
import { sampleOf } from "../per-id.ts";
import { baselinesOf } from "./baselines.ts";
import { ALPHA, clustersNeeded, correctedOver, defaultResamples, type Difference, testPair } from "./differences.ts";
import { ERROR_RATE, type ErrorDifference, testErrorRates } from "./error-rates.ts";
import { type Group, testGroups } from "./groups.ts";
import {
  type Counts,
  groupComparisons,
  type Leaderboard,
  leaderboardOf,
  type LeaderboardOptions,
  systemsOf,
} from "./leaderboard.ts";

export { ALPHA, type Difference, groupComparisons, systemsOf };

export interface ComparisonOf<L extends LoadedRun = LoadedRun, Mode extends string = string>
  extends Leaderboard<L, Mode> {
  differences: Difference[];
  /** Each model was compared only with its baseline. */
  isByModel?: boolean;
  /** For regressions: how the rate of errors differs from the baseline's, unless that is one of the measures. */
  errorRates?: ErrorDifference[];
  /** {@link groupComparisons} gives each as a comparison of its own. */
  groups?: (Group & { counts: Counts[]; differences: Difference[] })[];
}

export interface ResampleOptions extends LeaderboardOptions {
  seed?: number;
  /** Default 10,000; fewer, down to 1,000, for runs of over 5,000 ids. */
  resamples?: number;
  /** Compare the first with each of the others, not every pair. */
  baseline?: boolean;
  /** Among runs of several models, compare each model only with its baseline, and a panel's judges too. */
  failOnRegression?: boolean;
}

/** A system has no result at all that could be compared. */
export class UnmeasuredError extends ValidationError {}

/** Compares runs of one kind, or the models of one run, pair by pair. The same seed gives the same figures. */
export function compareSystems(
  kinds: readonly Kind[],
  runs: readonly LoadedRun[],
  options: ResampleOptions = {},
): ComparisonOf {
  const { seed = 0, baseline = false } = options;
  if (systemsOf(runs).length < 2) {
    throw new ValidationError("name at least two runs to compare, or one with several models");
  }
  const { groups, ...whole } = leaderboardOf(kinds, runs, options);
  const { systems, measures, caveats } = whole;
  const held = baselinesOf(systems).pairs;
  const isByModel = options.failOnRegression && runs.length > 1 && systems.length > runs.length && held.length > 0;
  const pairs = isByModel ? held : systems.flatMap((_, a) => systems.map((_, b) => [a, b]))
    .filter(([a, b]) => a < b && !(baseline && a > 0));
  const resamplingOf = (clusters: number) => ({ seed, resamples: options.resamples ?? defaultResamples(clusters) });

  const rows = pairs.flatMap((pair) => {
    const [a, b] = pair.map((i) => systems[i]);
    const { rows, unshared } = testPair(whole, pair, resamplingOf);
    const empty = [a, b].find(({ name }) => whole.unmeasured?.includes(name));
    if (rows.length === 0 && empty) {
      throw new UnmeasuredError(`${a.name} and ${b.name} have no id with a result in both: ${empty.name} has none`);
    }
    if (rows.length === 0) throw new ValidationError(`${a.name} and ${b.name} have no id with a result in both`);
    const skipped = measures.map(({ name }) => name).filter((name) => !rows.some(({ metric }) => metric === name));
    caveats.push(...pairCaveats(a, b, unshared, skipped));
    caveats.push(...(kindOf(kinds, a.run).unlike?.(a.run, b.run) ?? []).map((how) => `${a.name} and ${b.name} ${how}`));
    return rows;
  });
  const [most, needed] = [Math.max(...rows.map(({ clusters }) => clusters)), clustersNeeded(rows.length)];
  if (most < needed) {
    const shared = counted(most, "shared id or cluster", "shared ids or clusters");
    caveats.push(`No difference can be shown on ${shared}: it takes ${needed}`);
  }
  const differences = rows.map(correctedOver(rows));
  const errorRates = measures.some(({ name }) => name === ERROR_RATE)
    ? []
    : testErrorRates(kindOf(kinds, runs[0]), { systems, groups }, held, resamplingOf(most));
  const compared = { ...whole, differences, errorRates, isByModel };
  if (!groups) return compared;
  // With the whole runs' number of resamples, the groups together cost about as much as those.
  const tested = testGroups(whole, groups, pairs, resamplingOf(most));
  caveats.push(...tested.caveats);
  return {
    ...compared,
    groups: groups.map((one, g) => ({ ...one, differences: tested.differences[g] })),
  };
}

/** A system's mean value for each id, so that an id weighs the same however often it was repeated. */
export function valuesById({ run: { items } }: System, values: readonly (number | null)[]): Map<string, number> {
  const means = new Map<string, number>();
  let [sum, count] = [0, 0];
  values.forEach((value, i) => {
    // An id's items lie together.
    if (i > 0 && sampleOf(items[i]) !== sampleOf(items[i - 1])) sum = count = 0;
    if (value !== null) means.set(sampleOf(items[i]), (sum += value) / ++count);
  });
  return means;
}

/** What a difference shows of `b` against `a`; null if it may be chance. */
export function findingOf({ metric, diff, p_holm }: Difference, measures: readonly Measure[]) {
  if (p_holm >= ALPHA) return null;
  const direction = diff > 0 ? "higher" : "lower";
  const better = measures.find(({ name }) => name === metric)?.better;
  return better ? (better === direction ? "better" : "worse") : direction;
}

function pairCaveats(a: System, b: System, unshared: string[], skipped: string[]): string[] {
  const say = (names: string[], what: string) =>
    names.length > 0 ? `${a.name} and ${b.name} ${what}: ${nameSome(names)}` : [];
  return [
    say(unshared, `are not compared on ${counted(unshared.length, "id")} that only one of them has`),
    say(skipped, "are not compared on what one of them lacks"),
  ].flat();
}
