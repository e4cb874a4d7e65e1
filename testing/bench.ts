import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { spawnSync } from "node:child_process";
import { scratch, start, uieval } from "./cli.ts";
import { put } from "./parity-folder.ts";
import { readWorkbook } from "./read-workbook.ts";
import { filesUnder, idOf, widget } from "./widgets.ts";

/** Creates a scratch folder with `gt/gt_0001.png`, `pred/image_0001/output.png` and so on. */
export async function benchFolders(count, size) {
  const dir = scratch();
  for (let i = 1; i <= count; i++) {
    put(join(dir, `gt/gt_${idOf(i)}.png`), await widget(i, size));
    put(join(dir, `pred/image_${idOf(i)}/output.png`), await widget(1000 + i, size));
  }
  return dir;
}

/** Returns the arguments for a fast run on those folders. Later flags override the defaults. */
export function batchArgs(flags) {
  const metrics = flags.includes("--metrics") ? [] : ["--metrics", "fast"];
  const minimal = flags.includes("--pictures") ? [] : ["--minimal"];
  const rest = flags.filter((flag) => flag !== "--pictures");
  const inputs = ["--gt_dir", "gt", "--pred_dir", "pred"];
  return ["bench", ...inputs, "--offline", "--workers", 1, ...metrics, ...minimal, ...rest];
}

/** Runs `bench` in `cwd`, with `--minimal` unless the test-only flag `--pictures` is given. */
export const benchIn = (cwd, ...flags) => uieval(batchArgs(flags), { cwd });

/** Starts `bench` in the background. `finished(n)` resolves once n samples are saved. */
export function startBench(cwd, ...flags) {
  const run = start(batchArgs(["--log-level", "verbose", ...flags]), { cwd });
  const saved = () => run.output.stderr.match(/^\d{4} (scored|missing|error)$/gm)?.length ?? 0;
  return { ...run, finished: (count) => until(() => saved() >= count || run.child.exitCode !== null) };
}

export async function until(condition) {
  while (!condition()) await sleep(2);
}

/** Returns the pids of the live processes whose `{pid, parent}` passes `select`. */
export function liveProcesses(select) {
  const ps = spawnSync("ps", ["-A", "-o", "pid=,ppid=,stat="], { encoding: "utf8" });
  return ps.stdout.trim().split("\n").map((row) => row.trim().split(/\s+/))
    .filter(([pid, , state]) => Number(pid) !== ps.pid && !state.startsWith("Z"))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) })).filter(select).map(({ pid }) => pid);
}

/** Reads the files in `pred` so that two runs can be compared: workbooks as cells, and without absolute paths. */
export async function snapshot(dir) {
  const root = join(dir, "pred");
  const content = (path) =>
    path.endsWith(".xlsx") ? readWorkbook(path) : readFileSync(path, "latin1").replaceAll(dir, "");
  const entries = filesUnder(root).filter((path) => path !== ".uieval-samples.json")
    .map(async (path) => [path, await content(join(root, path))]);
  return Object.fromEntries(await Promise.all(entries));
}
