import { readFileSync } from "node:fs";
import process from "node:process";
import { isatty } from "node:tty";
import { ValidationError } from "../base/errors.ts";
import { emptyOnError } from "../base/processes.ts";
import type { Limits } from "../ratelimit/limiter.ts";

/** Part `index`, from 0, of `count` equal parts of a run. */
export interface Shard {
  index: number;
  count: number;
}

export const WHOLE_RUN: Shard = { index: 0, count: 1 };

type Environment = Record<string, string | undefined>;

/** Parses `I/N`, or `auto` to take the shard from Slurm's environment variables. */
export function parseShard(text: string, env: Environment, stepOfProcess = slurmStep): Shard {
  if (text === "auto") return slurmShard(env, stepOfProcess);
  const [index, count] = /^(\d{1,9})\/(\d{1,9})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (!(index < count)) throw new ValidationError(`--shard ${text}: expected auto, or I/N with I from 0 to N - 1`);
  return { index, count };
}

export function shardName({ index, count }: Shard): string {
  return `${index}/${count}`;
}

/** Returns every Nth item, starting at the shard's index. Every shard must pass the same items in the same order. */
export function takeShard<T>(items: readonly T[], { index, count }: Shard): T[] {
  return items.filter((_, position) => position % count === index);
}

/** There is one shard for each task that `srun` started in each element of the job array. */
function slurmShard(env: Environment, stepOfProcess: typeof slurmStep): Shard {
  const element = arrayElement(env);
  const task = stepTask(env, stepOfProcess);
  if (!element && !task) {
    throw new ValidationError("--shard auto: not in a Slurm job. Use sbatch --array, or --shard I/N");
  }
  const outer = element ?? WHOLE_RUN;
  const inner = task ?? WHOLE_RUN;
  return { index: outer.index * inner.count + inner.index, count: outer.count * inner.count };
}

function arrayElement(env: Environment): Shard | undefined {
  if (!env.SLURM_ARRAY_TASK_ID) return undefined;
  const variable = (name: string, fallback: number) => Number(env[`SLURM_ARRAY_TASK_${name}`] || fallback);
  const min = variable("MIN", 0);
  const step = variable("STEP", 1);
  const span = (variable("MAX", NaN) - min) / step + 1;
  const count = variable("COUNT", span);
  const index = (variable("ID", NaN) - min) / step;
  if (!Number.isInteger(count) || !Number.isInteger(index) || index < 0 || index >= count || span > count) {
    throw new ValidationError(
      "--shard auto: this Slurm array is not an even range such as 0-9 or 1-19:2. Pass --shard I/N instead",
    );
  }
  return { index, count };
}

/**
 * Returns this process's position among the tasks that `srun` started. A batch script is a single process, although Slurm
 * also calls it task 0 of the job's tasks, and it inherits a step's variables if it was submitted from inside that step.
 */
function stepTask(env: Environment, stepOfProcess: typeof slurmStep): Shard | undefined {
  const { SLURM_PROCID: rank, SLURM_STEP_NUM_TASKS: stepTasks, SLURM_NTASKS: tasks = stepTasks } = env;
  if (!rank) return undefined;
  const task = () => parseShard(`${rank}/${stepTasks ?? tasks ?? 1}`, env);
  if (rank !== "0") return task();
  const step = stepOfProcess();
  // Step ids from 0xfffffff0 up are Slurm's own, such as the batch script's. Under `srun`, the two task counts are equal.
  const isScript = step ? !/^\d+$/.test(step) : tasks !== stepTasks || !(Number(env.SLURM_STEP_ID ?? 0) < 0xfffffff0);
  if (isScript || !stepTasks) return WHOLE_RUN;
  if (env.SLURM_PTY_PORT && stepTasks !== "1" && (!step || isatty(0) || isatty(2))) {
    throw new ValidationError(
      `--shard auto: this looks like a shell from srun --pty, which is only one of its ${stepTasks} tasks. Leave out --shard, or pass --shard I/N`,
    );
  }
  return task();
}

/** Returns this process's Slurm step, a number or a word such as `batch`, from the title of its `slurmstepd` ancestor. */
function slurmStep(): string | undefined {
  for (let pid = process.ppid; pid > 1;) {
    const read = (file: string) => emptyOnError(() => readFileSync(`/proc/${pid}/${file}`, "utf8"));
    const step = /^slurmstepd: \[[^.]+\.(\w+)/.exec(read("cmdline"))?.[1];
    if (step) return step;
    pid = Number(/^PPid:\s*(\d+)/m.exec(read("status"))?.[1]);
  }
  return /\/step_(\w+)/.exec(emptyOnError(() => readFileSync("/proc/self/cgroup", "utf8")))?.[1];
}

/** Divides a run's rate limits among its shards, so that together they stay within the limits. */
export function shareOf({ rpm, tpm, concurrency }: Limits, { count }: Shard = WHOLE_RUN): Limits {
  return {
    rpm: rpm && rpm / count,
    tpm: tpm && tpm / count,
    concurrency: concurrency && Math.max(1, Math.floor(concurrency / count)),
  };
}
