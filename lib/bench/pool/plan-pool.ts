import type { Limits } from "../../base/job-limits.ts";

const MAX_DEFAULT_WORKERS = 4;
const WORKER_BYTES = { withNetworks: 1e9, plain: 0.25e9 };

export interface PoolPlan {
  /** An entry a worker: how many threads its networks may use. */
  threads: number[];
  /** How many workers the memory is reckoned to hold. */
  fitting: number;
}

export interface Workload {
  /** How many workers the user asked for, which overrides the limits. */
  workers?: number;
  /** Infinity if not known. */
  pairs: number;
  /** Whether each worker holds networks of its own. */
  networks: boolean;
}

/** Shares a job's cores among as many workers as its cores, its memory and its pairs have use for. */
export function planPool({ cpus, bytes }: Limits, { workers: asked, pairs, networks }: Workload): PoolPlan {
  const fitting = Math.max(1, Math.floor(bytes / (networks ? WORKER_BYTES.withNetworks : WORKER_BYTES.plain)));
  const workers = Math.max(1, Math.min(pairs, asked ?? Math.min(cpus, MAX_DEFAULT_WORKERS, fitting)));
  const threads = Array.from({ length: workers }, (_, i) => Math.max(1, Math.floor((cpus + i) / workers)));
  return { threads, fitting };
}
