import { join } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { counted } from "../../base/name-some.ts";
import { type PartialOptions, requireFinished } from "../gaps.ts";
import type { BenchRun } from "./bench-run.ts";
import { type FolderOptions, readFolder } from "./read-folder.ts";
import { type BenchSummary, summariseBench } from "./summarise.ts";
import { type AnalysisOptions, writeAnalysis } from "./write-analysis.ts";
import { ANALYSIS_FOLDER } from "./write-tables.ts";

export interface RebuildOptions extends FolderOptions, AnalysisOptions, PartialOptions {
  /** Refuse to write unless there are this many samples. */
  expect?: number;
}

/**
 * `--skip_eval`: rewrites the tables and the report from a prediction folder's evaluation files, after any number of
 * shards. Given an `outputDir`, it writes nowhere else.
 */
export async function rebuildTables(
  predDir: string,
  options: RebuildOptions = {},
): Promise<{ run: BenchRun; summary: BenchSummary; outputDir: string }> {
  const { evalDir = predDir, outputDir = join(evalDir, ANALYSIS_FOLDER), expect, reporter } = options;
  const run = readFolder(predDir, options);
  requireFinished(run.name, run.gaps, options);
  if (expect !== undefined && run.samples.length !== expect) {
    throw new ValidationError(
      `--expect ${expect}: ${evalDir} holds results for ${counted(run.samples.length, "sample")}`,
    );
  }
  for (const caveat of run.caveats ?? []) reporter?.log("warn", caveat);
  for (const { id, status, reason } of run.samples) if (status === "error") reporter?.log("error", `${id}: ${reason}`);
  const summary = summariseBench(run);
  await writeAnalysis(run, summary, { outputDir, evalDir: options.outputDir ? undefined : evalDir }, options);
  return { run, summary, outputDir };
}
