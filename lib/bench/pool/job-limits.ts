import { availableParallelism, totalmem } from "node:os";
import { cgroupLimits, type Limits } from "./cgroup-limits.ts";

type Environment = Record<string, string | undefined>;

/** The whole cores and the memory that this job was given: the least of affinity, control groups and Slurm. */
export function jobLimits(env: Environment): Limits {
  const all = [{ cpus: availableParallelism(), bytes: totalmem() }, cgroupLimits(), slurmLimits(env)];
  return {
    cpus: Math.max(1, Math.floor(Math.min(...all.map(({ cpus }) => cpus)))),
    bytes: Math.min(...all.map(({ bytes }) => bytes)),
  };
}

/** This task's share of its allocation. Many clusters enforce neither limit by control group or affinity. */
export function slurmLimits(env: Environment): Limits {
  // A list of tasks a node reads like "4(x2),3". Its first count is the largest.
  const count = (name: string) => parseInt(env[`SLURM_${name}`] ?? "") || undefined;
  const neighbours = count("STEP_TASKS_PER_NODE") ?? 1;
  const cpus = count("CPUS_PER_TASK") ?? (count("CPUS_ON_NODE") ?? Infinity) / neighbours;
  const megabytes = Math.min(
    (count("MEM_PER_NODE") ?? Infinity) / neighbours,
    (count("MEM_PER_CPU") ?? Infinity) * cpus,
  );
  return { cpus, bytes: megabytes * 2 ** 20 };
}
