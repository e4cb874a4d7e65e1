import { collectGarbage } from "../packaging/collect-garbage.ts";
import { describeGaps, type Gaps } from "../run/gaps.ts";
import type { RunKind } from "../run/identity.ts";
import { type ItemId, type ResultRecord, type RunRecord, STORE_VERSION } from "../store/records.ts";
import { type Place, recordAt } from "../store/scan.ts";
import type { Ratings } from "./agree/source.ts";
import type { FieldOptions } from "./fields.ts";
import type { Gated } from "./gates/gate.ts";
import type { Estimate } from "./math/jackknife.ts";
import { meanOrNull, perId, sampleOf } from "./per-id.ts";
import type { Statistic } from "./statistics.ts";

/** What every result has. Items hold only what statistics need; the rest of a record is read again from its place. */
export interface Item extends ItemId {
  /** For a verdict on a further candidate, such as `X#2`: the id that it is a candidate of. */
  sample?: string;
  /** Its values of the `--group-by` and `--cluster` fields, where those were asked for and it has them. */
  group?: string;
  cluster?: string;
  /** Its values of the further `fields` that were asked for, in their order; absent if it has none of them. */
  fields?: unknown[];
  /** Fields that take the place of its record's, where that was read with other options. */
  revised?: object;
  /** For one that stands for several results of an id: those. */
  calls?: readonly Item[];
  /** Absent for one that did not come from the store. */
  place?: Place;
}

/** A run, with its shards merged. */
export interface LoadedRun<Name extends string = string, I extends Item = Item> {
  kind: Name;
  name: string;
  /** Ordered by model, id and repeat, however the run was sharded. A folder has its own order of ids. */
  items: I[];
  gaps: Gaps;
  /** When its latest record was written, in ISO 8601; null for a folder. */
  updated: string | null;
  /** The `run` records in force. */
  runRecords: RunRecord[];
  /** Why its results can't share a mean, if they can't. */
  conflict?: string | null;
  /** What goes beside its figures. */
  caveats?: string[];
}

/** One side of a comparison: a run, or one model's part of it. */
export interface System<L extends LoadedRun = LoadedRun> {
  name: string;
  run: L;
  /** It is all the models of its run taken together. */
  isPanel?: boolean;
}

/** Something that systems are compared on. */
export interface Measure {
  name: string;
  /** Its heading for people, if that is not its name. */
  title?: string;
  /** Null if neither way is better. */
  better: "higher" | "lower" | null;
  /** The distance from its worst value to its best: 1 or 100. */
  span: number;
  /** Its headings in a LaTeX table, if those are not its title. */
  paper?: { title: string; group?: string };
  /** Each of its values is 0 or 1, or the chance of that. */
  isShare?: boolean;
  /** The value and the interval of some items, where those are not simply their mean's. */
  estimateOf?(items: readonly Item[]): Estimate | null;
  /** For one that is no mean of its values, such as F1 or a count: how it is made of the items that have a value. */
  statistic?: Statistic;
  /** It is a least or a greatest value, for which resampling gives no interval. */
  isExtreme?: boolean;
  /** The most that two systems can differ by. Default: its span. */
  maxDifference?: number;
  /** What the tables for a paper, LaTeX and Markdown, multiply it by. */
  paperScale?: number;
  /** It says how complete the others are, and has no part in ranking. */
  isSecondary?: boolean;
  /** `--metrics` never leaves it out, since it counts the failures that the others skip. */
  isRequired?: boolean;
  /** For each system, a value for each of its items; null where an item has none. */
  values: (number | null)[][];
}

/** A measure that is made only if `--metrics` asks for it by name. */
export interface FurtherMeasure {
  name: string;
  isFurther: true;
  measure(): Measure;
}

/** One system's figure in a table for a paper. */
export interface PaperScore extends Omit<Measure, "values"> {
  estimate: Estimate;
  /** How many results, other than missing predictions, have no part in it. */
  leftOut: number;
}

export interface Measured {
  measures: Measure[];
  further?: FurtherMeasure[];
  /** Whether a system's item at some place makes its id count in `n`. Default: if it was scored. */
  isCounted?(system: number): (place: number) => boolean;
  /** How missing results were counted, by name and as a sentence for the foot of a table. */
  mode?: { name: string; note: string };
  /** For each system, one line with all that could change its numbers. */
  signatures?: string[];
  /** For each system: on how many samples the profiles differ, if that is known, and the same as a sentence or empty. */
  profiles?: { differ: number | null; note: string }[];
  caveats?: string[];
  /** The caveats that a paper's readers must see too, as sentences for the foot of its table. */
  paperNotes?: string[];
  /** For each system: how many items need what uieval lacks, and sentences on that for the foot of a table. */
  lacks?: { unsupported: number; notes: string[] }[];
}

/** An image file, with the hash that it had when it was evaluated. */
export interface ImageSource {
  path: string;
  sha256?: string | null;
}

/** One result in a figure. An image is absent where its file is not known. */
export interface SampleImages {
  truth?: ImageSource;
  prediction?: ImageSource;
  /** A few words on why the model has no prediction to show. */
  failure?: string;
}

