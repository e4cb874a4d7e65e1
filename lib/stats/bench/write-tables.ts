import { readdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { errorCode, reasonOf, UievalError } from "../../base/errors.ts";
import { type Reporter, SILENT } from "../../base/reporter.ts";
import { VERSION } from "../../base/version.ts";
import { writeAtomic } from "../../base/write-atomic.ts";
import { METRIC_NAMES } from "../../metrics/table.ts";
import { xlsx } from "../formats/xlsx.ts";
import { MODES } from "./modes.ts";
import type { BenchSummary } from "./summarise.ts";
import { combinedWorkbook, DEFAULT_DECIMALS, modeWorkbook } from "./workbooks.ts";

/** The default output folder, inside the one that holds the sample folders. */
export const ANALYSIS_FOLDER = ".analysis";

export interface TableOptions {
  decimals?: number;
  reporter?: Reporter;
}

/**
 * Writes `metrics_stats.json`, `metrics.xlsx` and a workbook a mode. Each goes both in `outputDir`, where the
 * reference's documentation puts it, and in its `metrics/`, where its package does.
 */
export async function writeTables(
  summary: BenchSummary,
  outputDir: string,
  { decimals = DEFAULT_DECIMALS, reporter = SILENT }: TableOptions = {},
): Promise<void> {
  const roots = [outputDir, join(outputDir, "metrics")];
  const write = (path: string, data: string | Uint8Array) =>
    Promise.all(roots.map((root) => writeAtomic(join(root, path), data)));
  await write("metrics_stats.json", JSON.stringify(metricsStats(summary), null, 2) + "\n");
  await write("metrics.xlsx", await xlsx(combinedWorkbook(summary, decimals)));
  let setAside = 0;
  for (const mode of MODES) {
    const prefix = `${summary.run.replace(/[/\\\0]/g, "_")}-${mode}-`;
    await write(join(mode, `${prefix}${VERSION}.xlsx`), await xlsx(modeWorkbook(summary, mode, decimals)));
    for (const root of roots) setAside += await setAsideOtherVersions(join(root, mode), prefix);
  }
  if (setAside > 0) reporter.log("info", `Workbooks of other versions in ${outputDir} now end in .old`);
}

function metricsStats({ scored, metrics }: BenchSummary) {
  const entries = METRIC_NAMES.map((name) => {
    const { q1 = null, q2 = null, q3 = null, min = null, max = null, mean = null, std = null } = metrics[name] ?? {};
    return [name, { q1, q2, q3, min, max, mean, std }];
  });
  return { total_images: scored, metrics: Object.fromEntries(entries) };
}

/** Renames this run's workbooks from other versions, so that a script that globs the folder reads no stale score. */
async function setAsideOtherVersions(folder: string, prefix: string): Promise<number> {
  const stale = (await readdir(folder)).filter((name) =>
    name.startsWith(prefix) && /^\d+(\.\d+)+\.xlsx$/.test(name.slice(prefix.length)) &&
    name !== `${prefix}${VERSION}.xlsx`
  );
  for (const path of stale.map((name) => join(folder, name))) {
    await rename(path, `${path}.old`).catch((cause) => {
      if (errorCode(cause) !== "ENOENT") throw new UievalError(`cannot rename ${path}: ${reasonOf(cause)}`, { cause });
    });
  }
  return stale.length;
}
