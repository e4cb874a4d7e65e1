import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { counted, listNames } from "../../base/text.ts";
import { chooseMetrics, type MetricOptions } from "../choose-metrics.ts";
import { costMeasures, costNotes } from "../costs.ts";
import { findField } from "../gates/parse.ts";
import type { FurtherMeasure, Kind, LoadedRun, Measure, Measured, MeasureOptions, System } from "../kind.ts";
import { freeIfLarge, kindOf, runCaveats } from "../kind.ts";
import { hasAnyValue, hasCandidates, sampleOf } from "../per-id.ts";
import { compareModels } from "./baselines.ts";
import { findGroups, type Group, selectGroup } from "./groups.ts";
import { judgeScores } from "./judge-scores.ts";

/** How many ids a system's means cover, and how many of its results are missing or ended in an error. */
export interface Counts {
  n: number;
  missing: number;
  failed: number;
}

/** Systems with their values, before any test. */
export interface Leaderboard<L extends LoadedRun = LoadedRun, Mode extends string = string>
  extends Pick<Measured, "measures" | "signatures" | "profiles" | "paperNotes" | "lacks"> {
  systems: System<L>[];
  counts: Counts[];
  /** The cost columns of generated predictions that are not among `measures`. They are neither ranked nor tested. */
  costs: Measure[];
  /** How missing predictions were counted, as the mode's name and as a sentence. Null if none is missing. */
  mode: Mode | null;
  modeNote: string | null;
  caveats: string[];
  /** Sentences that explain the columns added by `judges`. */
  judgeNotes?: string[];
  /** The names of the systems that have nothing to measure. */
  unmeasured?: string[];
  /** The field that the runs are grouped by, and its values. Absent unless the runs were loaded with `groupBy`. */
  groupBy?: string;
  groups?: (Group & { counts: Counts[] })[];
}

export interface LeaderboardOptions extends MeasureOptions {
  /** The field that the runs were loaded with as `groupBy`. It is used in headings. */
  groupBy?: string;
  /** Text to show in place of a row's name, such as `{ "gpt4v-0412": "GPT-4V" }`. */
  labels?: Readonly<Record<string, string>>;
  /** A `judge --bench` run for each `bench` run, in any order. Their scores become another column. */
  judges?: readonly LoadedRun[];
  /** Among runs of several models, compare each model and each of a panel's judges only with its baseline. */
  failOnRegression?: boolean;
}

/** Splits runs of one kind into systems, and collects each system's values of the chosen metrics. */
export function buildLeaderboard(
  kinds: readonly Kind[],
  runs: readonly LoadedRun[],
  options: LeaderboardOptions,
): Leaderboard {
  const kind = kindOf(kinds, runs[0]);
  const other = runs.find((run) => run.kind !== kind.name);
  if (other) {
    const both = `${runs[0].name} (${kind.name}) with ${other.name} (${other.kind})`;
    throw new ValidationError(`cannot compare ${both}: name runs of one kind`);
  }
  const systems = withLabels(kind.systems?.(runs, options) ?? splitIntoSystems(runs), options.labels);
  const groups = findGroups(systems, options.groupBy);
  const measured = kind.measures(systems, options);
  const { measures: usual, further = [], isCounted, mode: kindMode, caveats = [], ...notes } = measured;
  const judged = options.judges?.length ? judgeScores(kinds, systems, options.judges, options) : undefined;
  const judgeMeasures = judged?.measures ?? [];
  const measures = chosenMeasures(kind, [...usual, ...judgeMeasures, ...further], options);
  // A judge's column was asked for, so it stays even if `metrics` names only image metrics.
  if (!judgeMeasures.some((measure) => measures.includes(measure))) measures.push(...judgeMeasures);

  const countsIn = (group?: Group) =>
    systems.map((system, s) => countResults(kind, system, group?.places[s] ?? system.run.items.keys(), isCounted?.(s)));
  const skipsMissing = ({ run }: System, s: number) =>
    run.items.some((item, i) => kind.status(item) === "missing" && measures[0]?.values[s][i] === null);
  const mode = kindMode ?? (systems.some(skipsMissing) ? RAW_MODE : undefined);
  const isMeasured = kind.isMeasured ?? ((item) => kind.status(item) === "scored");
  return {
    ...notes,
    systems,
    measures,
    costs: costMeasures(systems).filter(({ name }) => !measures.some((measure) => measure.name === name))
      .map((measure) => ({ ...measure, better: null })),
    counts: countsIn(),
    unmeasured: systems.filter(({ run }) => !run.items.some(isMeasured)).map(({ name }) => name),
    mode: mode?.name ?? null,
    modeNote: mode?.note ?? null,
    judgeNotes: judged?.notes,
    caveats: [...systems.flatMap((system) => systemCaveats(kind, system)), ...caveats, ...judged?.caveats ?? []],
    ...groups.length > 0 &&
      { groupBy: options.groupBy ?? "group", groups: groups.map((group) => ({ ...group, counts: countsIn(group) })) },
  };
}

const RAW_MODE = { name: "raw", note: "Missing predictions are left out." };

