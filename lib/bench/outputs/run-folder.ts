// Writes the run directory of widget2code-bench 1.1.0, for `--out` and `--run-name`.
import { basename, dirname, join, resolve } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { writeAtomic, writeJson } from "../../base/files.ts";
import { roundDecimal } from "../../base/numbers.ts";
import { VERSION } from "../../base/version.ts";
import { metricsIn, toEvaluation } from "../../metrics/metrics.ts";
import { markdownText } from "../../stats/formats/table.ts";
import { xlsx } from "../../stats/formats/xlsx.ts";
import { MODES, RUN_FOLDER_DECIMALS } from "../defaults.ts";
import { MODE_NOTES } from "../summary/modes.ts";
import { type BenchSummary, describeSuccess, type LoadedBench, successPercent } from "../summary/summary.ts";
import { RUN_FOLDER } from "./sample-files.ts";
import { signatureSheet } from "./workbooks.ts";

export interface RunFolderOptions {
  /** The folder in which to create the run directory. @default `runs` beside the predictions, if `runName` is set */
  out?: string;
  /** The run directory's name. @default the predictions' name and the time, if `out` is set */
  runName?: string;
}

const stamp = () => new Date().toISOString().replace(/[-:]|\.\d+/g, "");

/**
 * Returns the output folders under `--out` or `--run-name`, or undefined if neither is set.
 *
 * @param isShared whether other processes must find the same directory, which rules out a name with a timestamp
 */
export function resolveRunFolder(
  predDir: string,
  { out, runName, evalDir, outputDir }: RunFolderOptions & { evalDir?: string; outputDir?: string },
  isShared: boolean,
): { outputDir: string; evalDir: string } | undefined {
  if (out === undefined && runName === undefined) return;
  if (evalDir !== undefined || outputDir !== undefined) {
    throw new ValidationError("--out and --run-name cannot be combined with --eval_dir or --output_dir");
  }
  if (runName === undefined && isShared) {
    throw new ValidationError("with --out, shards and --skip_eval need --run-name to find their run");
  }
  if (runName !== undefined && /^\.{0,2}$|[/\0]/.test(runName)) {
    throw new ValidationError(`--run-name ${runName}: expected a folder name, not a path`);
  }
  const parent = out ?? join(dirname(resolve(predDir)), "runs");
  const folder = join(parent, runName ?? `${basename(resolve(predDir))}_${stamp()}`);
  return { outputDir: folder, evalDir: join(folder, RUN_FOLDER.samples) };
}

/** The details of the command that `run.json` records. */
export interface RunFacts {
  gt_dir: string | null;
  pred_dir: string;
  pred_name: string | null;
  workers: number | null;
  /** The GPU's index, if one was used. */
  device: number | null;
  seconds: number | null;
}

/** Writes the run directory's six files. A mean that was not computed is empty, where widget2code-bench writes 0. */
export async function writeRunFolder(
  folder: string,
  run: LoadedBench,
  summary: BenchSummary,
  facts: RunFacts,
  digits = RUN_FOLDER_DECIMALS,
): Promise<void> {
  const { scored: matched, missing, errors, profile, weights, caveats, render, candidates, signature } = summary;
  const { render_rate, render_failures, profiles_differ, profiles_unknown, profiles_note } = summary;
  const write = (name: string, lines: string[], end = "\n") =>
    writeAtomic(join(folder, name), lines.map((line) => line + end).join(""));
  const modes = missing > 0 ? MODES : MODES.slice(0, 1);

  const samples = run.items.filter(({ scores }) => scores).sort((a, b) => a.id < b.id ? -1 : a.id > b.id ? 1 : 0);
  const lines = samples.map(({ id, repeat, scores }) =>
    JSON.stringify({ ...toEvaluation({ scores: scores! }), id, repeat })
  );
  await write("samples.jsonl", lines);
  const distribution = Object.entries(summary.metrics)
    .map(([name, { min, q1, q2, q3, max, mean, std }]) => [name, { min, q1, median: q2, q3, max, mean, std }]);
  await writeJson(join(folder, "metrics.json"), {
    modes: Object.fromEntries(modes.map((mode) => [mode, summary.modes[mode]])),
    distribution: Object.fromEntries(distribution),
    counts: { matched, missing },
    candidates,
  });

  const names = metricsIn(summary.modes.raw).map(({ name }) => name);
  const header = ["mode", ...names];
  const round = (mean: number | null = null) => mean === null ? null : roundDecimal(mean, digits);
  const means = modes.map((mode) => names.map((name) => round(summary.modes[mode][name])));
  const rows = modes.map((mode, i) => [mode, ...means[i]]);
  const asPython = (cell: string | number | null) => Number.isInteger(cell) ? `${cell}.0` : cell ?? "";
  await write("summary.csv", [header, ...rows].map((row) => row.map(asPython).join()), "\r\n");
  const workbook = await xlsx([{ name: "Sheet1", rows: [header, ...rows] }, signatureSheet(summary)]);
  await writeAtomic(join(folder, "summary.xlsx"), workbook);

  const name = basename(resolve(folder));
  const rate = successPercent(summary, 2) ?? 0;
  const tableRow = (cells: string[]) => `| ${cells.join(" | ")} |`;
  await write("summary.md", [
    `# ${markdownText(name)}`,
    "",
    ...facts.gt_dir === null ? [] : [`- ground truth: ${markdownText(facts.gt_dir)}`],
    `- predictions: ${markdownText(facts.pred_dir)}`,
    `- matched ${describeSuccess(summary).of} (${rate.toFixed(2)}%)`,
    `- signature: ${markdownText(signature)}`,
    ...[profiles_note || [], caveats].flat().map((note) => `- ${markdownText(note)}`),
    "",
    tableRow(header),
    "|---".repeat(header.length) + "|",
    ...modes.map((mode, i) => tableRow([mode, ...means[i].map((mean) => mean?.toFixed(digits) ?? "")])),
    "",
    "Lower is better for `lp`, and higher for the rest.",
    ...modes.map((mode) => `- \`${mode}\`: ${MODE_NOTES[mode]}`),
  ]);
  await writeJson(join(folder, RUN_FOLDER.facts), {
    run: name,
    ...facts,
    cuda: summary.device === "cuda",
    image_stamp: null,
    finished_at: stamp(),
    ...{ matched, missing, errors, success_rate: rate, digits },
    ...{ uieval: VERSION, signature, profile, profiles_differ, profiles_unknown, profiles_note },
    ...{ weights, caveats, render, render_rate, render_failures },
  });
}
