// Runs `bench` on folders for a limited time, and watches its memory.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { emptyFolder } from "../benchmarks/metrics/dataset.ts";
import type { Folders, PairResult } from "./pairs.ts";

/** The cache is kept between runs of the test, because CUDA's provider is in it. */
const CACHE = resolve(".cache/test-gpu");
export const ENV = { ...process.env, UIEVAL_CACHE: CACHE, UIEVAL_WEIGHTS: resolve(".cache/weights") };

export interface BenchRun {
  results: Map<string, PairResult>;
  /** The seconds after the start at which each pair's scores were written, in ascending order. */
  finishedAt: number[];
  /** The resident memory of all of the run's processes together. */
  peakBytes: number;
  /** The growth in the memory that is in use on NVIDIA GPUs, or 0 if there is none. */
  peakGpuBytes: number;
}

export async function runBench({ gt, pred }: Folders, flags: string[], seconds: number): Promise<BenchRun> {
  rmSync(join(CACHE, "values"), { recursive: true, force: true });
  const evalDir = emptyFolder();
  const gpuBytesBefore = await gpuBytes();
  const start = Date.now();
  const folders = ["--gt_dir", gt, "--pred_dir", pred, "--eval_dir", evalDir, "--store", emptyFolder()];
  const args = [
    "bench",
    ...folders,
    "--minimal",
    "--profile",
    "reference",
    "--grace",
    "0",
    ...flags,
    ...JSON.parse(process.env.MORE ?? "[]"),
  ];
  const child = spawn("dist/uieval", args, { env: ENV, stdio: ["ignore", "ignore", "pipe"], timeout: seconds * 1000 });
  const ended = Promise.all([text(child.stderr), once(child, "exit")]);
  let peakBytes = 0, peakGpuBytes = 0;
  while (!await Promise.race([ended, sleep(500)])) {
    peakBytes = Math.max(peakBytes, await familyBytes(child.pid!));
    peakGpuBytes = Math.max(peakGpuBytes, await gpuBytes() - gpuBytesBefore);
  }
  const [stderr, [status]] = await ended;
  if (process.env.DEBUG_GPU) console.log(stderr.slice(0, 600));
  if (status !== 0 && !child.killed) throw new Error(`bench ${flags.join(" ")} ended with ${status}:\n${stderr}`);

  const results = new Map<string, PairResult>();
  const finishedAt: number[] = [];
  for (const name of readdirSync(evalDir).sort()) {
    const [scores, ocr] = ["evaluation.json", "ocr.json"].map((file) => join(evalDir, name, "evaluation", file));
    if (!existsSync(scores) || !existsSync(ocr)) continue;
    const read = (path: string) => JSON.parse(readFileSync(path, "utf8"));
    results.set(name.replace("image_", ""), { scores: read(scores), ocr: read(ocr) });
    finishedAt.push((statSync(scores).mtimeMs - start) / 1000);
  }
  return { results, finishedAt: finishedAt.sort((a, b) => a - b), peakBytes, peakGpuBytes };
}

/** Returns the rate after the first quarter of the pairs, which also pay for starting and for planning new shapes. */
export function pairsPerSecond({ finishedAt }: BenchRun): number | undefined {
  if (finishedAt.length < 8) return undefined;
  const warm = finishedAt.slice(Math.floor(finishedAt.length / 4));
  return (warm.length - 1) / (warm.at(-1)! - warm[0]);
}

/** Returns the rows of numbers that a command prints. */
async function numbersFrom(command: string, ...args: string[]): Promise<number[][]> {
  const { stdout } = await promisify(execFile)(command, args);
  return stdout.trim().split("\n").map((row) => row.trim().split(/\s+/).map(Number));
}

async function familyBytes(pid: number): Promise<number> {
  const rows = await numbersFrom("ps", "-A", "-o", "pid=,ppid=,rss=");
  return rows.reduce(
    (sum, [self, parent, kilobytes]) => sum + (self === pid || parent === pid ? kilobytes * 1024 : 0),
    0,
  );
}

async function gpuBytes(): Promise<number> {
  if (!existsSync("/dev/nvidiactl")) return 0;
  const rows = await numbersFrom("nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits");
  return rows.reduce((sum, [mebibytes]) => sum + mebibytes * 2 ** 20, 0);
}
