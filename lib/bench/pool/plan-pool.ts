import type { Limits } from "../../base/job-limits.ts";

const MAX_DEFAULT_WORKERS = 4;
const WORKER_BYTES = { withNetworks: 1e9, plain: 0.25e9 };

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
  /** Whether each worker loads its own copy of the networks. */
  networks: boolean;
}

/** Chooses the number of workers from the job's cores, memory and pairs, and divides the cores among them. */
export function planPool({ cpus, bytes }: Limits, { workers: requested, pairs, networks }: Workload): PoolPlan {
  const fitting = Math.max(1, Math.floor(bytes / (networks ? WORKER_BYTES.withNetworks : WORKER_BYTES.plain)));
  const workers = Math.max(1, Math.min(pairs, requested ?? Math.min(cpus, MAX_DEFAULT_WORKERS, fitting)));
  const threads = Array.from({ length: workers }, (_, i) => Math.max(1, Math.floor((cpus + i) / workers)));
  return { threads, fitting };
}
