import { join } from "node:path";
import { expect, test } from "bun:test";
import fc from "fast-check";
import { scratch } from "../../testing/cli.ts";
import { pythonFolder } from "../../testing/parity-folder.ts";
import { FOLDER_SETTINGS, missingSample, record, reply, sample, storeIn, times, verdict } from "../../testing/runs.ts";
import { idOf } from "../../testing/widgets.ts";
import { loadRuns, summariseRun } from "../kinds.ts";

const load = async (dir, options) => (await loadRuns(["r"], { store: storeIn(dir), ...options }))[0];
const shard = (index, count) => ({ shard: { index, count } });
const SAMPLES = times(6, (i) => sample(idOf(i), i / 7));

const MAKERS = {
  bench: (i) => i % 5 === 4 ? missingSample(idOf(i)) : sample(idOf(i), Math.sin(i) ** 2),
  judge: (i) => verdict(`${i >> 1}`, i % 3 ? "yes" : "no", i % 4 < 2, { repeat: i % 2, cost_usd: 1 / (i + 1) }),
  a2ui: (i) => reply(`p${i >> 1}`, i % 3 ? "passed" : "invalid", { model: `m${i % 2}` }),
};

test.each(Object.keys(MAKERS))("%s shards, in any order, give one process's summary to the last bit", async (kind) => {
  const orders = fc.integer({ min: 2, max: 6 }).chain((n) => fc.shuffledSubarray(times(n, (i) => i), { minLength: n }));
  await fc.assert(
    fc.asyncProperty(orders, fc.integer({ min: 1, max: 40 }), async (order, count) => {
      const [records, dir] = [times(count, MAKERS[kind]), scratch()];
      for (const index of order) record(dir, "r", records, shard(index, order.length));
      expect(summariseRun(await load(dir))).toEqual(summariseRun(await load(record(scratch(), "r", records))));
    }),
    { seed: 1, numRuns: 10 },
  );
});

test("a shard that never started and a sample that a killed shard did not finish are named", async () => {
  const dir = record(scratch(), "r", SAMPLES, shard(0, 3));
  record(dir, "r", SAMPLES, { ...shard(2, 3), upTo: 1 });
  await expect(load(dir)).rejects.toThrow(/shards 1\/3, 2\/3 missing or unfinished; no result for 0005\. .*--partial/);
  expect(summariseRun(await load(dir, { partial: true })))
    .toMatchObject({ total: 3, caveats: [expect.stringContaining("incomplete")] });
});

test("a missing call is named with its model and repeat", async () => {
  const dir = record(scratch(), "r", times(4, MAKERS.judge), { upTo: 3 });
  await expect(load(dir)).rejects.toThrow("no result for 1 (m, repeat 1).");
});

test("a run over folders replaces the previous run, and a killed run does not reuse the old results", async () => {
  const dir = record(scratch(), "r", SAMPLES);
  expect((await load(record(dir, "r", SAMPLES.slice(0, 2)))).items.map(({ id }) => id)).toEqual(["0000", "0001"]);
  await expect(load(record(dir, "r", SAMPLES, { upTo: 5 }))).rejects.toThrow("no result for 0005.");
});

test("another number of shards retires the earlier ones", async () => {
  const dir = record(scratch(), "r", SAMPLES);
  await expect(load(record(dir, "r", SAMPLES, shard(1, 2)))).rejects.toThrow("shard 0/2 missing");
  expect((await load(record(dir, "r", SAMPLES, shard(0, 2)))).items).toHaveLength(6);
});

test("verdicts build up under a name, and a later one replaces an error", async () => {
  const dir = record(scratch(), "r", [
    verdict("a", "yes"),
    verdict("b", "", null, { error: { code: "c", message: "" } }),
  ]);
  expect((await load(record(dir, "r", [verdict("b", "no")]))).items.map(({ answer }) => answer)).toEqual(["yes", "no"]);
});

test.each([
  ["profiles", SAMPLES, { profile: "corrected" }, "cannot mix profiles"],
  ["weights", SAMPLES, { weights: { vgg: "2" } }, "cannot mix vgg weights"],
  ["ground truths", SAMPLES.slice(1), {}, "different sets of ground truths"],
])("shards of different %s are refused, even with --partial", async (_, samples, change, message) => {
  const settings = { ...FOLDER_SETTINGS, weights: { vgg: "1" } };
  const dir = record(scratch(), "r", SAMPLES, { ...shard(0, 2), settings });
  record(dir, "r", samples, { ...shard(1, 2), settings: { ...settings, ...change } });
  await expect(load(dir, { partial: true })).rejects.toThrow(message);
});

test("runs of two kinds under one name need --kind, and an unknown name lists the known", async () => {
  const dir = record(record(scratch(), "r", SAMPLES), "r", [verdict("a", "yes")]);
  await expect(load(dir)).rejects.toThrow("bench and judge runs named r: choose one with --kind");
  expect((await load(dir, { kind: "judge" })).items).toHaveLength(1);
  await expect(loadRuns(["s"], { store: storeIn(dir) })).rejects.toThrow(
    /s is neither a folder nor a run.*which has r/,
  );
});

test("two folders of one name go by their paths", async () => {
  const folders = ["a", "b"].map((parent) => pythonFolder(join(scratch(), parent, "pred")));
  expect((await loadRuns(folders, { store: "none" })).map(({ name }) => name)).toEqual(folders);
});
