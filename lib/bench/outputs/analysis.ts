import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { removeFile, sweepDrafts, writeAtomic } from "../../base/files.ts";
import { sha256 } from "../../base/sha256.ts";
import { readRows } from "../../inputs/table.ts";
import { isTableFile } from "../../inputs/table-files.ts";
import { readSampleIndex, ROOT_WORKBOOK } from "./sample-files.ts";
import { counted, listNames } from "../../base/text.ts";
import { type PartialOptions, requireFinished } from "../../run/gaps.ts";
import { REPORT_MARK } from "../../report/defaults.ts";
import type { ReportPageOptions } from "../../report/report-html.ts";
import { changedTable, type FolderOptions, readFolder } from "./read-folder.ts";
import type { WorstCaseOptions } from "../report/section.ts";
import { type BenchSummary, type LoadedBench, summariseBench } from "../summary/summary.ts";
import { ANALYSIS_FOLDER, type TableOptions, writeTables } from "./workbooks.ts";
import { defaultEvalDir } from "./sample-folders.ts";
import { resolveRunFolder, type RunFacts, type RunFolderOptions, writeRunFolder } from "./run-folder.ts";

/** Options for {@linkcode rebuildTables}. */
export interface RebuildOptions extends FolderOptions, AnalysisOptions, PartialOptions, RunFolderOptions {
  /** The ground truths' location, to record in `run.json`. */
  gtDir?: string;
  /** Throws unless the run has results for exactly this many ground truths. */
  expect?: number;
  /** Throws unless the scores were made with this profile. */
  profile?: string;
}

/**
 * Rebuilds the tables and the report from stored evaluation files, as `--skip_eval` does. Use it to merge shards.
 * If `outputDir` is set, nothing is written outside it.
 *
 * @example Merge the shards of a run
 * ```ts
 * import { rebuildTables } from "uieval";
 *
 * const { summary, outputDir } = await rebuildTables("predictions");
 * ```
 *
 * @throws {UievalError} If there are no evaluation files, the run is unfinished, or the scores do not fit the options.
 */
export async function rebuildTables(
  predDir: string,
  options: RebuildOptions = {},
): Promise<{ run: LoadedBench; summary: BenchSummary; outputDir: string }> {
  const { expect, profile, groundTruths, reporter } = options;
  const runFolder = resolveRunFolder(predDir, options, true);
  const { evalDir = defaultEvalDir(predDir), outputDir = join(evalDir, ANALYSIS_FOLDER) } = runFolder ?? options;
  const run = readFolder(predDir, { ...options, evalDir });
  if (isTableFile(predDir) && existsSync(predDir) && !readSampleIndex(evalDir)?.table) {
    await requireSameReplies(predDir, run);
  }
  if (run.conflict) throw new ValidationError(`${evalDir}: ${run.conflict}`);
  requireFinished(run.name, run.gaps, options);
  if (expect !== undefined && run.items.filter(({ repeat }) => !repeat).length !== expect) {
    throw new ValidationError(
      `--expect ${expect}: ${evalDir} holds results for ${counted(run.items.length, "sample")}`,
    );
  }
  if (profile !== undefined && profile !== run.provenance.profile) {
    const problem = `${evalDir} holds scores of the ${run.provenance.profile} profile`;
    throw new ValidationError(`--profile ${profile}: ${problem}. Run without --skip_eval to rescore`);
  }
  const scoredIds = new Set(run.items.map(({ id }) => id));
  const unscored = [...groundTruths?.keys() ?? []].filter((id) => !scoredIds.has(id) && !run.gaps.items.includes(id));
  if (unscored.length > 0) {
    const count = counted(unscored.length, "ground truth");
    (run.caveats ??= []).push(`The means and the success rate exclude ${count} with no result: ${listNames(unscored)}`);
  }
  for (const caveat of run.caveats ?? []) reporter?.log("warn", caveat);
  for (const { id, status, reason } of run.items) if (status === "error") reporter?.log("error", `${id}: ${reason}`);
  const summary = summariseBench(run, options);
  const { gtDir: gt_dir = null, predName: pred_name = null } = options;
  const facts = runFolder && { gt_dir, pred_dir: predDir, pred_name, workers: null, device: null, seconds: null };
  await writeAnalysis(run, summary, { outputDir, evalDir: options.outputDir ? undefined : evalDir, facts }, options);
  return { run, summary, outputDir };
}

/** Checks that every scored reply is still in the table, for runs that did not record the table's hash. */
async function requireSameReplies(table: string, { items }: LoadedBench): Promise<void> {
  const scored = new Set(items.flatMap(({ pred_sha256 }) => pred_sha256 ?? []));
  for await (const row of readRows([table])) {
    const cells = row.error === undefined ? [...row.cells.values()] : [];
    for (const text of cells.flatMap(({ texts = [] }) => texts)) scored.delete(sha256(text));
  }
  if (scored.size > 0) throw changedTable(table);
}

const REPORT_FILE = "report.html";

export interface AnalysisOptions
  extends TableOptions, WorstCaseOptions, Pick<ReportPageOptions, "badPerMetric" | "signal"> {
  /** The folder for the tables and the report. @default `.analysis` beside the sample folders */
  outputDir?: string;
  /** Skips the metrics' pictures and the HTML report. @default {false} */
  minimal?: boolean;
}

/**
 * Writes a run's tables and, unless `minimal` is set, its report. With `facts`, the tables have the layout of a run
 * directory. Otherwise `evalDir`, if given, also gets a copy of the main workbook.
 */
export async function writeAnalysis(
  run: LoadedBench,
  summary: BenchSummary,
  { evalDir, outputDir, facts }: { evalDir?: string; outputDir: string; facts?: RunFacts },
  options: AnalysisOptions,
): Promise<void> {
  await sweepDrafts(outputDir, { recursive: !facts });
  const report = join(outputDir, REPORT_FILE);
  // Remove an earlier report, which would show outdated scores, unless the file is not uieval's.
  if ((await readFile(report).catch(() => null))?.includes(REPORT_MARK)) await removeFile(report);
  const isDefaultDir = evalDir !== undefined && resolve(outputDir) === resolve(evalDir, ANALYSIS_FOLDER);
  if (facts) await writeRunFolder(outputDir, run, summary, facts, options.decimals);
  else await writeTables(summary, outputDir, { ...options, isDefaultDir });
  if (evalDir !== undefined && !facts) {
    await sweepDrafts(evalDir);
    await writeAtomic(join(evalDir, ROOT_WORKBOOK), await readFile(join(outputDir, "metrics.xlsx")));
  }
  if (options.minimal) return;
  const { reportPage } = await import("../../report/report-html.ts");
  const { BENCH } = await import("../kind.ts");
  const html = await reportPage([BENCH], [run], { ...options, metrics: undefined, groupBy: undefined, path: report });
  await writeAtomic(report, html);
}
