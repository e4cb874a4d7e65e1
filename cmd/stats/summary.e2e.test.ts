import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { benchFolders, benchIn, until } from "../../testing/bench.ts";
import { scratch, start, uieval } from "../../testing/cli.ts";
import { put, pythonFolder } from "../../testing/parity-folder.ts";
import { missingSample, record, reply, sample, times, verdict } from "../../testing/runs.ts";

const stats = (cwd, ...args) => uieval(["stats", ...args], { cwd });
const json = async (cwd, ...args) => JSON.parse((await stats(cwd, ...args, "--json")).stdout);

test("runs of all kinds are listed, and an unfinished one is marked and gives no mean", async () => {
  const cwd = record(scratch(), "007", times(4, (i) => sample(`${i}`, 1)), { shard: { index: 0, count: 2 } });
  record(record(cwd, "j", [verdict("1", "yes")]), "a", [reply("1", "provider_error")]);
  const { stdout, stderr } = await stats(cwd);
  expect(stdout).toMatch(/\n007 +bench +reference .* incomplete +2 +0\nj +judge +m .* 1 +0\na +a2ui +m .* 1 +1\n$/);
  expect(stderr).toContain("run 007: shard 1/2 missing");
  expect(await json(cwd, "--kind", "bench")).toMatchObject([{ run: "007", complete: false, missing_shards: ["1/2"] }]);
  expect(await stats(cwd, "007")).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("shard 1/2") });
  expect((await stats(cwd, "007", "--partial")).stdout).toContain("This run is incomplete");
});

test("an empty store lists nothing, and says where it looked", async () => {
  expect(await stats(scratch(), "--json"))
    .toMatchObject({ code: 0, stdout: "[]\n", stderr: expect.stringContaining(".uieval/store") });
});

test("a run in the store, its prediction folder and bench itself give one summary", async () => {
  const cwd = await benchFolders(3);
  put(join(cwd, "pred/image_0002/output.png"), "");
  const summary = JSON.parse((await benchIn(cwd, "--json")).stdout);
  expect(summary).toMatchObject({ scored: 2, missing: 1 });
  expect([await json(cwd, "pred"), await json(cwd, "pred/")]).toEqual([summary, summary]);
});

test("a killed shard of --pairs is unfinished, though it could not list its samples", async () => {
  const cwd = await benchFolders(1);
  const line = (id) => `{"id": ${id}, "gt_image": "gt/gt_0001.png", "pred_image": "gt/gt_0001.png"}\n`;
  const input = [1, 2, 3, 4].map(line).join("");
  const shard = (
    index,
  ) => ["bench", "--pairs", "-", "--metrics", "ssim", "--workers", 1, "--run", "r", "--shard", `${index}/2`];
  await uieval(shard(0), { cwd, input });
  const { child, output, done } = start(shard(1), { cwd });
  child.stdin.write(line(1) + line(2));
  await until(() => output.stdout !== "");
  child.kill("SIGKILL");
  await done;
  expect(await stats(cwd, "r")).toMatchObject({ code: 1, stderr: expect.stringContaining("shard 1/2 missing") });
  await uieval(shard(1), { cwd, input });
  expect(await json(cwd, "r")).toMatchObject({ scored: 4 });
});

const JUDGED = [
  verdict("1", "Yes", true, { meta: { label: true, app: "a" } }),
  verdict("2", "yes", "no", { meta: { label: "no", app: "a" } }),
  verdict("3", "no", "no", { meta: { label: "no", app: "b" }, truncated: true }),
  verdict("4", "unknown", "no", { parse_mode: "none", refused: true, confidence: 0 }),
  verdict("5", "unknown", "yes", { parse_mode: "none", error: { code: "timeout", message: "" } }),
];

