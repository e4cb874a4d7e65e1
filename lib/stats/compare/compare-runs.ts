import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { counted, nameSome } from "../../base/text.ts";
import { caveatsOf, freeIfLarge, type Kind, kindOf, type LoadedRun, type Measure, type System } from "../kind.ts";
import { bootstrapIntervals, holm, meanDifference, signFlipTest } from "../math/paired.ts";
import { Pairing } from "./pair-up.ts";

/** How `b` differs from `a` on the `n` ids that both have a value for. */
export interface Difference {
  metric: string;
  a: string;
  b: string;
  n: number;
  /** b − a. */
  diff: number;
  /** The 95% interval, not corrected for the number of rows; null for a single cluster. */
  ci_low: number | null;
  ci_high: number | null;
  p: number;
  /** Corrected over all the rows of the comparison. */
  p_holm: number;
}

export interface ComparisonOf<L extends LoadedRun = LoadedRun, Mode extends string = string> {
  entrants: System<L>[];
  /** For each of them, how many results its means are over, and how many are missing or ended in an error. */
  counts: { n: number; missing: number; failed: number }[];
  measures: Measure[];
  differences: Difference[];
  /** How missing results were counted, and the same as a sentence; null if there are none. */
  mode: Mode | null;
  modeNote: string | null;
  /** One for each of the entrants, if their kind has any. */
  signatures?: string[];
  caveats: string[];
}

export interface ResampleOptions {
  seed?: number;
  /** Default 10,000; fewer, down to 1,000, for runs of over 5,000 ids. */
  resamples?: number;
  /** Compare the first with each of the others, not every pair. */
  baseline?: boolean;
}

/** The level below which a corrected p-value is taken to show a difference. */
export const ALPHA = 0.05;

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
  const kind = kindOf(kinds, runs[0]);
  const other = runs.find((run) => run.kind !== kind.name);
  if (other) {
    throw new ValidationError(
      `cannot compare ${runs[0].name} (${kind.name}) with ${other.name} (${other.kind}): name runs of one kind`,
    );
  }
  const systems = kind.systems?.(runs) ?? systemsOf(runs);
  const { measures, sizes, mode, signatures, caveats: own = [] } = kind.measures(systems, options);
  const pairs = systems.flatMap((_, a) => systems.map((_, b) => [a, b])).filter(([a, b]) =>
    a < b && !(baseline && a > 0)
  );
  const caveats = [...systems.flatMap((system) => systemCaveats(kind, system)), ...own];
  const resamplingOf = (clusters: number) => ({ seed, resamples: options.resamples ?? defaultResamples(clusters) });
  let mostClusters = 0;

  const rows = pairs.flatMap(([i, j]) => {
    const [a, b] = [systems[i], systems[j]];
    const pairing = new Pairing(a.run.items, b.run.items);
    freeIfLarge(a.run.items.length);
    const shared = measures.map(({ name, span, values }) => ({
      name,
      span,
      ...pairing.differences(values[i], values[j]),
    }))
      .filter(({ n }) => n > 0);
    const intervals = bootstrapIntervals(shared, resamplingOf);
    const compared = shared.map(({ name, span, n, ...data }, m) => {
      mostClusters = Math.max(mostClusters, data.sums.length);
      // On a few ids, the stretched interval can reach past the greatest difference there can be.
      const [ci_low, ci_high] = intervals[m]?.map((end) => Math.max(-span, Math.min(span, end))) ?? [null, null];
      const p = signFlipTest(data, resamplingOf(data.sums.length));
      return { metric: name, a: a.name, b: b.name, n, diff: meanDifference(data), ci_low, ci_high, p };
    });
    if (compared.length === 0) throw new ValidationError(`${a.name} and ${b.name} have no id with a result in both`);
    const skipped = measures.map(({ name }) => name).filter((name) => !compared.some(({ metric }) => metric === name));
    caveats.push(...pairCaveats(a, b, pairing.unshared, skipped));
    caveats.push(...(kind.unlike?.(a.run, b.run) ?? []).map((how) => `${a.name} and ${b.name} ${how}`));
    return compared;
  });
  // The least p-value that flipping signs can give is that of every cluster agreeing.
  const needed = Math.floor(Math.log2(rows.length / ALPHA)) + 2;
  if (mostClusters < needed) {
    caveats.push(
      `No difference can be shown on ${
        counted(mostClusters, "shared id or cluster", "shared ids or clusters")
      }: it takes ${needed}`,
    );
  }
  const adjusted = holm(rows.map(({ p }) => p));
  const differences = rows.map((row, i) => ({ ...row, p_holm: adjusted[i] }));
  const counts = systems.map(({ run: { items } }, i) => {
    const having = (status: string) => items.filter((item) => kind.status(item) === status);
    // An id's items lie together.
    const n = sizes?.[i] ?? having("scored").filter(({ id }, at, scored) => id !== scored[at - 1]?.id).length;
    return { n, missing: having("missing").length, failed: having("failed").length };
  });
  return {
    entrants: systems,
    counts,
    measures,
    differences,
    mode: mode?.name ?? null,
    modeNote: mode?.note ?? null,
    signatures,
    caveats,
  };
}

