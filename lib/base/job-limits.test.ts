import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch } from "../../testing/cli.ts";
import { put } from "../../testing/parity-folder.ts";
import { cgroupLimits, jobLimits, slurmLimits } from "./job-limits.ts";

const GB = 2 ** 30;

function limitsOf(membership, files) {
  const root = scratch();
  put(join(root, "proc/self/cgroup"), membership);
  for (const [path, text] of Object.entries(files)) put(join(root, "sys/fs/cgroup", path), `${text}\n`);
  return cgroupLimits(root);
}

test("under cgroup v2, the tightest limit of the group and its ancestors holds", () => {
  expect(limitsOf("0::/slurm/job_7/step_0\n", {
    "slurm/cpu.max": "800000 100000",
    "slurm/job_7/cpu.max": "250000 100000",
    "slurm/job_7/memory.max": 4 * GB,
    "slurm/job_7/step_0/cpu.max": "max 100000",
    "slurm/job_7/step_0/memory.max": "max",
    "slurm/job_8/memory.max": GB,
  })).toEqual({ cpus: 2.5, bytes: 4 * GB });
});

test("under cgroup v1, a container finds its limits at the top, whatever path /proc reports", () => {
  expect(limitsOf("5:cpuset:/docker/f00\n4:cpu,cpuacct:/docker/f00\n3:memory:/docker/f00\n", {
    "cpu,cpuacct/cpu.cfs_quota_us": 300000,
    "cpu,cpuacct/cpu.cfs_period_us": 100000,
    "memory/memory.limit_in_bytes": 2 * GB,
  })).toEqual({ cpus: 3, bytes: 2 * GB });
});

test("limits that are unset, or a system without control groups, limit nothing", () => {
  const none = { cpus: Infinity, bytes: Infinity };
  expect(limitsOf("1:cpu:/\n", { "cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000 })).toEqual(none);
  expect(cgroupLimits(scratch())).toEqual(none);
  expect(slurmLimits({})).toEqual(none);
});

test.each([
  [{ CPUS_PER_TASK: "4", CPUS_ON_NODE: "64", MEM_PER_NODE: "6144" }, 4, 6],
  [{ CPUS_PER_TASK: "4", MEM_PER_CPU: "512" }, 4, 2],
  [{ CPUS_ON_NODE: "16", STEP_TASKS_PER_NODE: "4(x2),3", MEM_PER_NODE: "8192" }, 4, 2],
  [{ CPUS_ON_NODE: "8", MEM_PER_NODE: "0" }, 8, Infinity],
])("Slurm's %j gives a task %d cores and %d GB", (variables, cpus, gigabytes) => {
  const env = Object.fromEntries(Object.entries(variables).map(([name, value]) => [`SLURM_${name}`, value]));
  expect(slurmLimits(env)).toEqual({ cpus, bytes: gigabytes * GB });
});

test("a job gets the least of its limits, but always one whole core", () => {
  const env = { SLURM_CPUS_ON_NODE: "1", SLURM_STEP_TASKS_PER_NODE: "2", SLURM_MEM_PER_NODE: "200" };
  expect(jobLimits(env)).toEqual({ cpus: 1, bytes: 100 * 2 ** 20 });
});
