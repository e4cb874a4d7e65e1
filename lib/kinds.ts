import { A2UI } from "./a2ui/kind.ts";
import type { Mode } from "./bench/defaults.ts";
import { BENCH } from "./bench/kind.ts";
import type { FolderOptions } from "./bench/outputs/read-folder.ts";
import type { WorstCaseOptions } from "./bench/report/section.ts";
import { CHECK } from "./check/kind.ts";
import { GENERATE } from "./generate/kind.ts";
import type { AnswerOptions } from "./judge/answers/format.ts";
import { JUDGE } from "./judge/kind.ts";
import { reportPage, type ReportPageOptions } from "./report/report-html.ts";
import { readRunLogs } from "./run/run-log.ts";
import { type Agreement, type AgreementOptions, computeAgreement } from "./stats/agree/agreement.ts";
import { readSources, type SourceOptions } from "./stats/agree/read-sources.ts";
import { compareSystems, type ComparisonOf, type ResampleOptions } from "./stats/compare/compare-runs.ts";
import type { LeaderboardOptions } from "./stats/compare/leaderboard.ts";
import { formatComparison, type RenderOptions } from "./stats/compare/render-comparison.ts";
import type { FieldOptions } from "./stats/fields.ts";
import type { DrawnFigure, DrawOptions } from "./stats/figure/figure.ts";
import type { CompareFormat, FigureFormat } from "./stats/formats/names.ts";
import { type Kind, kindOf, type MeasureOptions } from "./stats/kind.ts";
import { runPaperTable } from "./stats/latex/runs.ts";
import type { LatexOptions } from "./stats/latex/table.ts";
import { loadNamedRuns, type LoadRunsOptions, readStoredRuns } from "./stats/load-runs.ts";
import { type Grouped, summariseGroups } from "./stats/summarise-run.ts";
import type { RunRecord } from "./store/records.ts";
import type { ReadOptions } from "./store/scan.ts";

/** Every kind of run. The functions below apply `stats`, which knows no kind, to this list. */
export const KINDS = [BENCH, GENERATE, JUDGE, A2UI, CHECK] as const;

type KindTypes<K> = K extends Kind<infer R, infer L, infer S> ? { record: R; run: L; summary: S } : never;
type AnyKind = KindTypes<typeof KINDS[number]>;

/** A line of the store: a run's settings, or one result. */
export type StoreRecord = RunRecord | AnyKind["record"];
/** A run of any kind, with its shards merged. */
export type Run = AnyKind["run"];
/** What `stats RUN --json` prints. */
export type RunSummary = Grouped<AnyKind["summary"]>;
/** The result of {@link compareRuns}. */
export type Comparison = ComparisonOf<Run, Mode>;
export type LoadOptions = LoadRunsOptions & FolderOptions & AnswerOptions;
export type AgreeOptions = LoadOptions & SourceOptions & AgreementOptions & {
  /** A source that holds people's choices between the two other sources, A and B. */
  preferred?: string;
};
export type CompareOptions = ResampleOptions;
export type FigureOptions = DrawOptions;
export type ReportOptions = ReportPageOptions & CompareOptions & WorstCaseOptions;

/** Reads the latest record of one kind for each run, model, id and repeat. A store that does not exist is empty. */
export async function readRecords<Name extends StoreRecord["kind"]>(
  store: string,
  kind: Name,
  options?: ReadOptions,
): Promise<Extract<StoreRecord, { kind: Name }>[]> {
  const kinds = KINDS.filter(({ name }) => kind === "run" || name === kind);
  const logs = await readRunLogs(store, kinds, (record) => record, options);
  const records = logs.flatMap((log): object[] => {
    if (kind !== "run") return log.latest().map(({ value }) => value);
    return [...new Map(log.runRecords.map((record) => [record.id, record])).values()];
  });
  return records as Extract<StoreRecord, { kind: Name }>[];
}

/** Reads all the runs in a store, oldest first. Runs of different kinds may share a name. */
export function readRuns(store: string, options?: ReadOptions & FieldOptions): Promise<Run[]> {
  return readStoredRuns(KINDS, store, options) as Promise<Run[]>;
}

/**
 * Loads runs by their names in the store, or prediction folders by their paths.
 *
 * @throws {UnfinishedRunError} if a run lacks shards or samples, unless `partial` is set
 * @throws {ValidationError} if a name is unknown, or a run mixes results of different settings
 */
export function loadRuns(names: readonly string[], options: LoadOptions): Promise<Run[]> {
  return loadNamedRuns(KINDS, names, options) as Promise<Run[]>;
}

/** Summarises a run and, if it was loaded with `groupBy`, each of its groups. */
export function summariseRun(run: Run, options?: MeasureOptions): RunSummary {
  return summariseGroups(kindOf(KINDS, run), run, options) as RunSummary;
}

/** Formats a run's means and their intervals as a LaTeX table. */
export function summaryLatex(run: Run, options?: LatexOptions & LeaderboardOptions): string {
  return runPaperTable(KINDS, run, "latex", options);
}

/** Formats a run's means and their intervals as a Markdown table. */
export function summaryMarkdown(run: Run, options?: Pick<LatexOptions, "decimals"> & LeaderboardOptions): string {
  return runPaperTable(KINDS, run, "markdown", options);
}

/**
 * Compares runs of one kind, or the models of one run, pair by pair. The same seed gives the same numbers.
 *
 * @throws {ValidationError} if the runs can't be compared, or a metric, label or judge run does not fit them
 * @example
 * ```ts
 * import { compareRuns, loadRuns, renderComparison } from "uieval";
 * const runs = await loadRuns(["old", "new"], { store: ".uieval/store" });
 * const latex = await renderComparison(compareRuns(runs, { labels: { new: "Ours" } }), "latex");
 * ```
 */
export function compareRuns(runs: readonly Run[], options?: CompareOptions): Comparison {
  return compareSystems(KINDS, runs, options) as Comparison;
}

/** Formats a comparison. Resolves to bytes for xlsx, and to text for every other format. */
export function renderComparison(
  comparison: Comparison,
  format: CompareFormat,
  options?: RenderOptions,
): Promise<string | Uint8Array> {
  return formatComparison(kindOf(KINDS, comparison.systems[0].run), comparison, format, options);
}

/**
 * Measures how far judges, metrics and people's ratings agree. A source is `RUN`, `RUN:FIELD` or `FILE:COLUMN`.
 *
 * @throws {ValidationError} if a source can't be read, or the sources share no id or hold different types of value
 * @example
 * ```ts
 * import { agree } from "uieval";
 * const { statistics } = await agree(["judged", "ratings.csv:score"], { store: ".uieval/store" });
 * ```
 */
export async function agree(sources: readonly string[], options: AgreeOptions): Promise<Agreement> {
  const { preferred } = options;
  const loaded = await readSources(KINDS, preferred === undefined ? sources : [...sources, preferred], options);
  return computeAgreement(loaded.slice(0, sources.length), loaded[sources.length], options);
}

/** Builds one HTML page for runs of any kinds. Runs of the same kind are also compared with the first of them. */
export function reportHtml(runs: readonly Run[], options?: ReportOptions): Promise<string> {
  return reportPage(KINDS, runs, options);
}

/** Draws a grid of ground truths beside each `bench` run's predictions and scores. It needs Chromium or Chrome. */
export async function figure(
  runs: readonly Run[],
  format: FigureFormat,
  options?: FigureOptions,
): Promise<DrawnFigure> {
  return (await import("./stats/figure/figure.ts")).drawFigure(KINDS, runs, format, options);
}
