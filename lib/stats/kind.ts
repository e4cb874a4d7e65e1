import { collectGarbage } from "../packaging/collect-garbage.ts";
import { describeGaps, type Gaps } from "../run/gaps.ts";
import type { RunKind } from "../run/identity.ts";
import { type ItemId, type ResultRecord, type RunRecord, STORE_VERSION } from "../store/records.ts";
import { type Place, recordAt } from "../store/scan.ts";
import type { Ratings } from "./agree/source.ts";
import type { MetricOptions } from "./choose-metrics.ts";
import type { FieldOptions } from "./fields.ts";
import type { Gated } from "./gates/gate.ts";
import type { Estimate } from "./math/jackknife.ts";
import { meanOrNull, perId, sampleOf } from "./per-id.ts";
import type { Statistic } from "./statistics.ts";

/** One result of a run. It holds only what statistics need; {@link fullRecord} reads the rest from the store. */
export interface Item extends ItemId {
  /** For a verdict on an extra candidate such as `X#2`: the sample's id, `X`. */
  sample?: string;
  /** The values of the `--group-by` and `--cluster` fields, if they were requested and the record has them. */
  group?: string;
  cluster?: string;
  /** The values of `FieldOptions.fields`, in the same order. Absent if the record has none of them. */
  fields?: unknown[];
  /** Fields that replace the stored record's, because its reply was parsed again with other options. */
  revised?: object;
  /** If this item combines several calls for one id: those calls. */
  calls?: readonly Item[];
  /** Where the record is in the store. Absent for an item read from a folder. */
  place?: Place;
  /** For a generated candidate: its rounds, the first attempt first. */
  rounds?: readonly PaidRound[];
  /** Whether a generated candidate lacks some of its rounds, and so has no part in a mean. */
  isUnfinished?: boolean;
}

/** What one reply of a model cost. Null means unknown. */
export interface PaidRound {
  usage: { prompt_tokens: number; completion_tokens: number } | null;
  cost_usd: number | null;
  truncated: boolean;
  refused: boolean;
}

/** A run, with its shards merged. */
export interface LoadedRun<Name extends string = string, I extends Item = Item> {
  kind: Name;
  name: string;
  /** The name or path that the run was loaded by. */
  namedAs?: string;
  /** Ordered by model, id and repeat, however the run was sharded. A folder has its own order of ids. */
  items: I[];
  gaps: Gaps;
  /** When its latest record was written, in ISO 8601; null for a folder. */
  updated: string | null;
  /** The current `run` records, which hold the run's settings and its list of items. */
  runRecords: RunRecord[];
  /** If the results have different settings and must not be averaged: the explanation. */
  conflict?: string | null;
  /** Warnings to show beside the run's numbers. */
  caveats?: string[];
}

/** One row of a comparison: a run, or one model's results within a run. */
export interface System<L extends LoadedRun = LoadedRun> {
  name: string;
  run: L;
  /** Whether this system combines all the models of its run. */
  isPanel?: boolean;
}

/** A metric or rate that systems are compared on, with every item's value. */
export interface Measure {
  name: string;
  /** The heading shown to people. Default: the name. */
  title?: string;
  /** Null if neither direction is better. */
  better: "higher" | "lower" | null;
  /** The distance from the worst possible value to the best, such as 1 or 100. */
  span: number;
  /** The column's heading in a table for a paper, and the heading that it shares with related columns. */
  paper?: { title: string; group?: string };
  /** Whether each value is 0 or 1, or a probability. */
  isShare?: boolean;
  /** Computes the value and interval, for a measure such as pass@k that is not a plain mean over the items. */
  estimateOf?(items: readonly Item[]): Estimate | null;
  /** Computes a measure that is not a mean, such as F1 or a count, from the items that have a value. */
  statistic?: Statistic;
  /** Whether the measure is a minimum or maximum, for which resampling gives no interval. */
  isExtreme?: boolean;
  /** The largest possible difference between two systems. Default: the span. */
  maxDifference?: number;
  /** The decimal places of an amount such as a cost, which `--decimals` does not change. */
  decimals?: number;
  /** The factor by which LaTeX and Markdown tables multiply the value. */
  paperScale?: number;
  /** Whether the measure is shown but has no part in ranking the systems. */
  isSecondary?: boolean;
  /** Whether the measure is shown whatever `--metrics` says, because it counts failures that the others skip. */
  isRequired?: boolean;
  /** For each system, a value for each of its items; null where an item has none. */
  values: (number | null)[][];
}

