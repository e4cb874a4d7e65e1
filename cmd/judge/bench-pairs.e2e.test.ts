import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { parseLines, scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { fakeProviders } from "../../testing/fake.ts";
import { byCall, pngOf, writeLines } from "../../testing/judge.ts";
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
  expect(await judge("--run j --resume")).toMatchObject({ code: 2, stderr: expect.stringContaining("changed for 1") });
  expect(fake.ledger.length).toBe(1);
});
