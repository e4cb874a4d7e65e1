import { A2UI } from "./a2ui/kind.ts";
import type { Mode } from "./bench/defaults.ts";
import type { FolderOptions } from "./bench/outputs/read-folder.ts";
import { BENCH } from "./bench/kind.ts";
import type { ModeOptions } from "./bench/summary/modes.ts";
import type { WorstCaseOptions } from "./bench/report/section.ts";
import type { AnswerOptions } from "./judge/answers/format.ts";
import { JUDGE } from "./judge/kind.ts";
import type { LabelOptions } from "./judge/summary/field-stats.ts";
import { readRunLogs } from "./run/run-log.ts";
import { type Agreement, agreementOf, type AgreementOptions } from "./stats/agree/agreement.ts";
import { readSources, type SourceOptions } from "./stats/agree/read-sources.ts";
import { compareSystems, type ComparisonOf, type ResampleOptions } from "./stats/compare/compare-runs.ts";
import { formatComparison, type RenderOptions } from "./stats/compare/render-comparison.ts";
import type { LeaderboardOptions } from "./stats/compare/leaderboard.ts";
import type { FieldOptions } from "./stats/fields.ts";
import type { DrawnFigure, DrawOptions } from "./stats/figure/figure.ts";
import type { CompareFormat, FigureFormat } from "./stats/formats/names.ts";
import { type Kind, kindOf, type LoadedRun } from "./stats/kind.ts";
import { runLatex } from "./stats/latex/runs.ts";
import type { LatexOptions } from "./stats/latex/table.ts";
import { loadNamedRuns, type LoadRunsOptions, readStoredRuns } from "./stats/load-runs.ts";
import { type PageOptions, reportPage } from "./report/report-html.ts";
import { type Grouped, summariseGroups } from "./stats/summarise-run.ts";
import type { RunRecord } from "./store/records.ts";
import type { ReadOptions } from "./store/scan.ts";

/** Every kind of run. The functions below are `stats`, given this list. */
export const KINDS = [BENCH, JUDGE, A2UI] as const;

type Parts<K> = K extends Kind<infer R, infer L, infer S> ? { record: R; run: L; summary: S } : never;
type Known = Parts<typeof KINDS[number]>;

export type StoreRecord = RunRecord | Known["record"];
export type Run = Known["run"];
export type RunSummary = Grouped<Known["summary"]>;
export type Comparison = ComparisonOf<Run, Mode>;
export type LoadOptions = LoadRunsOptions & FolderOptions & AnswerOptions;
export type AgreeOptions = LoadOptions & ModeOptions & SourceOptions & AgreementOptions & {
  /** A source of people's choices between the two others, A and B. */
  preferred?: string;
};
export type CompareOptions = ResampleOptions & ModeOptions & LabelOptions;
export type FigureOptions = DrawOptions & ModeOptions & Pick<FolderOptions, "groundTruths">;
export type ReportOptions = PageOptions & CompareOptions & WorstCaseOptions;

/** The latest record of one kind for each `(run, model, id, repeat)`. A store that does not exist is empty. */
export async function readRecords<Name extends StoreRecord["kind"]>(
  store: string,
  kind: Name,
  options?: ReadOptions,
): Promise<Extract<StoreRecord, { kind: Name }>[]> {
  const logs = await readRunLogs(
    store,
    KINDS.filter(({ name }) => kind === "run" || name === kind),
    (record) => record,
    options,
  );
  const records = logs.flatMap((log): object[] =>
    kind === "run"
      ? [...new Map(log.runRecords.map((plan) => [plan.id, plan])).values()]
      : log.latest().map(({ value }) => value)
  );
  return records as Extract<StoreRecord, { kind: Name }>[];
}

/** Reads the store's runs, oldest first. Runs of different kinds may share a name. */
export function readRuns(store: string, options?: ReadOptions & FieldOptions): Promise<Run[]> {
  return readStoredRuns(KINDS, store, options) as Promise<Run[]>;
}

/** Loads runs by their names in the store, or prediction folders by their paths. Refuses an unfinished or mixed one. */
export function loadRuns(names: readonly string[], options: LoadOptions): Promise<Run[]> {
  return loadNamedRuns(KINDS, names, options) as Promise<LoadedRun[]> as Promise<Run[]>;
}

/** A run's summary and, if it was loaded with `groupBy`, one for each value of that field. */
export function summariseRun(run: Run, options?: LabelOptions): RunSummary {
  return summariseGroups(kindOf(KINDS, run), run, options) as RunSummary;
}

/** A run's means with their intervals, as a LaTeX table. */
export function summaryLatex(
  run: Run,
  options?: LatexOptions & LeaderboardOptions & ModeOptions & LabelOptions,
): string {
  return runLatex(kindOf(KINDS, run), run, options);
}

/** Compares runs of one kind, or the models of one run, pair by pair. The same seed gives the same figures. */
export function compareRuns(runs: readonly Run[], options?: CompareOptions): Comparison {
  return compareSystems(KINDS, runs, options) as Comparison;
}

/** A comparison in the given format. JSON is the list of differences, unless the leaderboard is asked for. */
export function renderComparison(
  comparison: Comparison,
  format: CompareFormat,
  options?: RenderOptions,
): Promise<string | Uint8Array> {
  return formatComparison(kindOf(KINDS, comparison.systems[0].run), comparison, format, options);
}

/**
 * How far judges, metrics and people's ratings agree. A source is `RUN`, `RUN:FIELD` or `FILE:COLUMN`. The same seed gives
 * the same intervals.
 */
export async function agree(sources: readonly string[], options: AgreeOptions): Promise<Agreement> {
  const { preferred } = options;
  const read = await readSources(KINDS, preferred === undefined ? sources : [...sources, preferred], options);
  return agreementOf(read.slice(0, sources.length), read[sources.length], options);
}

/** One page on runs of any kinds. Those of one kind are also set side by side, against the first. */
export function reportHtml(runs: readonly Run[], options?: ReportOptions): Promise<string> {
  return reportPage(KINDS, runs, options);
}

/** A grid of some samples' ground truths and each `bench` run's predictions, with their scores. It needs Chromium or Chrome. */
export async function figure(
  runs: readonly Run[],
  format: FigureFormat,
  options?: FigureOptions,
): Promise<DrawnFigure> {
  return (await import("./stats/figure/figure.ts")).drawFigure(KINDS, runs, format, options);
}
