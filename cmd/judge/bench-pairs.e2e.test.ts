import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { parseLines, scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { fakeProviders } from "../../testing/fake.ts";
import { billed, byCall, pngOf, writeLines } from "../../testing/judge.ts";
import { sha256 } from "../../lib/base/sha256.ts";
import { missingSample, record, sample } from "../../testing/runs.ts";

async function rig(reply) {
  const [cwd, fake] = [scratch(), await fakeProviders({ reply })];
  const picture = (side, mark) => {
    writeFileSync(join(cwd, `${mark}.png`), pngOf(mark));
    return { [`${side}_image`]: join(cwd, `${mark}.png`), [`${side}_sha256`]: sha256(pngOf(mark)) };
  };
  const pair = (id, mark) => ({
    ...mark ? sample(id, 1, picture("pred", mark)) : missingSample(id),
    ...picture("gt", `gt${id}`),
  });
  return { cwd, fake, pair, run: (words) => uieval(words.split(" "), { cwd, env: fake.env }) };
}

test("a prediction that is code is judged by its render, and one that gave no picture counts at the worst", async () => {
  const { cwd, fake, run } = await rig(() => '{"answer": 80}');
  const gt = join(TESTDATA, "demo/gt.png");
  writeFileSync(join(cwd, "good.html"), "<h1>Steps</h1>");
  writeFileSync(join(cwd, "bad.md"), "I can't do that.");
  writeLines(join(cwd, "pairs.jsonl"), [{ id: "a", gt_image: gt, pred_image: "good.html" }, {
    id: "b",
    gt_image: gt,
    pred_image: "bad.md",
  }]);
  await run("bench --pairs pairs.jsonl --metrics ssim --run scored");
  const [{ renders }] = parseLines((await run("stats export scored")).stdout);
  const { code, stdout } = await run("judge --model gpt-4o --bench scored --example similarity --run judged");
  expect([code, byCall(parseLines(stdout))]).toMatchObject([0, [{ value: 80 }, {
    value: null,
    error: { code: "prediction_missing" },
  }]]);
  expect(fake.calls.map(({ images }) => images.map(({ bytes }) => sha256(bytes)))).toEqual([[
    sha256(readFileSync(gt)),
    renders.pred.sha256,
  ]]);
  expect(fake.calls[0].texts).toEqual([(await run("judge --print-example similarity")).stdout]);
  expect(JSON.parse((await run("stats judged --json")).stdout).models)
    .toMatchObject([{ errors: 0, missing: 1, mean: { value: 80 }, mean_with_missing: { value: 40 } }]);
  expect((await run("stats judged --fail-if value<50")).code).toBe(3);
  expect((await run("stats judged --fail-if value<50 --mode raw")).code).toBe(0);
});

test("two runs are A and B behind their ground truth, which a swap leaves first", async () => {
  const { cwd, fake, pair, run } = await rig(({ images }) => images[1].bytes.equals(pngOf("new")) ? "A" : "B");
  record(cwd, "old", [pair("1", "old"), pair("2", "old"), pair("3", "old")]);
  record(cwd, "new", [pair("1", "new"), pair("2", null)]);
  const { stdout, stderr } = await run("judge --model gpt-4o --bench old --bench new --example pairwise --swap");
  expect(byCall(parseLines(stdout)).map(({ value }) => value)).toEqual(["B", "B", null, null]);
  expect(fake.calls.map(({ images }) => images[0].bytes.equals(pngOf("gt1")))).toEqual([true, true]);
  expect(stderr).toMatch(/B \(new\) has no prediction[^]*only one run has: 3/);
});

test("a picture that has changed since it was scored is not judged, nor does a verdict outlive its prediction", async () => {
  const { cwd, fake, pair, run } = await rig(() => "50");
  const judge = (flags) => run(`judge --model gpt-4o --bench b --example similarity ${flags}`);
  record(cwd, "b", [pair("1", "p"), { ...pair("1", "q"), repeat: 1 }]);
  writeFileSync(join(cwd, "q.png"), pngOf("other"));
  expect(byCall(parseLines((await judge("--run j")).stdout))).toMatchObject([{ id: "1", value: 50 }, {
    id: "1#2",
    error: { code: "image_changed" },
  }]);
  record(cwd, "b", [pair("1", null)]);
  expect(parseLines((await judge("--run j --resume")).stdout)).toMatchObject([{
    error: { code: "prediction_missing" },
  }]);
  expect(parseLines((await run("stats export j")).stdout).map(({ value }) => value ?? null)).toEqual([null]);
  expect(fake.ledger.length).toBe(1);
});

test.each(["judge", "judge-batch --poll-interval 0.02"])(
  "%s --bench resumes with only the predictions that changed",
  async (command) => {
    const { cwd, fake, pair, run } = await rig(({ images }) =>
      `{"answer": ${images[1].bytes.equals(pngOf("new")) ? 20 : 80}}`
    );
    const judge = async (...marks) => {
      record(cwd, "scored", marks.map((mark, i) => pair(`${i}`, mark)));
      const before = billed(fake).length;
      const flags = "--model gpt-4o --bench scored --example similarity --repeat 2 --run judged --resume";
      const { code, stderr } = await run(`${command} ${flags}`);
      expect([code, stderr]).toEqual([0, expect.any(String)]);
      const [{ missing, mean }] = JSON.parse((await run("stats judged --json")).stdout).models;
      return { requested: billed(fake).length - before, missing: missing > 0, mean: mean.value };
    };
    expect(await judge("a", "b", "c")).toEqual({ requested: 6, missing: false, mean: 80 });
    expect(await judge("a", "new", "c")).toEqual({ requested: 2, missing: false, mean: 60 });
    expect(await judge("a", "new", null)).toEqual({ requested: 0, missing: true, mean: 50 });
    expect(await judge("a", "b", "c")).toEqual({ requested: 0, missing: false, mean: 80 });
    expect(await judge("a", "b", "c")).toEqual({ requested: 0, missing: false, mean: 80 });
  },
);

test("--redo-changed replaces one request's verdicts, those of its other repeats and judges too", async () => {
  const { cwd, fake, run } = await rig(({ texts }) => texts[0] === "Old?" ? "Yes" : "No");
  writeFileSync(join(cwd, "a.png"), pngOf("a"));
  const ask = (prompt, flags) => {
    writeLines(
      join(cwd, "r.jsonl"),
      [{ id: "a", prompt }, { id: "b", prompt: "Same?" }].map((row) => ({ ...row, image_path: "a.png" })),
    );
    return run(`judge --requests r.jsonl --run r --resume --model gpt-4o ${flags}`);
  };
  await ask("Old?", "--model gpt-4o-mini --repeat 2");
  expect(await ask("New?", "--repeat 1")).toMatchObject({ code: 2, stderr: expect.stringContaining("--redo-changed") });
  expect((await ask("New?", "--redo-changed")).code).toBe(0);
  expect(billed(fake)).toHaveLength(9);
  const current = parseLines((await run("stats export r")).stdout);
  expect(current.filter(({ id }) => id === "a").map(({ answer }) => answer)).toEqual(["no"]);
  expect(current.filter(({ id }) => id === "b")).toHaveLength(4);
});

test("a request without an id, or without an image, is told so", async () => {
  const { cwd, run } = await rig(() => "Yes");
  const refusal = async (row) => {
    writeLines(join(cwd, "r.jsonl"), [row]);
    return (await run("judge --model gpt-4o --requests r.jsonl --prompt Good?")).stderr;
  };
  expect(await refusal({ item_id: 1, image_path: "a.png" })).toContain(
    "id: missing. Its fields are item_id, image_path",
  );
  expect(await refusal({ id: 1, images: [] })).toContain("a request needs at least one image");
});

test("candidates that go or move, and shards that are not resumed, leave no stale verdict and are not paid for twice", async () => {
  const { cwd, fake, pair, run } = await rig(({ images }) => images[1].bytes.equals(pngOf("bad")) ? "10" : "90");
  const judge = async (samples, flags = "") => {
    record(cwd, "scored", samples);
    const before = billed(fake).length;
    await run(`judge --model gpt-4o --bench scored --example similarity --resume ${flags}`);
    const { code, stdout } = await run(`stats ${flags.split(" ")[1]} --json`);
    return {
      requested: billed(fake).length - before,
      mean: code === 0 ? JSON.parse(stdout).models[0].mean.value : code,
    };
  };
  const candidates = (...marks) => marks.map((mark, repeat) => ({ ...pair("1", mark), repeat }));
  expect(await judge(candidates("bad", "good"), "--run j")).toEqual({ requested: 2, mean: 50 });
  expect(await judge(candidates("bad"), "--run j")).toEqual({ requested: 0, mean: 10 });
  expect(await judge(candidates("good"), "--run j")).toEqual({ requested: 0, mean: 90 });
  expect(await judge(candidates("bad", "good"), "--run j")).toEqual({ requested: 0, mean: 50 });

  const all = (mark) => ["1", "2"].map((id) => pair(id, mark));
  await judge(all("good"), "--run s --shard 0/2");
  expect(await judge(all("good"), "--run s --shard 1/2")).toEqual({ requested: 1, mean: 90 });
  expect(await judge(all("bad"), "--run s --shard 0/2")).toEqual({ requested: 1, mean: 1 });
  expect(await judge(all("bad"), "--run s --shard 1/2")).toEqual({ requested: 1, mean: 10 });
});

test("requests carry their sample's fields, which cost nothing on resume and never become labels", async () => {
  const { cwd, fake, pair, run } = await rig(() => "50");
  const judge = () => run("judge --model gpt-4o --bench b --example similarity --run j --resume");
  record(cwd, "b", [pair("1", "p")]);
  await judge();
  record(cwd, "b", [{ ...pair("1", "p"), meta: { length: "long", Label: "50", sample: "x" } }]);
  await judge();
  const [{ meta }] = parseLines((await run("stats export j")).stdout);
  expect(meta).toEqual({ sample: "1", length: "long", data_Label: "50", data_sample: "x" });
  expect(fake.calls.length).toBe(1);
});
