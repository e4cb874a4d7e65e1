import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { seededRandom } from "../../lib/stats/math/random.ts";
import { batchArgs, benchFolders, benchIn, liveProcesses, snapshot, startBench, until } from "../../testing/bench.ts";
import { BINARY, ROOT, uieval } from "../../testing/cli.ts";
import { put } from "../../testing/parity-folder.ts";
import { filesUnder, widget } from "../../testing/widgets.ts";

/** Enough that a run is still going when a test has seen its first sample and acts. */
const MANY = 120;

async function foldersWithGaps(count) {
  const dir = await benchFolders(count);
  rmSync(join(dir, "pred/image_0003"), { recursive: true });
  rmSync(join(dir, "pred/image_0008/output.png"));
  return dir;
}

/** Freezes a run after its first sample, however slow this test's process is, and gives its workers. */
async function midRun(dir, ...flags) {
  const run = startBench(dir, ...flags);
  await run.finished(1);
  run.child.kill("SIGSTOP");
  return { ...run, workers: liveProcesses(({ parent }) => parent === run.child.pid) };
}

const gone = (pids) => until(() => liveProcesses(({ pid }) => pids.includes(pid)).length === 0);

test("three shards at once equal one process, and the merge names a shard that has not run", async () => {
  const [whole, sharded] = [await foldersWithGaps(10), await foldersWithGaps(10)];
  const { stdout } = await benchIn(whole);
  const shard = async (index) => expect((await benchIn(sharded, "--shard", `${index}/3`)).code).toBe(0);
  await Promise.all([shard(0), shard(2)]);
  const early = await benchIn(sharded, "--skip_eval");
  expect(early).toMatchObject({ code: 1, stderr: expect.stringMatching(/shard 1\/3 .*0002, 0005, 0008/) });
  expect(existsSync(join(sharded, "pred/.analysis"))).toBe(false);
  await shard(1);
  expect((await benchIn(sharded, "--skip_eval")).stdout).toBe(stdout);
  expect(await snapshot(sharded)).toEqual(await snapshot(whole));
  expect((await uieval(["stats", "pred"], { cwd: sharded })).stdout).toBe(stdout);
});

test("the merge names a shard that has not run since its prediction changed, and counts the samples", async () => {
  const dir = await benchFolders(2);
  await benchIn(dir);
  expect(await benchIn(dir, "--skip_eval", "--expect", 3)).toMatchObject({ code: 2, stdout: "" });
  put(join(dir, "pred/image_0002/output.png"), await widget(72));
  await benchIn(dir, "--shard", "0/2");
  expect(await benchIn(dir, "--skip_eval")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/has changed.*0002\n.*shard 1\/2 missing/),
  });
});

test("kill -9 at seeded points, then a rerun, equals a clean run", async () => {
  const [clean, killed] = [await foldersWithGaps(40), await foldersWithGaps(40)];
  const { stdout } = await benchIn(clean);
  const random = seededRandom(7);
  for (let saved = 0; saved < 40;) {
    saved = Math.min(40, saved + 1 + Math.floor(random() * 16));
    const { child, done, finished } = startBench(killed);
    await finished(saved);
    child.kill("SIGKILL");
    await done;
  }
  expect(await benchIn(killed)).toMatchObject({ code: 0, stdout });
  expect(await snapshot(killed)).toEqual(await snapshot(clean));
});

test("a disk that fills is a clear error that leaves no part of a file, and a rerun equals a clean run", async () => {
  const [clean, full] = [await benchFolders(2), await benchFolders(2)];
  const flags = ["--pictures", "--metrics", "ssim"];
  await benchIn(clean, ...flags);
  // Like a full disk, a limit on the size of files fails a write part of the way. Only the pictures are over it.
  const limited = ["-c", `trap '' XFSZ; ulimit -f 8; exec "$@"`, "sh", BINARY, ...batchArgs(flags)];
  const env = { UIEVAL_CACHE: join(ROOT, ".cache/test") };
  expect(spawnSync("/bin/sh", limited, { cwd: full, env, encoding: "utf8" })).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringMatching(/error: cannot write .*ssim.png: /),
  });
  expect(filesUnder(join(full, "pred")).filter((path) => !/(output.png|meta.json|samples.json)$/.test(path))).toEqual(
    [],
  );
  await benchIn(full, ...flags);
  expect(await snapshot(full)).toEqual(await snapshot(clean));
});

test("workers end with a parent that is killed", async () => {
  const { child, workers } = await midRun(await benchFolders(MANY), "--workers", 2);
  expect(workers).toHaveLength(2);
  child.kill("SIGKILL");
  await gone(workers);
});

test.each([["SIGINT", 130], ["SIGTERM", 143], ["SIGUSR1", 138]])(
  "%s to the whole group saves what is done, fails no sample and exits %d",
  async (signal, status) => {
    const dir = await benchFolders(MANY);
    const { child, workers, done } = await midRun(dir);
    for (const pid of [...workers, child.pid]) process.kill(pid, signal);
    child.kill("SIGCONT");
    const { code, stdout, stderr } = await done;
    expect({ code, stdout }).toEqual({ code: status, stdout: "" });
    expect(stderr).not.toContain("error");
    expect(stderr).toContain("interrupted; waiting up to");
    const written = filesUnder(join(dir, "pred")).filter((path) => path.includes("evaluation"));
    const saved = Number(/Stopped with (\d+) of/.exec(stderr)[1]);
    expect(saved).toBeWithin(1, MANY);
    expect(written).toHaveLength(2 * saved);
    await gone(workers);
  },
);

test("a worker that is killed fails at most one sample, which the next run scores", async () => {
  const dir = await benchFolders(MANY);
  const { child, workers, done } = await midRun(dir, "--json");
  process.kill(workers[0], "SIGKILL");
  child.kill("SIGCONT");
  const { code, stdout, stderr } = await done;
  const { scored, errors } = JSON.parse(stdout);
  expect([0, 1]).toContain(errors);
  expect([code, scored, stderr.includes("its worker was killed")]).toEqual([errors, MANY - errors, errors === 1]);
  expect(JSON.parse((await benchIn(dir, "--json")).stdout).scored).toBe(MANY);
});
