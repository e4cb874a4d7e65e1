import { readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { expect, onTestFinished, test } from "bun:test";
import { liveProcesses } from "../../../testing/bench.ts";
import { scratch, TESTDATA } from "../../../testing/cli.ts";
import { realNetworks } from "../../../testing/networks.ts";
import { PARITY } from "../../../testing/parity-folder.ts";
import { ValidationError } from "../../base/errors.ts";
import { answerCalls } from "../../nets/gpu/calls.ts";
import { WorkerPool } from "./worker-pool.ts";
import sharp from "sharp";

const image = (name) => ({ name, bytes: readFileSync(join(TESTDATA, "parity", name)) });
const [gt, pred] = [image("gt/gt_0030.png"), image("pred/image_0030/output.png")];
const task = (...metrics) => ({ gt, pred, metrics, pictures: false });
const children = () => liveProcesses(({ parent }) => parent === process.pid);

/** Workers that are told of a GPU and given no weights. This process answers their calls with `networks`. */
function feedingPool(threads, networks) {
  const setup = { profile: "reference", device: { kind: "webgpu" }, weights: {}, cacheDir: scratch() };
  const address = scratch();
  const servers = Promise.all(Object.keys(networks).map((name) => answerCalls(address, name, networks)));
  const pool = new WorkerPool(threads, { setup, warn() {}, locateGpu: () => servers.then(() => address) });
  onTestFinished(async () => {
    await pool.close();
    for (const server of await servers) server.close();
  });
  return pool;
}

test("workers that share one copy of the networks give the reference's scores", async () => {
  const pool = feedingPool([1, 1], realNetworks());
  const { scores, ocr } = PARITY.find(({ id }) => id === "0030");
  for (const { scored } of await Promise.all([1, 2].map(() => pool.run(task("lp", "TextJaccard"))))) {
    expect(scored.scores).toMatchObject({
      lp: scores.PerceptualScore.lp,
      TextJaccard: scores.LegibilityScore.TextJaccard,
    });
    expect(scored.ocr.pred.map(([, text]) => text)).toEqual(ocr.pred.map(([, text]) => text));
  }
});

test("a worker that is killed in the middle of a task fails that task alone", async () => {
  const others = children();
  const pool = feedingPool([1], {
    lpips() {
      for (const pid of children()) if (!others.includes(pid)) process.kill(pid, "SIGKILL");
      return new Promise(() => {});
    },
  });
  expect(await Promise.all([task("ssim"), task("lp"), task("ssim")].map((one) => pool.run(one)))).toMatchObject([
    { status: "scored" },
    { status: "failed", reason: expect.stringContaining("lack of memory") },
    { status: "scored" },
  ]);
});

test("a network's repeated fault fails its task, but one that every task would meet stops the run", async () => {
  const outOfMemory = new Error("the GPU is out of memory");
  const faults = [outOfMemory, outOfMemory, new ValidationError("the weights are damaged")];
  const pool = feedingPool([1], { lpips: () => Promise.reject(faults.shift()) });
  expect(await pool.run(task("lp"))).toEqual({ status: "failed", reason: "the GPU is out of memory" });
  expect(await pool.run(task("lp")).catch((error) => error)).toBeInstanceOf(ValidationError);
});

test("closing rejects the task under way and those that wait, rather than failing their samples", async () => {
  const pool = feedingPool([1], { lpips: () => pool.close() });
  const outcomes = await Promise.allSettled([pool.run(task("lp")), pool.run(task("ssim"))]);
  expect(outcomes.map(({ reason }) => reason?.name)).toEqual(["AbortError", "AbortError"]);
});

/** Stands in for LPIPS with each candidate's first sample, and notes how many came together. */
function countingPool(threads, { failsInGroups = false } = {}) {
  const sizes = [];
  const pool = feedingPool(threads, {
    lpips(_, others) {
      sizes.push(others.length);
      if (failsInGroups && others.length > 1) return Promise.reject(new Error("out of memory"));
      return Promise.resolve(others.map(({ data }) => [{ width: 1, height: 1, data: Float32Array.of(data[0] / 4) }]));
    },
  });
  return { pool, sizes };
}

const candidates = await Promise.all(Array.from({ length: 16 }, async (_, i) => ({
  ...task("lp"),
  pred: {
    name: `${i}`,
    bytes: await sharp({ create: { width: 32, height: 32, channels: 3, background: { r: 10 * i, g: 0, b: 0 } } }).png()
      .toBuffer(),
  },
})));
const scoresOf = async (pool, tasks) =>
  (await Promise.all(tasks.map((one) => pool.run(one)))).map(({ scored, status }) => scored?.scores.lp ?? status);

test("a ground truth's candidates go through LPIPS together, shared among the workers, and each gets its own score", async () => {
  const { pool, sizes } = countingPool([1, 1]);
  const alone = [];
  for (const one of candidates) alone.push(...await scoresOf(pool, [one]));
  expect(new Set(alone).size).toBe(16);
  sizes.length = 0;
  expect(await scoresOf(pool, candidates)).toEqual(alone);
  expect(await scoresOf(pool, candidates.slice(8))).toEqual(alone.slice(8));
  const other = { ...candidates[1], gt: image("gt/gt_0029.png") };
  await scoresOf(pool, [candidates[0], other, candidates[2], other]);
  expect(sizes).toEqual([8, 8, 4, 4, 2, 2]);
});

test("a group that fails is scored one by one, and a damaged image fails only its own task", async () => {
  const { pool, sizes } = countingPool([1], { failsInGroups: true });
  const number = expect.any(Number);
  expect(await scoresOf(pool, candidates.slice(0, 2))).toEqual([number, number]);
  expect(sizes).toEqual([2, 2, 1, 1]);
  const damaged = { ...candidates[1], pred: { name: "cut", bytes: pred.bytes.subarray(0, 200) } };
  expect(await scoresOf(pool, [candidates[0], damaged, candidates[2]])).toEqual([number, "bad_image", number]);
});
