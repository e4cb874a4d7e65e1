// The run directory of widget2code-bench 1.1.0.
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
import { signatureSheet } from "./workbooks.ts";

export interface RunFolderOptions {
  /** The folder that holds run directories. Default, if `runName` is given: `runs` beside the predictions. */
  out?: string;
  /** The run directory's name. Default, if `out` is given: the predictions' name and the time. */
  runName?: string;
}

const stamp = () => new Date().toISOString().replace(/[-:]|\.\d+/g, "");

/**
 * Where everything goes under `--out` or `--run-name`; undefined with neither.
 *
 * @param isShared whether other processes must find it too
 */
export function runFolderOf(
  predDir: string,
  { out, runName, evalDir, outputDir }: RunFolderOptions & { evalDir?: string; outputDir?: string },
  isShared: boolean,
): { outputDir: string; evalDir: string } | undefined {
  if (out === undefined && runName === undefined) return;
  if (evalDir !== undefined || outputDir !== undefined) {
    throw new ValidationError(
      "--out and --run-name put everything in one folder: leave out --eval_dir and --output_dir",
    );
  }
  if (runName === undefined && isShared) {
    throw new ValidationError("with --out, shards and --skip_eval need --run-name to find their run");
  }
  if (runName !== undefined && /^\.{0,2}$|[/\0]/.test(runName)) {
    throw new ValidationError(`--run-name ${runName}: expected the name of one folder`);
  }
  const folder = join(
    out ?? join(dirname(resolve(predDir)), "runs"),
    runName ?? `${basename(resolve(predDir))}_${stamp()}`,
  );
  return { outputDir: folder, evalDir: join(folder, "samples") };
}

/** What `run.json` says of the command. */
export interface RunFacts {
  gt_dir: string | null;
  pred_dir: string;
  pred_name: string | null;
  workers: number | null;
  /** The GPU's index, if one was used. */
  device: number | null;
  seconds: number | null;
}

/** Writes the six files. A mean that was not computed is empty, where the reference has 0. */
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
  await write(
    "samples.jsonl",
    samples.map(({ id, repeat, scores }) => JSON.stringify({ ...toEvaluation({ scores: scores! }), id, repeat })),
  );
  await writeJson(join(folder, "metrics.json"), {
    modes: Object.fromEntries(modes.map((mode) => [mode, summary.modes[mode]])),
    distribution: Object.fromEntries(
      Object.entries(summary.metrics).map((
        [name, { min, q1, q2, q3, max, mean, std }],
      ) => [name, { min, q1, median: q2, q3, max, mean, std }]),
    ),
    counts: { matched, missing },
    candidates,
  });

  const names = metricsIn(summary.modes.raw).map(({ name }) => name);
  const header = ["mode", ...names];
  const means = modes.map((mode) =>
    names.map((name) => summary.modes[mode][name] ?? null).map((mean) =>
      mean === null ? null : roundDecimal(mean, digits)
    )
  );
  const rows = modes.map((mode, i) => [mode, ...means[i]]);
  const asPython = (cell: string | number | null) => Number.isInteger(cell) ? `${cell}.0` : cell ?? "";
  await write("summary.csv", [header, ...rows].map((row) => row.map(asPython).join()), "\r\n");
  await writeAtomic(
    join(folder, "summary.xlsx"),
    await xlsx([{ name: "Sheet1", rows: [header, ...rows] }, signatureSheet(summary)]),
  );

  const [name, rate] = [basename(resolve(folder)), successPercent(summary, 2) ?? 0];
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
  await writeJson(join(folder, "run.json"), {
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
