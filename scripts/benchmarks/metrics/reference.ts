import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { timed, type Timing } from "../timed.ts";
import type { Dataset } from "./dataset.ts";

/** Where `make bench` installs widget2code-bench. */
const HOME = resolve(".cache/reference");
const CORES = availableParallelism();

export interface Setting {
  workers: number;
  /** PyTorch's, for each worker. */
  threads: number;
}

/** The ways to share the cores between the reference's workers and their threads. */
export const SETTINGS: Setting[] = [
  { workers: CORES, threads: 1 },
  { workers: 1, threads: CORES },
  { workers: CORES, threads: CORES },
];

export function reference(args: string[], threads = CORES): Promise<Timing> {
  return run("widget2code-bench-exp", args, threads);
}

export function referenceBatch(dataset: Dataset, { workers, threads }: Setting): Promise<Timing> {
  return reference(batchFlags(dataset, workers), threads);
}

/** Scores with the text recogniser in float32, as the reference does on a GPU. */
export function referenceInFloat32(dataset: Dataset): Promise<Timing> {
  return run("python", [resolve("scripts/benchmarks/reference/float32.py"), ...batchFlags(dataset, 1)], CORES);
}

function batchFlags({ gt, pred }: Dataset, workers: number): string[] {
  return ["--gt_dir", gt, "--pred_dir", pred, "--minimal", "--workers", `${workers}`];
}

/** Only the nine metrics without a network: each pair once, then `rounds` times warm. Prints a warm pair's seconds. */
export function referenceNine(pairs: string[][], { workers = 1, rounds = 0 } = {}): Promise<Timing> {
  const script = resolve("scripts/benchmarks/reference/without_networks.py");
  return run("python", [script, `${workers}`, `${rounds}`, ...pairs.flat()], Math.max(1, Math.floor(CORES / workers)));
}

function run(program: string, args: string[], threads: number): Promise<Timing> {
  const env = { EASYOCR_MODULE_PATH: `${HOME}/easyocr`, TORCH_HOME: `${HOME}/torch`, OMP_NUM_THREADS: `${threads}` };
  return timed([`${HOME}/bin/${program}`, ...args], { env });
}
