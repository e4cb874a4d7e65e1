import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { sweepDrafts } from "../../base/drafts.ts";
import type { Reporter } from "../../base/reporter.ts";
import { writeAtomic } from "../../base/write-atomic.ts";
import type { BenchRun } from "../../stats/bench/bench-run.ts";
import type { BenchSummary } from "../../stats/bench/summarise.ts";
import { writeTables } from "../../stats/bench/write-tables.ts";

/** The Python tool leaves a second copy of the combined table under this name, beside the sample folders. */
export const LOOSE_TABLE = "evaluation.xlsx";

export interface AnalysisOptions {
  /** Where the tables and the report go. Default: `.analysis` beside the sample folders. */
  outputDir?: string;
  /** For the workbooks. Default: 2. */
  decimals?: number;
  /** No pictures and no report. */
  minimal?: boolean;
  reporter?: Reporter;
}

/** Writes a whole run's tables and, unless it is minimal, its report. */
export async function writeAnalysis(
  _run: BenchRun,
  summary: BenchSummary,
  { evalDir, outputDir }: { evalDir: string; outputDir: string },
  options: AnalysisOptions,
): Promise<void> {
  await Promise.all([sweepDrafts(evalDir), sweepDrafts(outputDir, { recursive: true })]);
  await writeTables(summary, outputDir, options);
  await writeAtomic(join(evalDir, LOOSE_TABLE), await readFile(join(outputDir, "metrics.xlsx")));
}