/** A measure that is computed only if `--metrics` names it. */
export interface FurtherMeasure {
  name: string;
  isFurther: true;
  measure(): Measure;
}

/** One system's score in a table for a paper. */
export interface PaperScore extends Omit<Measure, "values"> {
  estimate: Estimate;
  /** How many results the score leaves out, not counting missing predictions. */
  leftOut: number;
}

/** The measures of some systems, with the notes that belong beside them. */
export interface Measured {
  measures: Measure[];
  further?: FurtherMeasure[];
  /** Returns whether the system's item at an index counts its id in `n`. Default: whether the item was scored. */
  isCounted?(system: number): (index: number) => boolean;
  /** How missing predictions were counted: the mode's name, and a sentence to put under a table. */
  mode?: { name: string; note: string };
  /** For each system, one line that lists everything that could change its numbers. */
  signatures?: string[];
  /** For each system, the number of samples that the two profiles score differently, and a sentence saying so. */
  profiles?: { differ: number | null; note: string }[];
  caveats?: string[];
  /** Caveats that a paper's readers must see too, as sentences to put under the table. */
  paperNotes?: string[];
  /** For each system, the number of items that need a feature which uieval lacks, and sentences saying so. */
  lacks?: { unsupported: number; notes: string[] }[];
}

/** An image file, with the hash that it had when it was evaluated. */
export interface ImageSource {
  path: string;
  sha256?: string | null;
}

/** The images of one result. An image is absent if its file is not known. */
export interface SampleImages {
  truth?: ImageSource;
  prediction?: ImageSource;
  /** A few words on why the model has no prediction to show. */
  failure?: string;
}

/** Options that change how results become numbers. Each kind of run uses those that apply to it. */
export interface MeasureOptions extends MetricOptions {
  /** How missing predictions count: left out, as a black or white image, or at the worst value. @default "zero" */
  mode?: "raw" | "black" | "white" | "zero";
  /** The label that F1 is about or, without labels, the answer that counts as good. */
  positiveLabel?: string;
  /** Whether lower judge scores are better. @default false */
  lowerIsBetter?: boolean;
}

/** Where to find the files of a run that is read from a prediction folder. */
export interface FolderPaths {
  evalDir?: string;
  predName?: string;
  /** The path of each id's ground truth, if they have moved since the run. */
  groundTruths?: ReadonlyMap<string, string>;
}

/** Everything that `stats` knows about one kind of run. */
export interface Kind<
  R extends ResultRecord = ResultRecord,
  L extends LoadedRun = LoadedRun,
  Summary extends object = object,