/** All that `stats` knows of a kind of run. Each method is given the caller's options whole, and takes its own. */
export interface Kind<
  R extends ResultRecord = ResultRecord,
  L extends LoadedRun = LoadedRun,
  Summary extends object = object,
> extends RunKind<R>, Omit<Gated<L["items"][number]>, "name"> {
  /** The part of a record that statistics need, which is all that a run of 200,000 can afford to hold. */
  item(record: R, options: FieldOptions, runRecord?: RunRecord): L["items"][number];
  /** Adds the kind's own fields to a run from the store. */
  complete?(run: LoadedRun): L;
  /** Reads a run from a folder, for a kind that keeps its results in one. */
  readFolder?(path: string, options: object): L;
  /** The folder that a run in the store was made of. */
  folderOf?(run: L): unknown;
  /** What produced a run, beyond the settings of its run record. */
  provenance?(run: L): object;
  /** A few words for the list of runs. Default: its models. */
  about?(run: L): string;
  /** Whether an item has anything to measure. Default: if it was scored. */
  isMeasured?(item: L["items"][number]): boolean;
  /** Summarises `part`, which is the run or one of its groups. */
  summarise(part: L, run: L, options: object): Summary;
  summaryText(summary: Summary, options: object): string;
  /** The figures of one system's `part` of a run, for a paper. Default: the means of its measures. */
  paperScores?(part: L, run: L, options: object): PaperScore[];
  /** What is compared with what. Default: each model of each run. */
  systems?(runs: readonly L[], options: object): System<L>[];
  /** What a run says of each id, under a field of the kind's own; undefined for any other. Default: its measures. */
  ratings?(run: L, field?: string): Ratings | undefined;
  /**
   * What the systems can be compared on. Throws a ValidationError if they can't be. Given `metrics`, it may offer more
   * than usual; the caller chooses among them.
   */
  measures(systems: System<L>[], options: object): Measured;
  /** The measures that a word in `--metrics`, such as a group or an alias, stands for. */
  metricsNamed?(word: string): readonly string[] | undefined;
  /** How two runs were held to different standards, each phrase following "A and B". */
  unlike?(a: L, b: L): string[];
  /** For a kind whose results are predictions of a ground truth. The first of `metrics` that was computed is shown. */
  figure?: { metrics: readonly string[]; images(run: L, item: L["items"][number], options: object): SampleImages };
}

const LARGE_RUN = 50_000;

/** Frees what one step of an analysis has left behind, where it was of so many items that this is worth the time. */
export function freeIfLarge(items: number, { full = true } = {}): void {
  if (items > LARGE_RUN) collectGarbage({ full });
}

export function kindOf<K extends Kind>(kinds: readonly K[], run: Pick<LoadedRun, "kind">): K {
  return kinds.find(({ name }) => name === run.kind)!;
}

/** All that a reader of a run's figures should know about the run itself. */
export function caveatsOf({ gaps, caveats = [] }: Partial<Pick<LoadedRun, "gaps" | "caveats">>): string[] {
  const missing = gaps && describeGaps(gaps);
  return [...missing ? [`This run is incomplete: ${missing}`] : [], ...caveats];
}

/** An item's whole record, read again from the store. A folder's item is given a record's shape. */
export function fullRecord(run: LoadedRun, { place, revised, group: _, cluster: __, ...item }: Item): object {
  return place ? Object.assign(recordAt(place), revised) : { v: STORE_VERSION, kind: run.kind, run: run.name, ...item };
}

/** The id under which a sample is judged and rated: an id's further candidates are `ID#2`, `ID#3` and so on. */
export function candidateId({ id, model, repeat }: ItemId): string {
  return model === undefined && repeat ? `${id}#${repeat + 1}` : id;
}

/** The id of each further candidate, by its `candidateId`. */
export function samplesOfCandidates(items: readonly Item[]): Map<string, string> {
  const further = items.filter((item) => candidateId(item) !== sampleOf(item));
  return new Map(further.map((item) => [candidateId(item), sampleOf(item)]));
}

/** Every item's whole record, one at a time. */
export function* fullRecords(runs: readonly LoadedRun[]): Generator<object> {
  for (const run of runs) for (const item of run.items) yield fullRecord(run, item);
}

/** The share of ids that pass a test, which gives null to leave an item out. Its value is null if none is left. */
export function share<I extends Item>(
  items: readonly I[],
  test: (item: I) => boolean | null,
): { value: number | null } {
  return { value: meanOrNull(perId(items).collapse(items.map((item) => asNumber(test(item))))) };
}

export function asNumber(outcome: boolean | null): number | null {
  return outcome === null ? null : Number(outcome);
}

/** A share, as something to compare systems on. */
export function shareMeasure<L extends LoadedRun>(
  name: string,
  better: Measure["better"],
  systems: System<L>[],
  test: (item: L["items"][number]) => boolean | null,
): Measure {
  const values = systems.map(({ run }) => run.items.map((item) => asNumber(test(item))));
  return {
    name,
    title: name[0].toUpperCase() + name.slice(1).replaceAll("_", " "),
    better,
    span: 1,
    isShare: true,
    values,
  };
}
