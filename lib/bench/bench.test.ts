import { cpSync, existsSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "bun:test";
import { benchFolders, snapshot } from "../../testing/bench.ts";
import { scratch } from "../../testing/cli.ts";
import { PARITY, put } from "../../testing/parity-folder.ts";
import { filesUnder, readJson, widget } from "../../testing/widgets.ts";
import { SILENT } from "../base/reporter.ts";
import { VERSION } from "../base/version.ts";
import { loadRuns, summariseRun } from "../kinds.ts";
import { bench, slowestTailFirst } from "./bench.ts";
import { rebuildTables } from "./outputs/analysis.ts";
import { readFolder } from "./outputs/read-folder.ts";

/** Runs from source, and also gives the ids whose score files were written anew. */
async function run(dir, options = {}) {
  const pred = join(dir, "pred");
  const stamps = () =>
    filesUnder(pred).filter((path) => /evaluation(_black)?\.json$/.test(path))
      .map((path) => `${/\d{4}/.exec(path)} ${statSync(join(pred, path), { bigint: true }).ctimeNs}`);
  const before = stamps();
  const defaults = { gtDir: join(dir, "gt"), predDir: pred, metrics: "ssim", minimal: true, workers: 1, offline: true };
  const result = await bench({ ...defaults, env: { UIEVAL_CACHE: join(dir, "cache") }, ...options });
  return { ...result, redone: stamps().filter((stamp) => !before.includes(stamp)).map((s) => s.slice(0, 4)).sort() };
}

test("a sample is redone only if its images or the profile changed, its files are damaged, or by force", async () => {
  const dir = await benchFolders(5);
  await run(dir);
  put(join(dir, "gt/gt_0001.png"), await widget(71));
  put(join(dir, "pred/image_0002/output.png"), await widget(72));
  put(join(dir, "pred/image_0003/evaluation/evaluation.json"), "{");
  put(join(dir, "pred/image_0004/output.png"), await widget(1004));
  const resumed = await run(dir);
  expect(resumed.redone).toEqual(["0001", "0002", "0003"]);
  const forced = await run(dir, { force: true });
  expect(forced.redone).toHaveLength(5);
  expect(resumed.samples).toEqual(forced.samples);
  expect((await run(dir, { profile: "reference" })).redone).toHaveLength(5);
});

test("other metrics join the stored scores and fills while the images stay, and replace them when they change", async () => {
  const dir = await benchFolders(3);
  rmSync(join(dir, "pred/image_0003/output.png"));
  await run(dir);
  put(join(dir, "pred/image_0002/output.png"), await widget(72));
  const { samples } = await run(dir, { metrics: "geometry" });
  const both = { ssim: expect.any(Number), geo_score: 100 };
  expect(samples).toMatchObject([{ scores: both }, { scores: { ssim: null, geo_score: 100 } }, {
    fills: { white: both },
  }]);
  expect((await run(dir)).redone).toEqual(["0002"]);
});

test("scores of another version are reused, but never merged with new ones", async () => {
  const dir = await benchFolders(1);
  await run(dir);
  const meta = join(dir, "pred/image_0001/evaluation/meta.json");
  put(meta, { ...readJson(meta), version: "0.0.1" });
  expect(await run(dir)).toMatchObject({ redone: [], summary: { version: "0.0.1" } });
  expect((await run(dir, { metrics: "geometry" })).samples[0].scores.ssim).toBeNull();
});

test("the stored run has the signature of the folder, with the version and the device of reused scores", async () => {
  const dir = await benchFolders(2);
  const store = join(dir, "store");
  await run(dir);
  const meta = join(dir, "pred/image_0001/evaluation/meta.json");
  put(meta, { ...readJson(meta), version: "0.3.9", device: "cuda" });
  const { summary } = await run(dir, { store, run: "again" });
  expect(summary).toMatchObject({ version: `0.3.9, ${VERSION}`, device: "cpu, cuda" });
  const [stored] = await loadRuns(["again"], { store });
  expect(summariseRun(stored).signature).toBe(summary.signature);
});

test("pictures are added to a minimal run, and go when their prediction changes", async () => {
  const dir = await benchFolders(2);
  await run(dir);
  await run(dir, { minimal: false });
  put(join(dir, "pred/image_0002/output.png"), await widget(72));
  await run(dir);
  expect(filesUnder(join(dir, "pred")).filter((path) => path.includes("viz"))).toEqual([
    "image_0001/evaluation/viz/ssim.png",
  ]);
});

test("predictions that come and go leave no stale score, ours or the Python tool's", async () => {
  const dir = await benchFolders(4);
  const pred = join(dir, "pred");
  const [{ scores, black }] = PARITY;
  put(join(pred, "fill_0001/evaluation/evaluation_black.json"), black);
  put(join(pred, "image_0001/evaluation/evaluation_white.json"), black);
  put(join(pred, "image_0002/evaluation.json"), scores);
  put(join(pred, "image_0002/evaluation/viz/lp.png"), "");
  put(join(pred, "image_0002/evaluation/notes.txt"), "mine");
  rmSync(join(pred, "image_0002/output.png"));
  put(join(pred, "image_0003/evaluation.json"), { reviewed: true });
  await run(dir);
  renameSync(join(pred, "image_0004"), join(dir, "away"));
  await run(dir);
  expect(existsSync(join(pred, "fill_0004/evaluation/evaluation_black.json"))).toBe(true);
  renameSync(join(dir, "away"), join(pred, "image_0004"));
  const { summary } = await run(dir);

  const within = (folder) => filesUnder(join(pred, folder)).map((path) => path.replace("evaluation/", "")).join(" ");
  expect(within("image_0001")).toBe("evaluation.json meta.json output.png");
  expect(within("image_0002")).toBe("evaluation_black.json evaluation_white.json meta.json notes.txt");
  expect(readJson(pred, "image_0003/evaluation.json")).toEqual({ reviewed: true });
  expect(["fill_0001", "fill_0004"].filter((folder) => existsSync(join(pred, folder)))).toEqual([]);
  expect(summary).toMatchObject({ scored: 3, missing: 1 });
  expect((await rebuildTables(pred)).summary).toEqual(summary);
});

test.each([
  ["fill_0002", ["evaluation_black.json"]],
  ["fill_0002", ["evaluation_white.json"]],
  ["fill_0002", ["evaluation_black.json", "evaluation_white.json"]],
  ["image_0003", ["evaluation_black.json"]],
  ["image_0001", ["evaluation.json"]],
])("%s is unfinished if a kill left it without %j, and a rerun equals a clean run", async (folder, unwritten) => {
  const dir = await benchFolders(3);
  const [pred, id] = [join(dir, "pred"), folder.slice(-4)];
  rmSync(join(pred, "image_0002"), { recursive: true });
  rmSync(join(pred, "image_0003/output.png"));
  await run(dir);
  const clean = await snapshot(dir);
  for (const name of unwritten) rmSync(join(pred, folder, "evaluation", name));
  expect(readFolder(pred).gaps.items).toEqual([id]);
  const warnings = [];
  const reporter = { ...SILENT, log: (level, text) => level === "warn" && warnings.push(text) };
  expect((await run(dir, { reporter })).redone).toEqual([id]);
  expect(warnings.join()).not.toContain("replacing");
  expect(await snapshot(dir)).toEqual(clean);
});

/** Four samples, each with a second prediction `b.png`, and other ground truths and predictions in `other/`. */
async function twoOfEverything() {
  const dir = await benchFolders(4);
  for (const [i, id] of ["0001", "0002", "0003", "0004"].entries()) {
    put(join(dir, `pred/image_${id}/b.png`), await widget(80 + i));
    put(join(dir, `other/gt/gt_${id}.png`), await widget(90 + i));
    put(join(dir, `other/pred/image_${id}/output.png`), await widget(100 + i));
  }
  return dir;
}

const shardOfTwo = (index) => ({ shard: { index, count: 2 } });

test.each([
  ["another prediction name", () => ({ predName: "b.png" })],
  ["another prediction folder", (dir) => ({ predDir: join(dir, "other/pred") })],
  ["other ground truths", (dir) => ({ gtDir: join(dir, "other/gt") })],
  ["a further metric", () => ({ metrics: "ssim,geo" })],
])("an earlier run's scores do not complete a run with %s", async (_, optionsIn) => {
  const dir = await twoOfEverything();
  const [store, options] = [join(dir, "store"), optionsIn(dir)];
  const [evalDir, predDir] = [join(dir, "scores"), options.predDir ?? join(dir, "pred")];
  const shard = (index, options) => run(dir, { ...options, ...shardOfTwo(index), evalDir, store });
  await shard(0);
  await shard(1);
  await shard(0, { ...options, run: options.metrics ? undefined : "second" });
  const gaps = { shards: ["1/2"], items: ["0002", "0004"] };
  expect([readFolder(evalDir).gaps, readFolder(predDir, { evalDir }).gaps]).toEqual([gaps, gaps]);
  if (options.metrics) expect((await loadRuns(["pred"], { store, partial: true }))[0].gaps).toEqual(gaps);
  await shard(1, options);
  const { summary } = await rebuildTables(predDir, { evalDir, minimal: true });
  expect(summary.modes).toEqual((await run(dir, { ...options, evalDir: scratch() })).summary.modes);
});

test("a sample that lacks only the second prediction is unfinished until its shard has run, and then missing", async () => {
  const dir = await twoOfEverything();
  rmSync(join(dir, "pred/image_0002/b.png"));
  await run(dir);
  await run(dir, { predName: "b.png", ...shardOfTwo(0) });
  expect(readFolder(join(dir, "pred")).gaps.items).toEqual(["0002", "0004"]);
  await run(dir, { predName: "b.png", ...shardOfTwo(1) });
  expect((await rebuildTables(join(dir, "pred"), { minimal: true })).summary).toMatchObject({ scored: 3, missing: 1 });
});

test("shards that read their own copies of the inputs merge, whether or not the copies still exist", async () => {
  const dir = await benchFolders(4);
  const evalDir = join(dir, "scores");
  const copies = [scratch(), scratch()];
  for (const [index, copy] of copies.entries()) {
    for (const name of ["gt", "pred"]) cpSync(join(dir, name), join(copy, name), { recursive: true });
    await run(copy, { evalDir, ...shardOfTwo(index) });
  }
  for (const copy of [...copies.toReversed(), undefined]) {
    expect(readFolder(join(dir, "pred"), { evalDir }).gaps).toEqual({ shards: [], items: [] });
    if (copy) rmSync(copy, { recursive: true });
  }
});

test("an --eval_dir by itself keeps an older model's scores, but never mixes them with a newer one's", async () => {
  const dir = await twoOfEverything();
  const evalDir = join(dir, "scores");
  const replace = (id) => cpSync(join(dir, `pred/image_${id}/b.png`), join(dir, `pred/image_${id}/output.png`));
  await run(dir, { evalDir });
  ["0001", "0002"].forEach(replace);
  expect(readFolder(evalDir).gaps.items).toEqual([]);
  await run(dir, { evalDir, ...shardOfTwo(0) });
  expect(readFolder(evalDir).gaps.items).toEqual(["0002"]);
  await run(dir, { evalDir, ...shardOfTwo(1) });
  expect(readFolder(evalDir).gaps.items).toEqual([]);
});

test("in an --eval_dir by itself, a prediction that was added is unfinished until its shard has run", async () => {
  const dir = await benchFolders(2);
  const [evalDir, file] = [join(dir, "scores"), join(dir, "pred/image_0002/output.png")];
  rmSync(file);
  await run(dir, { evalDir });
  put(file, await widget(2));
  await run(dir, { evalDir, ...shardOfTwo(0) });
  expect(readFolder(evalDir).gaps.items).toEqual(["0002"]);
});

test("an earlier run's metric is left out while a changed sample lacks it", async () => {
  const dir = await benchFolders(3);
  const store = join(dir, "store");
  const summaries = async (metrics) => [
    (await run(dir, { metrics, store })).summary,
    summariseRun(readFolder(join(dir, "pred"))),
    summariseRun((await loadRuns(["pred"], { store }))[0]),
  ];
  await summaries("ssim");
  rmSync(join(dir, "pred/image_0003/output.png"));
  for (const { metrics } of await summaries("geo")) expect(Object.keys(metrics)).toEqual(["ssim", "geo_score"]);
  put(join(dir, "pred/image_0002/output.png"), await widget(70));
  for (const { metrics, modes, caveats } of await summaries("geo")) {
    expect([Object.keys(metrics), modes.zero.ssim]).toEqual([["geo_score"], null]);
    expect(caveats).toEqual([expect.stringMatching(/^Left out ssim.* 1 sample: 0002$/)]);
  }
  for (const { metrics } of await summaries("ssim")) expect([metrics.ssim.n, metrics.geo_score.n]).toEqual([2, 2]);
});

test("candidates may be named after long seeds", async () => {
  const dir = await benchFolders(0);
  put(join(dir, "gt/card.png"), await widget(1));
  for (const seed of [42, 123456]) put(join(dir, `pred/card_seed${seed}.png`), await widget(2));
  expect((await run(dir)).samples).toMatchObject([{ id: "card" }, { id: "card", repeat: 1 }]);
});

test("a candidate that is removed loses its scores", async () => {
  const dir = await benchFolders(0);
  put(join(dir, "gt/card.png"), await widget(1));
  for (const n of [0, 1, 2]) put(join(dir, `pred/card_${n}.png`), await widget(2 + n));
  const scoreFiles = () => filesUnder(join(dir, "pred")).filter((path) => path.endsWith("evaluation.json"));
  for (const count of [3, 2, 1]) {
    rmSync(join(dir, `pred/card_${count}.png`), { force: true });
    await run(dir);
    expect(scoreFiles()).toHaveLength(count);
  }
});

test("a caveat names the candidate that it is about", async () => {
  const dir = await benchFolders(0);
  put(join(dir, "gt/card.png"), await widget(1));
  put(join(dir, "pred/card_0.png"), await widget(2));
  put(join(dir, "pred/card_1.png"), await widget(3));
  await run(dir);
  put(join(dir, "pred/card/evaluation/candidates/1/evaluation/evaluation.json"), "{");
  expect((await rebuildTables(join(dir, "pred"), { minimal: true })).summary.caveats)
    .toContain("The means exclude 1 sample that could not be evaluated: card#2");
});

test("a folder that was moved resumes, and its meta.json has the new paths", async () => {
  const [dir, moved] = [await benchFolders(1), await benchFolders(0)];
  await run(dir);
  cpSync(dir, moved, { recursive: true });
  expect((await run(moved)).redone).toEqual([]);
  expect(readJson(moved, "pred/image_0001/evaluation/meta.json").gt_image).toBe(join(moved, "gt/gt_0001.png"));
});

test("only the tail is reordered, and a file that is gone goes last", () => {
  const dir = scratch();
  const samples = ["a", "bbbb", "gone", "cc", "ddd"].map((name) => ({ gt: join(dir, name) }));
  for (const name of ["a", "bbbb", "cc", "ddd"]) put(join(dir, name), name);
  const order = (count) => slowestTailFirst(samples, count).map(({ gt }) => basename(gt));
  expect(order(3)).toEqual(["a", "bbbb", "ddd", "cc", "gone"]);
  expect(order(9)).toEqual(["bbbb", "ddd", "cc", "a", "gone"]);
});