> extends RunKind<R>, Omit<Gated<L["items"][number]>, "name"> {
  /** Whether a name that runs of several kinds share means the run of the other kind. */
  yieldsName?: boolean;
  /** Reduces a record to what statistics need, so that a run of 200,000 records fits in memory. */
  item(record: R, options: FieldOptions, runRecord?: RunRecord): L["items"][number];
  /** Adds this kind's fields to a run that was read from the store. */
  complete?(run: LoadedRun): L;
  /** Reads a run from a folder of results. */
  readFolder?(path: string, options: FolderPaths): L;
  /** Returns the prediction folder that a stored run scored. */
  folderOf?(run: L): unknown;
  /** Describes what produced a run, beyond the settings in its run record. */
  provenance?(run: L): object;
  /** Returns a few words for the list of runs. Default: the run's models. */
  about?(run: L): string;
  /** Returns whether an item has anything to measure. Default: whether it was scored. */
  isMeasured?(item: L["items"][number]): boolean;
  /** Summarises `part`, which is the whole run or one of its groups. */
  summarise(part: L, run: L, options: MeasureOptions): Summary;
  summaryText(summary: Summary, options: { decimals?: number }): string;
  /** Scores one system's `part` of a run for a paper. Default: the values of the kind's measures. */
  paperScores?(part: L, run: L, options: MeasureOptions): PaperScore[];
  /** Splits runs into the systems to compare. Default: one for each model of each run. */
  systems?(runs: readonly L[], options: { failOnRegression?: boolean }): System<L>[];
  /** Returns each id's rating in a field, or undefined if the kind has no such field. Default: its measures. */
  ratings?(run: L, field?: string): Ratings | undefined;
  /** Lists what the systems can be compared on, or throws a ValidationError. With `metrics`, it may list more. */
  measures(systems: System<L>[], options: MeasureOptions): Measured;
  /** Returns a generated item as it was after one of its earlier rounds. */
  atRound?(item: L["items"][number], round: number): L["items"][number];
  /** Expands a group or alias in `--metrics` to the names of measures. */
  metricsNamed?(word: string): readonly string[] | undefined;
  /** Lists the ways in which two runs were evaluated differently. Each phrase completes "A and B …". */
  unlike?(a: L, b: L): string[];
  /** For a kind whose results are images of predictions. A figure shows the first of `metrics` that was computed. */
  figure?: { metrics: readonly string[]; images(run: L, item: L["items"][number], options: FolderPaths): SampleImages };
  /** For a kind whose results are screenshots that a judge may see, returns an item's hashes of them. */
  screenshotHashes?(run: L, item: L["items"][number]): string[];
}

const LARGE_RUN_ITEMS = 50_000;

/** Collects garbage after a step of an analysis, if the step handled enough items for that to be worth the time. */
export function freeIfLarge(items: number, { full = true } = {}): void {
  if (items > LARGE_RUN_ITEMS) collectGarbage({ full });
}

export function kindOf<K extends Kind>(kinds: readonly K[], run: Pick<LoadedRun, "kind">): K {
  return kinds.find(({ name }) => name === run.kind)!;
}

/** Returns the warnings about a run itself, including whether it is incomplete. */
export function runCaveats({ gaps, caveats = [] }: Partial<Pick<LoadedRun, "gaps" | "caveats">>): string[] {
  const missing = gaps && describeGaps(gaps);
  return [...missing ? [`This run is incomplete: ${missing}`] : [], ...caveats];
}

/** Reads an item's whole record from the store. An item from a folder is given a record's shape. */
export function fullRecord(run: LoadedRun, { place, revised, group: _, cluster: __, ...item }: Item): object {
  return place ? Object.assign(recordAt(place), revised) : { v: STORE_VERSION, kind: run.kind, run: run.name, ...item };
}

/** Returns the id under which a prediction is judged and rated: `ID` for the first candidate, then `ID#2` and so on. */
export function candidateId({ id, model, repeat }: ItemId): string {
  return model === undefined && repeat ? `${id}#${repeat + 1}` : id;
}

/** Maps the `candidateId` of each candidate after the first to its sample's id. */
export function samplesOfCandidates(items: readonly Item[]): Map<string, string> {
  const further = items.filter((item) => candidateId(item) !== sampleOf(item));
  return new Map(further.map((item) => [candidateId(item), sampleOf(item)]));
}

/** Yields every stored record of the runs, reading one at a time. Pass it to `exportRecords`. */
export function* fullRecords(runs: readonly LoadedRun[]): Generator<object> {
  for (const run of runs) for (const item of run.items) yield fullRecord(run, item);
}

/** Returns the share of ids that pass a test, or null if there are none. A test result of null skips the item. */
export function share<I extends Item>(
  items: readonly I[],
  test: (item: I) => boolean | null,
): { value: number | null } {
  return { value: meanOrNull(perId(items).collapse(items.map((item) => asNumber(test(item))))) };
}

export function asNumber(outcome: boolean | null): number | null {
  return outcome === null ? null : Number(outcome);
}

/** Builds a measure of the share of items that pass a test. */
export function shareMeasure<L extends LoadedRun>(
  name: string,
  better: Measure["better"],
  systems: System<L>[],
  test: (item: L["items"][number]) => boolean | null,
): Measure {
  const values = systems.map(({ run }) => run.items.map((item) => asNumber(test(item))));
  const title = name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
  return { name, title, better, span: 1, isShare: true, values };
}