/** A run with several models is as many systems. */
export function systemsOf(runs: readonly LoadedRun[]): System[] {
  return runs.flatMap((run) => {
    if (run.items.every(({ model }) => model === run.items[0].model)) return [{ name: run.name, run }];
    const byModel = [...groupBy(run.items, ({ model }) => model)];
    const prefix = runs.length > 1 ? `${run.name}/` : "";
    return byModel.map(([model, items]) => ({ name: `${prefix}${model}`, run: { ...run, items } }));
  });
}

/** A system's mean value for each id, so that an id weighs the same however often it was repeated. */
export function valuesById({ run: { items } }: System, values: readonly (number | null)[]): Map<string, number> {
  const means = new Map<string, number>();
  let [sum, count] = [0, 0];
  values.forEach((value, i) => {
    // An id's items lie together.
    if (items[i].id !== items[i - 1]?.id) sum = count = 0;
    if (value !== null) means.set(items[i].id, (sum += value) / ++count);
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

/** A message for each measure on which a system is worse than the first, or can't be held against it. */
export function regressions({ entrants: [first, ...others], measures, differences }: ComparisonOf): string[] {
  const directed = measures.filter(({ better, values }) => better && values[0].some((value) => value !== null));
  if (directed.every(({ isSecondary }) => isSecondary)) {
    throw new ValidationError(
      "--fail-on-regression: these runs have no labels, so name the good answer with --positive-label",
    );
  }
  return others.flatMap(({ name: b }) =>
    directed.flatMap(({ name }) => {
      const row = differences.find((one) => one.a === first.name && one.b === b && one.metric === name);
      if (!row) return `regression: ${b} has no ${name} to hold against ${first.name}'s`;
      const figures = `${row.diff.toPrecision(3)}, p_holm ${row.p_holm.toPrecision(2)}`;
      return findingOf(row, measures) === "worse"
        ? `regression: ${b} is worse than ${first.name} on ${name} (${figures})`
        : [];
    })
  );
}

function defaultResamples(clusters: number): number {
  return Math.max(1000, Math.min(10_000, Math.round(5e7 / clusters)));
}

function systemCaveats(kind: Kind, { name, run }: System): string[] {
  const failed = run.items.filter((item) => kind.status(item) === "failed").map(({ id }) => id);
  const left = `${counted(failed.length, "result")} that ended in an error: ${nameSome([...new Set(failed)])}`;
  return [...caveatsOf(run), ...failed.length > 0 ? [`The comparison leaves out ${left}`] : []]
    .map((caveat) => `${name}: ${caveat}`);
}

function pairCaveats(a: System, b: System, unshared: string[], skipped: string[]): string[] {
  const say = (names: string[], what: string) =>
    names.length > 0 ? `${a.name} and ${b.name} ${what}: ${nameSome(names)}` : [];
  return [
    say(unshared, `are not compared on ${counted(unshared.length, "id")} that only one of them has`),
    say(skipped, "are not compared on what one of them lacks"),
  ].flat();
}