/** Renames systems. A label's key is a system's name, or the path that its run was loaded by. */
export function withLabels(systems: System[], labels: LeaderboardOptions["labels"] = {}): System[] {
  const names = [...new Set(systems.map(({ name }) => name))];
  const renamed = new Map<string, string>();
  for (const [key, label] of Object.entries(labels)) {
    const system = systems.find(({ name, run }) => key === name || name === run.name && key === run.namedAs);
    if (!system) throw new ValidationError(`--label ${key}: expected one of ${listNames(names, 30)}`);
    if (renamed.has(system.name)) throw new ValidationError(`--label ${key}: ${system.name} already has a label`);
    if (label.trim() === "") throw new ValidationError(`--label ${key}: the label is empty`);
    renamed.set(system.name, label);
  }
  const shown = names.map((name) => renamed.get(name) ?? name);
  const repeated = shown.find((name, i) => shown.indexOf(name) < i);
  if (repeated !== undefined) throw new ValidationError(`--label: two rows would be called ${repeated}`);
  return systems.map((system) => ({ ...system, name: renamed.get(system.name) ?? system.name }));
}

/** Picks the measures that `--metrics` names. Any name that a gate accepts works too. */
function chosenMeasures(kind: Kind, offered: (Measure | FurtherMeasure)[], { metrics }: MetricOptions): Measure[] {
  const names = offered.map(({ name }) => name);
  const expand = (word: string) => {
    const field = findField(word, kind)?.name.toLowerCase();
    const exact = names.filter((name) => name.toLowerCase() === field || name === `mean_${field}`);
    const matches = exact.length > 0 ? exact : names.filter((name) => field && name.startsWith(`${field}.`));
    return kind.metricsNamed?.(word) ?? (matches.length > 0 ? matches : undefined);
  };
  return chooseMetrics(offered, metrics, expand).map((chosen) => {
    if (!("isFurther" in chosen)) return chosen;
    const measure = chosen.measure();
    if (measure.values.some(hasAnyValue)) return measure;
    throw new ValidationError(`--metrics: no run has a value for ${measure.name}`);
  });
}

/** Yields each group of a comparison as a separate comparison, one at a time because each copies its values. */
export function* groupComparisons<S extends Leaderboard>(whole: S): Generator<S & { group: string | null }> {
  for (const group of whole.groups ?? []) {
    freeIfLarge(whole.systems[0].run.items.length, { full: false });
    const { places: _, ...groupFields } = group;
    const costs = selectGroup({ ...whole, measures: whole.costs }, group).measures;
    yield { ...whole, ...selectGroup(whole, group), costs, ...groupFields, groups: undefined, caveats: [] };
  }
}

/** Returns one labelled signature if all the systems share it, and otherwise one for each system. */
export function labelledSignatures({ signatures = [], systems }: Leaderboard): [label: string, signature: string][] {
  if (new Set(signatures).size === 1) return [["Signature", signatures[0]]];
  return signatures.map((signature, i) => [`Signature of ${systems[i].name}`, signature]);
}

/** Returns the sentences that go under any table of the systems' means. */
export function leaderboardNotes(board: Leaderboard): string[] {
  const isWeighted = board.systems.some(({ run }) => hasCandidates(run.items));
  const weighting =
    "Each id weighs 1, however many candidates it has. n counts ids, and other counts are of candidates.";
  const unsupported = board.lacks?.flatMap(({ notes }) => notes) ?? [];
  const columns = [...board.judgeNotes ?? [], ...costNotes(board.systems)];
  return [...isWeighted ? [weighting] : [], ...columns, ...unsupported, ...profileNotes(board)];
}

/** Says on how many samples the profiles differ. Systems with the same count share a sentence. */
export function profileNotes({ systems, profiles = [] }: Leaderboard): string[] {
  return [...groupBy(profiles.keys(), (s) => profiles[s].note)].filter(([note]) => note).map(([note, same]) =>
    systems.length > 1 ? `${same.map((s) => systems[s].name).join(", ")}: ${note}.` : `${note}.`
  );
}

function countResults(kind: Kind, { run }: System, indices: Iterable<number>, isCounted?: (index: number) => boolean) {
  const counts: Counts = { n: 0, missing: 0, failed: 0 };
  let previousId: string | undefined;
  for (const i of indices) {
    const status = kind.status(run.items[i]);
    if (status !== "scored") counts[status]++;
    if (!(isCounted?.(i) ?? status === "scored")) continue;
    // The items of one id are adjacent.
    if (sampleOf(run.items[i]) !== previousId) counts.n++;
    previousId = sampleOf(run.items[i]);
  }
  return counts;
}

/** Returns a system for each model of each run. */
export function splitIntoSystems(runs: readonly LoadedRun[]): System[] {
  return runs.flatMap((run) => {
    if (run.items.every(({ model }) => model === run.items[0].model)) return [{ name: run.name, run }];
    const inOrder = compareModels(run);
    const byModel = [...groupBy(run.items, ({ model }) => model)].sort(([a], [b]) => inOrder(a, b));
    const prefix = runs.length > 1 ? `${run.name}/` : "";
    return byModel.map(([model, items]) => ({ name: `${prefix}${model}`, run: { ...run, items } }));
  });
}

function systemCaveats(kind: Kind, { name, run }: System): string[] {
  const failed = run.items.filter((item) => kind.status(item) === "failed").map(({ id }) => id);
  const errors = `${counted(failed.length, "result")} that ended in an error: ${listNames([...new Set(failed)])}`;
  return [...runCaveats(run), ...failed.length > 0 ? [`The comparison leaves out ${errors}`] : []]
    .map((caveat) => `${name}: ${caveat}`);
}
