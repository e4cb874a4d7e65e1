// Run by `make test-slurm`. Its name keeps it out of `make test`, since it needs Slurm's daemons.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { benchFolders, benchIn, snapshot } from "../../testing/bench.ts";
import { BINARY, parseLines, ROOT, scratch } from "../../testing/cli.ts";
import { eventually, startSlurm } from "../../testing/slurm.ts";

/** Each task takes some seconds, so that one can be stopped halfway. */
async function folders() {
  const dir = await benchFolders(150, { width: 800, height: 600 });
  rmSync(join(dir, "pred/image_0005"), { recursive: true });
  return dir;
}

test("an array with one task killed and requeued, and one out of time, merges to what one process writes", async () => {
  const [alone, cwd] = [await folders(), await folders()];
  const slurm = await startSlurm(scratch());
  const env = { UIEVAL: BINARY, UIEVAL_CACHE: join(ROOT, ".cache/test") };
  const submit = (script, options, flags) =>
    slurm.run("sbatch", ["--parsable", ...options, join(import.meta.dirname, script), ...flags], { cwd, env });
  const log = (name) => existsSync(join(cwd, name)) ? readFileSync(join(cwd, name), "utf8") : "";
  try {
    const flags = "--gt_dir gt --pred_dir pred --metrics fast --minimal --log-level verbose".split(" ");
    const array = submit("bench-cpu.sbatch", ["--array=1-5:2", "--cpus-per-task=1"], flags);
    const merge = submit("merge.sbatch", [`--dependency=afterany:${array}`], ["--pred_dir", "pred", "--minimal"]);
    const taskLog = (task) => log(`uieval-${array}_${task}.log`);
    const underWay = (task) => eventually(`task ${task}`, () => taskLog(task).match(/ scored$/gm)?.length >= 3);

    await underWay(3);
    slurm.run("scontrol", ["requeue", `${array}_3`]);
    await underWay(5);
    slurm.run("scancel", ["--batch", "--signal=USR1", `${array}_5`]);
    await eventually("the merge", () => slurm.run("squeue", ["--noheader"]) === "");

    expect(taskLog(1)).toContain("1 worker on 1 core");
    for (const task of [3, 5]) expect(taskLog(task)).toMatch(/Reused the scores of \d+ samples[^]*is done/);
    expect(slurm.run("scontrol", ["show", "job", merge]), log(`uieval-merge-${merge}.log`)).toContain(
      "JobState=COMPLETED",
    );
  } finally {
    await slurm.stop();
  }
  expect((await benchIn(alone, "--workers", 2)).code).toBe(0);
  const merged = await snapshot(cwd);
  expect(merged[".analysis/metrics.xlsx"][0].rows[2].at(-1)).toBe("149/150");
  expect(merged).toEqual(await snapshot(alone));
}, 600_000);

test("--shard auto is a part only under srun, also in a job that was submitted from inside a step", async () => {
  const cwd = await benchFolders(4);
  const slurm = await startSlurm(scratch());
  const bench = (name) =>
    `${BINARY} bench --gt_dir gt --pred_dir pred --eval_dir ${name} --metrics ssim --minimal --shard auto --json`;
  const job = (
    name,
    prefix = "",
  ) => ["--ntasks=2", `--output=${name}.json`, "--error=/dev/null", `--wrap=${prefix}${bench(name)}`];
  const totals = (name) =>
    existsSync(join(cwd, `${name}.json`))
      ? parseLines(readFileSync(join(cwd, `${name}.json`), "utf8")).map(({ total }) => total)
      : [];
  try {
    slurm.run("sbatch", ["--wait", ...job("plain")], { cwd });
    slurm.run("sbatch", ["--wait", ...job("steps", "srun ")], { cwd });
    slurm.run("srun", ["--ntasks=2", "sh", "-c", '[ "$SLURM_PROCID" = 1 ] || sbatch "$@"', "sh", ...job("nested")], {
      cwd,
    });
    await eventually("the nested job", () => totals("nested").length > 0);
    expect(["plain", "steps", "nested"].map(totals)).toEqual([[4], [2, 2], [4]]);
  } finally {
    await slurm.stop();
  }
}, 300_000);
