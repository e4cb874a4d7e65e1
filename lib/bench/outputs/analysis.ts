import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { removeFile, sweepDrafts, writeAtomic } from "../../base/files.ts";
import { sha256 } from "../../base/sha256.ts";
import { rowsOf } from "../../inputs/table.ts";
import { isTableFile } from "../../inputs/table-files.ts";
import { readSampleIndex } from "./sample-files.ts";
import { counted, nameSome } from "../../base/text.ts";
import { type PartialOptions, requireFinished } from "../../run/gaps.ts";
import { REPORT_MARK } from "../../report/defaults.ts";
import type { PageOptions } from "../../report/report-html.ts";
import { changedTable, type FolderOptions, readFolder } from "./read-folder.ts";
import type { WorstCaseOptions } from "../report/section.ts";
import { type BenchSummary, type LoadedBench, summariseBench } from "../summary/summary.ts";
import { ANALYSIS_FOLDER, type TableOptions, writeTables } from "./workbooks.ts";
import { defaultEvalDir } from "./places.ts";
import { type RunFacts, runFolderOf, type RunFolderOptions, writeRunFolder } from "./run-folder.ts";

export interface RebuildOptions extends FolderOptions, AnalysisOptions, PartialOptions, RunFolderOptions {
  /** For `run.json`. */
  gtDir?: string;
  /** Refuse to write unless there are this many samples. */
  expect?: number;
  /** Refuse to write unless the scores are of this profile. */
  profile?: string;
}

/**
 * `--skip_eval`: rewrites the tables and the report from a prediction folder's evaluation files, after any number of
 * shards. Given an `outputDir`, it writes nowhere else.
 */
export async function rebuildTables(
  predDir: string,
  options: RebuildOptions = {},
): Promise<{ run: LoadedBench; summary: BenchSummary; outputDir: string }> {
  const { expect, profile, groundTruths, reporter } = options;
  const runFolder = runFolderOf(predDir, options, true);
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
    throw new ValidationError(
      `--profile ${profile}: ${evalDir} holds scores of the ${run.provenance.profile} profile. Leave out --skip_eval to score it again`,
    );
  }
  const held = new Set(run.items.map(({ id }) => id));
  const unscored = [...groundTruths?.keys() ?? []].filter((id) => !held.has(id) && !run.gaps.items.includes(id));
  if (unscored.length > 0) {
    const count = counted(unscored.length, "ground truth");
    (run.caveats ??= []).push(
      `No mean or success rate counts ${count} without a result: ${nameSome(unscored)}`,
    );
  }
  for (const caveat of run.caveats ?? []) reporter?.log("warn", caveat);
  for (const { id, status, reason } of run.items) if (status === "error") reporter?.log("error", `${id}: ${reason}`);
  const summary = summariseBench(run, options);
  const facts = runFolder &&
    {
      gt_dir: options.gtDir ?? null,
      pred_dir: predDir,
      pred_name: options.predName ?? null,
      workers: null,
      device: null,
      seconds: null,
    };
  await writeAnalysis(run, summary, { outputDir, evalDir: options.outputDir ? undefined : evalDir, facts }, options);
  return { run, summary, outputDir };
}

/** For a table whose hash was not recorded: every reply that was scored must still be in it. */
async function requireSameReplies(table: string, { items }: LoadedBench): Promise<void> {
  const scored = new Set(items.flatMap(({ pred_sha256 }) => pred_sha256 ?? []));
  for await (const row of rowsOf([table])) {
    const cells = row.error === undefined ? [...row.cells.values()] : [];
    for (const text of cells.flatMap(({ texts = [] }) => texts)) scored.delete(sha256(text));
  }
  if (scored.size > 0) throw changedTable(table);
}

/** The Python tool leaves a second copy of the combined table under this name, beside the sample folders. */
export const LOOSE_TABLE = "evaluation.xlsx";

const REPORT_FILE = "report.html";

export interface AnalysisOptions extends TableOptions, WorstCaseOptions, Pick<PageOptions, "badPerMetric" | "signal"> {
  /** Where the tables and the report go. Default: `.analysis` beside the sample folders. */
  outputDir?: string;
  /** No pictures and no report. */
  minimal?: boolean;
}

/**
 * Writes a whole run's tables and, unless it is minimal, its report. With `evalDir`, the loose table goes there.
 * With `facts`, the tables are those of a run directory.
 */
export async function writeAnalysis(
  run: LoadedBench,
  summary: BenchSummary,
  { evalDir, outputDir, facts }: { evalDir?: string; outputDir: string; facts?: RunFacts },
  options: AnalysisOptions,
): Promise<void> {
  await sweepDrafts(outputDir, { recursive: !facts });
  const report = join(outputDir, REPORT_FILE);
  // Our earlier report would show scores that these tables replace.
  if ((await readFile(report).catch(() => null))?.includes(REPORT_MARK)) await removeFile(report);
  const own = evalDir !== undefined && resolve(outputDir) === resolve(evalDir, ANALYSIS_FOLDER);
  await (facts
    ? writeRunFolder(outputDir, run, summary, facts, options.decimals)
    : writeTables(summary, outputDir, { ...options, own }));
  if (evalDir !== undefined && !facts) {
    await sweepDrafts(evalDir);
    await writeAtomic(join(evalDir, LOOSE_TABLE), await readFile(join(outputDir, "metrics.xlsx")));
  }
  if (options.minimal) return;
  const [{ reportPage }, { BENCH }] = await Promise.all([
    import("../../report/report-html.ts"),
    import("../kind.ts"),
  ]);
  await writeAtomic(
    report,
    await reportPage([BENCH], [run], { ...options, metrics: undefined, groupBy: undefined, path: report }),
  );
}