test("an unparsed reply is wrong, and an error counts in the error rate alone", async () => {
  const cwd = record(scratch(), "j", JUDGED);
  expect(await json(cwd, "j")).toMatchObject({
    positive_label: "yes",
    models: [{
      accuracy: { value: 0.5, n: 4 },
      f1: { value: 2 / 3 },
      calibration_error: { n: 3 },
      parse_rate: { value: 0.75 },
      refusal_rate: { value: 0.25 },
      truncation_rate: { value: 0.25 },
      error_rate: { value: 0.2, n: 5 },
    }],
  });
  expect((await stats(cwd, "j", "--positive-label", "No")).stdout).toMatch(/\nF1 \(no\) +0\.500 +\[/);
  expect((await stats(cwd, "j", "--positive-label", "maybe")).stderr).toContain("They have no, yes");
});

test("--group-by summarises each value of a request's field, and --meta adds or overrides fields", async () => {
  const cwd = record(scratch(), "j", JUDGED);
  const accuracies = async (...flags) =>
    (await json(cwd, "j", "--group-by", "app", ...flags)).groups.map((
      one,
    ) => [one.group, one.models[0].accuracy.value]);
  expect(await accuracies()).toEqual([[null, 0], ["a", 0.5], ["b", 1]]);
  put(join(cwd, "meta.jsonl"), '{"id": 2, "label": "yes"}\n{"id": 4, "app": "b"}\n{"id": 5, "app": "b"}');
  expect(await accuracies("--meta", "meta.jsonl")).toEqual([["a", 1], ["b", 0.5]]);
  expect((await stats(cwd, "j", "--meta", put(join(cwd, "empty.jsonl"), ""))).stderr).toContain("none of its ids");
  expect(await stats(cwd, "j", "--group-by", "ap")).toMatchObject({ code: 2, stdout: "" });
  expect((await stats(cwd, "j", "--cluster", "app")).stderr).toContain("lacks it for 4, 5");
});

test("a warning names labels that match no answer's spelling", async () => {
  const cwd = record(scratch(), "j", [verdict("1", "yes", 1), verdict("2", "no", 0)]);
  expect((await stats(cwd, "j")).stdout).toContain("No answer (no, yes) is spelled like any label (1, 0)");
});

test("gates are exit 3 on every kind, and one that fits no named run is exit 2", async () => {
  const cwd = record(record(scratch(), "j", JUDGED), "a", [reply("1", "passed"), reply("2", "invalid")]);
  pythonFolder(join(cwd, "python"));
  const cases = [
    ["j", "answer.yes > 0.4"],
    ["a", "pass_rate < 0.6"],
    ["python", "lp > 0.2"],
    ["a", "pass_rate < 0.5"],
    ["a", "ssim < 1"],
  ];
  const codes = [];
  for (const [run, gate] of cases) codes.push((await stats(cwd, run, "--fail-if", gate)).code);
  expect(codes).toEqual([3, 3, 3, 0, 2]);
});

test("a terminal has no row for a metric that was not computed, and one column where the modes agree", async () => {
  const cwd = record(scratch(), "r", [sample("1", 0, { scores: { ssim: 0.5, lp: 0.25 } })]);
  expect((await stats(cwd, "r")).stdout)
    .toMatch(/\nGroup +Metric +Mean\n[- ]+\nPerceptual +ssim ↑ +0\.50\n +lp ↓ +0\.25\n\nSuccess rate/);
});

test("--out FILE.tex writes a summary or an agreement as LaTeX, whose flags no other format takes", async () => {
  const cwd = record(scratch(), "r", [missingSample("0"), ...[1, 2, 3].map((i) => sample(`${i}`, i / 4))]);
  const [, agreed, ...refused] = await Promise.all([
    stats(cwd, "r", "--metrics", "ssim", "--out", "t.tex"),
    stats(cwd, "agree", "r:ssim", "r:lp", "--format", "tex"),
    stats(cwd, "r", "--metrics", "ssim"),
    stats(cwd, "--format", "latex", "export"),
  ]);
  expect(readFileSync(join(cwd, "t.tex"), "utf8")).toContain("\nr & 4 & 0.375\\rlap{$^{\\dagger}$} \\\\");
  expect(agreed.stdout).toMatch(
    /Spearman's \$\\rho\$[^]*r:ssim vs\. r:lp & 4 & \$-\$1\.000\S*dagger[^]*Signature of r:lp/,
  );
  expect(refused.map(({ code, stderr }) => [code, /--metrics needs|one of jsonl/.test(stderr)])).toEqual([[2, true], [
    2,
    true,
  ]]);
});
