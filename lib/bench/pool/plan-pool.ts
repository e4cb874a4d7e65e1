import type { Limits } from "../../base/job-limits.ts";

const MAX_DEFAULT_WORKERS = 4;
const MAX_GPU_WORKERS = 12;
/** The main memory of the GPU's process, most of which is CUDA's libraries. */
const GPU_PROCESS_BYTES = 3e9;
const WORKER_BYTES = { withNetworks: 1e9, plain: 0.25e9 };
const BROWSER_BYTES = 1e9;

export interface PoolPlan {
  /** The number of network threads for each worker. */
  threads: number[];
  /** An estimate of how many workers fit in memory. */
  fitting: number;
}

export interface Workload {
  /** How many workers the user asked for, which overrides the limits. */
  workers?: number;
  /** The number of pairs to score, or Infinity if unknown. */
  pairs: number;
  /** Where the networks run, if the metrics need any. */
  networks: "none" | "in workers" | "on GPU";
}

/** Chooses the number of workers from the job's cores, memory and pairs, and divides the cores among them. */
export function planPool({ cpus, bytes }: Limits, { workers: requested, pairs, networks }: Workload): PoolPlan {
  const onGpu = networks === "on GPU";
  const bytesEach = networks === "in workers" ? WORKER_BYTES.withNetworks : WORKER_BYTES.plain;
  const fitting = Math.max(1, Math.floor((onGpu ? bytes - GPU_PROCESS_BYTES : bytes) / bytesEach));
  // While one worker waits for the GPU, another on the same core prepares the next pair.
  const useful = onGpu ? Math.min(2 * cpus, MAX_GPU_WORKERS) : Math.min(cpus, MAX_DEFAULT_WORKERS);
  const workers = Math.max(1, Math.min(pairs, requested ?? Math.min(useful, fitting)));
  const threads = Array.from({ length: workers }, (_, i) => Math.max(1, Math.floor((cpus + i) / workers)));
  return { threads, fitting };
}

/**
 * Returns the default number of workers for a server: one per core, if the memory holds that many workers and as many
 * browsers. `share` is the number of servers that divide the job's cores and memory.
 */
export function planServerWorkers({ cpus, bytes }: Limits, networks: boolean, share = 1): number {
  const bytesEach = (networks ? WORKER_BYTES.withNetworks : WORKER_BYTES.plain) + BROWSER_BYTES;
  return Math.max(1, Math.floor(Math.min(cpus, bytes / bytesEach) / share));
}
