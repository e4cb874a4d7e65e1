import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { counted, nameSome } from "../../base/text.ts";
import { chooseMetrics, type MetricOptions } from "../choose-metrics.ts";
import { findField } from "../gates/fields.ts";
import {
  caveatsOf,
  freeIfLarge,
  type FurtherMeasure,
  type Kind,
  kindOf,
  type LoadedRun,
  type Measure,
  type Measured,
  type System,
} from "../kind.ts";
import { hasCandidates, sampleOf } from "../per-id.ts";
import { type Group, groupsOf, within } from "./groups.ts";

/** How many ids a system's means are over, and how many results are missing or ended in an error. */
export interface Counts {
  n: number;
  missing: number;
  failed: number;
}

/** Systems with their values, before any test. */
export interface Leaderboard<L extends LoadedRun = LoadedRun, Mode extends string = string> {
  systems: System<L>[];
  counts: Counts[];
  measures: Measure[];
  /** How missing results were counted, and the same as a sentence; null if there are none. */
  mode: Mode | null;
  modeNote: string | null;
  /** One for each of the systems, if their kind has any. */
  signatures?: string[];
  profiles?: Measured["profiles"];
  caveats: string[];
  paperNotes?: string[];
  lacks?: Measured["lacks"];
  /** The systems that have nothing to measure, by name. */
  unmeasured?: string[];
  /** The field that the runs are broken down by, and its values; absent unless they were loaded with `groupBy`. */
  groupBy?: string;
  groups?: (Group & { counts: Counts[] })[];
}

export interface LeaderboardOptions extends MetricOptions {
  /** The field that the runs were loaded with as `groupBy`, for headings. */
  groupBy?: string;
}

/** The systems of one run or more of one kind, with their values of the chosen metrics. */
export function leaderboardOf(
  kinds: readonly Kind[],
  runs: readonly LoadedRun[],
  options: LeaderboardOptions,
): Leaderboard {
  const kind = kindOf(kinds, runs[0]);
  const other = runs.find((run) => run.kind !== kind.name);
  if (other) {
    throw new ValidationError(
      `cannot compare ${runs[0].name} (${kind.name}) with ${other.name} (${other.kind}): name runs of one kind`,
    );
  }
  const systems = kind.systems?.(runs, options) ?? systemsOf(runs);
  const groups = groupsOf(systems, options.groupBy);
  const measured = kind.measures(systems, options);
  const { isCounted, mode, signatures, profiles, lacks, paperNotes, caveats = [] } = measured;
  const isMeasured = kind.isMeasured ?? ((item) => kind.status(item) === "scored");
  const countsIn = (group?: Group) =>
    systems.map((system, s) => countsOf(kind, system, group?.places[s] ?? system.run.items.keys(), isCounted?.(s)));
  return {
    systems,
    counts: countsIn(),
    measures: chosenMeasures(kind, measured, options),
    unmeasured: systems.filter(({ run }) => !run.items.some(isMeasured)).map(({ name }) => name),
    mode: mode?.name ?? null,
    modeNote: mode?.note ?? null,
    signatures,
    profiles,
    lacks,
    paperNotes,
    caveats: [...systems.flatMap((system) => systemCaveats(kind, system)), ...caveats],
    ...groups.length > 0 &&
      { groupBy: options.groupBy ?? "group", groups: groups.map((one) => ({ ...one, counts: countsIn(one) })) },
  };
}

/** The measures that `--metrics` names, by any name that a gate takes too. */
function chosenMeasures(kind: Kind, { measures, further = [] }: Measured, { metrics }: MetricOptions): Measure[] {
  const offered = [...measures, ...further];
  const expand = (word: string) => {
    const field = findField(word, kind)?.name.toLowerCase();
    const names = offered.map(({ name }) => name);
    const same = names.filter((name) => name.toLowerCase() === field);
    const meant = same.length > 0 ? same : names.filter((name) => field && name.startsWith(`${field}.`));
    return kind.metricsNamed?.(word) ?? (meant.length > 0 ? meant : undefined);
  };
  return chooseMetrics<Measure | FurtherMeasure>(offered, metrics, expand).map((chosen) => {
    if (!("isFurther" in chosen)) return chosen;
    const measure = chosen.measure();
    if (measure.values.some((own) => own.some((value) => value !== null))) return measure;
    throw new ValidationError(`--metrics: no run has a value for ${measure.name}`);
  });
}

/** Each group of a comparison as a comparison of its own. They are made one at a time, since each copies its values. */
export function* groupComparisons<S extends Leaderboard>(whole: S): Generator<S & { group: string | null }> {
  for (const group of whole.groups ?? []) {
    freeIfLarge(whole.systems[0].run.items.length, { full: false });
    const { places: _, ...own } = group;
    yield { ...whole, ...within(whole, group), ...own, groups: undefined, caveats: [] };
  }
}

/** Each signature after its label: one if all are the same, and else one for each system. */
export function signaturesOf({ signatures = [], systems }: Leaderboard): [label: string, signature: string][] {
  if (new Set(signatures).size === 1) return [["Signature", signatures[0]]];
  return signatures.map((signature, i) => [`Signature of ${systems[i].name}`, signature]);
}

/** The sentences that go under any table of the systems' means. */
export function notesOf(standings: Leaderboard): string[] {
  const isWeighted = standings.systems.some(({ run }) => hasCandidates(run.items));
  const weighting =
    "Each id weighs 1, however many candidates it has. n counts ids, and other counts are of candidates.";
  return [
    ...isWeighted ? [weighting] : [],
    ...standings.lacks?.flatMap(({ notes }) => notes) ?? [],
    ...profileNotes(standings),
  ];
}

/** On how many samples the profiles differ. Systems for which that reads the same share a sentence. */
export function profileNotes({ systems, profiles = [] }: Leaderboard): string[] {
  return [...groupBy(profiles.keys(), (s) => profiles[s].note)].filter(([note]) => note).map(([note, same]) =>
    systems.length > 1 ? `${same.map((s) => systems[s].name).join(", ")}: ${note}.` : `${note}.`
  );
}

function countsOf(
  kind: Kind,
  { run: { items } }: System,
  places: Iterable<number>,
  isCounted?: (place: number) => boolean,
): Counts {
  const counts = { n: 0, missing: 0, failed: 0 };
  let last: string | undefined;
  for (const place of places) {
    const status = kind.status(items[place]);
    if (status !== "scored") counts[status]++;
    if (!(isCounted?.(place) ?? status === "scored")) continue;
    // An id's items lie together.
    if (sampleOf(items[place]) !== last) counts.n++;
    last = sampleOf(items[place]);
  }
  return counts;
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

function systemCaveats(kind: Kind, { name, run }: System): string[] {
  const failed = run.items.filter((item) => kind.status(item) === "failed").map(({ id }) => id);
  const left = `${counted(failed.length, "result")} that ended in an error: ${nameSome([...new Set(failed)])}`;
  return [...caveatsOf(run), ...failed.length > 0 ? [`The comparison leaves out ${left}`] : []]
    .map((caveat) => `${name}: ${caveat}`);
}
