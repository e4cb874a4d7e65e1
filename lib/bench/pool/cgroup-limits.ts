import { readFileSync } from "node:fs";
import { join } from "node:path";

/** What a job may use; Infinity where nothing limits it. */
export interface Limits {
  cpus: number;
  bytes: number;
}

/** The tightest CPU quota and memory limit of this process's control groups (v1 or v2) and of their ancestors. */
export function cgroupLimits(root = "/"): Limits {
  const limits = { cpus: Infinity, bytes: Infinity };
  // An unset limit reads "max" or -1, and a file that is not there reads NaN.
  const tighten = (key: keyof Limits, value: number) =>
    limits[key] = Math.min(limits[key], value > 0 ? value : Infinity);
  for (const folder of groupFolders(root)) {
    const numbers = (file: string) => readOptional(join(folder, file)).split(/\s+/).map(parseFloat);
    const [quota, period] = numbers("cpu.max");
    tighten("cpus", quota / period);
    tighten("cpus", numbers("cpu.cfs_quota_us")[0] / numbers("cpu.cfs_period_us")[0]);
    for (const file of ["memory.max", "memory.high", "memory.limit_in_bytes"]) tighten("bytes", numbers(file)[0]);
  }
  return limits;
}

/** Each group's folder and those above it. A container sees its own group at the top, whatever path it is told. */
function* groupFolders(root: string): Generator<string> {
  for (const line of readOptional(join(root, "proc/self/cgroup")).split("\n")) {
    const [, controllers, path] = /^\d+:([^:]*):(.*)$/.exec(line) ?? [];
    if (path === undefined || !/^$|\b(cpu|memory)\b/.test(controllers)) continue;
    const steps = path.split("/").filter((step) => step !== "" && step !== "..");
    for (let depth = 0; depth <= steps.length; depth++) {
      yield join(root, "sys/fs/cgroup", controllers, ...steps.slice(0, depth));
    }
  }
}

function readOptional(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}
