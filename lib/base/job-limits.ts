import { availableParallelism, totalmem } from "node:os";
import { readOrEmpty } from "./processes.ts";
import { join } from "node:path";

type Environment = Record<string, string | undefined>;

/** Returns the cores and memory that this job may use: the minimum of CPU affinity, cgroups and Slurm. */
export function jobLimits(env: Environment): Limits {
  const limits = [{ cpus: availableParallelism(), bytes: totalmem() }, cgroupLimits(), slurmLimits(env)];
  return {
    cpus: Math.max(1, Math.floor(Math.min(...limits.map(({ cpus }) => cpus)))),
    bytes: Math.min(...limits.map(({ bytes }) => bytes)),
  };
}

/** Returns this task's share of its Slurm allocation. Many clusters enforce it by neither cgroup nor affinity. */
export function slurmLimits(env: Environment): Limits {
  // The tasks per node are a list such as "4(x2),3", in which the first count is the largest.
  const count = (name: string) => parseInt(env[`SLURM_${name}`] ?? "") || undefined;
  const tasksPerNode = count("STEP_TASKS_PER_NODE") ?? 1;
  const cpus = count("CPUS_PER_TASK") ?? (count("CPUS_ON_NODE") ?? Infinity) / tasksPerNode;
  const nodeShare = (count("MEM_PER_NODE") ?? Infinity) / tasksPerNode;
  const megabytes = Math.min(nodeShare, (count("MEM_PER_CPU") ?? Infinity) * cpus);
  return { cpus, bytes: megabytes * 2 ** 20 };
}

/** The resources that a job may use. Infinity means unlimited. */
export interface Limits {
  cpus: number;
  bytes: number;
}

/** Returns the tightest CPU quota and memory limit of this process's cgroups (v1 or v2) and their ancestors. */
export function cgroupLimits(root = "/"): Limits {
  const limits = { cpus: Infinity, bytes: Infinity };
  // An unset limit is written as "max" or -1. A missing file parses as NaN.
  const tighten = (key: keyof Limits, value: number) =>
    limits[key] = Math.min(limits[key], value > 0 ? value : Infinity);
  for (const folder of groupFolders(root)) {
    const numbers = (file: string) => readOrEmpty(join(folder, file)).split(/\s+/).map(parseFloat);
    const [quota, period] = numbers("cpu.max");
    tighten("cpus", quota / period);
    tighten("cpus", numbers("cpu.cfs_quota_us")[0] / numbers("cpu.cfs_period_us")[0]);
    for (const file of ["memory.max", "memory.high", "memory.limit_in_bytes"]) tighten("bytes", numbers(file)[0]);
  }
  return limits;
}

/** Yields each cgroup's folder and its ancestors. In a container, the group is mounted at the root instead. */
function* groupFolders(root: string): Generator<string> {
  for (const line of readOrEmpty(join(root, "proc/self/cgroup")).split("\n")) {
    const [, controllers, path] = /^\d+:([^:]*):(.*)$/.exec(line) ?? [];
    if (path === undefined || !/^$|\b(cpu|memory)\b/.test(controllers)) continue;
    const steps = path.split("/").filter((step) => step !== "" && step !== "..");
    for (let depth = 0; depth <= steps.length; depth++) {
      yield join(root, "sys/fs/cgroup", controllers, ...steps.slice(0, depth));
    }
  }
}
