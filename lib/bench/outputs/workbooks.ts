import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { renameToOld, writeAtomic } from "../../base/files.ts";
import { roundScaled } from "../../base/numbers.ts";
import { type Reporter, SILENT } from "../../base/reporter.ts";
import { VERSION } from "../../base/version.ts";
import { metricsIn, type Scores } from "../../metrics/metrics.ts";
import { type Cell, type Sheet, xlsx } from "../../stats/formats/xlsx.ts";
import { DEFAULT_DECIMALS, type Mode, MODES, usualDecimals } from "../defaults.ts";
import { type BenchSummary, describeRenders, describeSuccess, successPercent } from "../summary/summary.ts";

/** The default output folder, inside the one that holds the sample folders. */
export const ANALYSIS_FOLDER = ".analysis";

export interface TableOptions {
  decimals?: number;
  reporter?: Reporter;
}

/**
 * Writes `metrics_stats.json`, `metrics.xlsx` and a workbook for each mode. Each file goes both in `outputDir`, as
 * widget2code-bench documents, and in `outputDir/metrics`, where that package really writes it. The default folder
 * belongs to one run, so with `isDefaultDir` workbooks of any other run name are treated as stale too.
 */
export async function writeTables(
  summary: BenchSummary,
  outputDir: string,
  { decimals, reporter = SILENT, isDefaultDir = false }: TableOptions & { isDefaultDir?: boolean } = {},
): Promise<void> {
  const roots = [outputDir, join(outputDir, "metrics")];
  const write = (path: string, data: string | Uint8Array) =>
    Promise.all(roots.map((root) => writeAtomic(join(root, path), data)));
  await write("metrics_stats.json", JSON.stringify(metricsStats(summary), null, 2) + "\n");
  await write("metrics.xlsx", await xlsx(combinedWorkbook(summary, decimals)));
  let stale = 0;
  for (const mode of MODES) {
    const stem = `${summary.run.replace(/[/\\\0]/g, "_")}-${mode}`;
    const name = `${stem}-${VERSION}.xlsx`;
    await write(join(mode, name), await xlsx(modeWorkbook(summary, mode, decimals)));
    const isOfRun = (other: string) => isDefaultDir ? other.endsWith(`-${mode}`) : other === stem;
    for (const root of roots) stale += await setAsideStale(join(root, mode), name, isOfRun);
  }
  if (stale > 0) reporter.log("info", `Renamed outdated workbooks in ${outputDir} to .old`);
}

function metricsStats({ scored, metrics, modes }: BenchSummary) {
  const entries = metricsIn(modes.raw).map(({ name }) => {
    const { q1 = null, q2 = null, q3 = null, min = null, max = null, mean = null, std = null } = metrics[name] ?? {};
    return [name, { q1, q2, q3, min, max, mean, std }];
  });
  return { total_images: scored, metrics: Object.fromEntries(entries) };
}

/** Renames a mode's older workbooks to `.old`, so that a script that globs the folder reads no stale scores. */
async function setAsideStale(folder: string, current: string, isOfRun: (stem: string) => boolean): Promise<number> {
  const stale = (await readdir(folder)).filter((name) => {
    const stem = /^(.*)-\d+(\.\d+)+\.xlsx$/s.exec(name)?.[1];
    return name !== current && stem !== undefined && isOfRun(stem);
  });
  for (const name of stale) await renameToOld(join(folder, name));
  return stale.length;
}

const FLAT_TITLES: Record<string, string> = { lp: "lp (LPIPS↓)", geo_score: "Geometry" };

/** Builds `metrics.xlsx`: a row for each mode under a two-level header, and a sheet of settings. */
function combinedWorkbook(summary: BenchSummary, decimals?: number): Sheet[] {
  const { run } = summary;
  const metrics = metricsIn(summary.modes.raw);
  const groups = metrics.map(({ group }, i) => metrics[i - 1]?.group === group ? null : group);
  const names = metrics.map(({ name, group }) => group === "Geometry" ? null : name);
  const rows = MODES.map((mode) => [
    mode === "raw" ? run : `${run} (+ ${mode} fill)`,
    ...meanCells(summary.modes[mode], decimals),
    successPercent(summary, decimals ?? DEFAULT_DECIMALS),
    describeSuccess(summary).of,
  ]);
  const headers = [[null, ...groups, "SuccessRate", null], [null, ...names, "ratio", "count"]];
  const means = { name: "Sheet1", headerRows: 2, rows: [...headers, ...rows] };
  return [means, aboutSheet(summary), ...candidatesSheet(summary, decimals)];
}

/** Builds one mode's workbook: a single row under a flat header, and a sheet with the signature. */
function modeWorkbook(summary: BenchSummary, mode: Mode, decimals?: number): Sheet[] {
  const percent = successPercent(summary, decimals ?? DEFAULT_DECIMALS);
  const titles = metricsIn(summary.modes[mode]).map(({ name }) => FLAT_TITLES[name] ?? name);
  const header = ["model", ...titles, "SuccessRate"];
  const successRate = percent === null ? null : `${percent.toFixed(decimals ?? DEFAULT_DECIMALS)}%`;
  const row = [summary.run, ...meanCells(summary.modes[mode], decimals), successRate];
  const signature = summary.signature.replace(/\|mode:\w+/, `|mode:${mode}`);
  return [{ name: "Sheet1", rows: [header, row] }, signatureSheet({ ...summary, signature })];
}

export function signatureSheet(summary: BenchSummary): Sheet {
  return { name: "About", rows: [["setting", "value"], ...signatureRows(summary)] };
}

function signatureRows({ signature, profiles_note }: BenchSummary): Cell[][] {
  return [["signature", signature], ...profiles_note ? [["profiles", profiles_note]] : []];
}

function meanCells(scores: Scores, decimals?: number): Cell[] {
  return metricsIn(scores).map((metric) => {
    const mean = scores[metric.name] ?? null;
    return mean === null ? null : roundScaled(mean, decimals ?? usualDecimals(metric));
  });
}

function aboutSheet(summary: BenchSummary): Sheet {
  const { version, profile, device, weights, caveats, render = {} } = summary;
  const renders = describeRenders(summary);
  const hashes = Object.keys(weights).sort().map((network) => [`weights (${network})`, weights[network]]);
  const rows = [
    ["setting", "value"],
    ["version", version ?? "not recorded"],
    ["profile", profile],
    ["device", device ?? "not recorded"],
    ...hashes.length > 0 ? hashes : [["weights", version ? "none" : "not recorded"]],
    ...Object.entries(render).flatMap(([name, value]) => value ? [[`render (${name})`, `${value}`]] : []),
    ...renders ? [["rendered", renders.of + renders.failures]] : [],
    ...signatureRows(summary),
    ["tables made by", `uieval ${VERSION}`],
    ...caveats.map((caveat) => ["note", caveat]),
  ];
  return { name: "About", rows };
}

function candidatesSheet({ candidates }: BenchSummary, decimals?: number): Sheet[] {
  if (!candidates) return [];
  const row = (title: string, scores: Scores) => [`${title} of ${candidates.k}`, ...meanCells(scores, decimals)];
  const header = [null, ...metricsIn(candidates.mean).map(({ name }) => name)];
  return [{ name: "Candidates", rows: [header, row("mean", candidates.mean), row("best", candidates.best_of_k)] }];
}
