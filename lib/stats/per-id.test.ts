import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch } from "../../testing/cli.ts";
import { missingSample, record, sample, storeIn, times, verdict } from "../../testing/runs.ts";
import { writeRunFolder } from "../bench/outputs/run-folder.ts";
import { writeTables } from "../bench/outputs/workbooks.ts";
import { benchSummaryText } from "../bench/summary/summary-text.ts";
import { readWorkbook } from "../../testing/read-workbook.ts";
import {
  agree,
  compareRuns,
  KINDS,
  loadRuns,
  renderComparison,
  reportHtml,
  summariseRun,
  summaryLatex,
} from "../kinds.ts";
import { checkGates } from "./gates/check.ts";
import { parseGate } from "./gates/parse.ts";
import { kindOf } from "./kind.ts";

function load(runs, options = {}) {
  const dir = scratch();
  for (const [name, records] of Object.entries(runs)) record(dir, name, records);
  return loadRuns(Object.keys(runs), { store: storeIn(dir), ...options });
}

const gate = (run, text) =>
  checkGates([parseGate(text, [kindOf(KINDS, run)])], kindOf(KINDS, run), run.items).filter(({ hasFailed }) =>
    hasFailed
  ).map(({ message }) => message);
const candidates = (id, shares, fields = {}) =>
  shares.map((share, repeat) => ({
    ...share === null ? missingSample(id) : sample(id, share),
    ...repeat && { repeat },
    ...fields,
  }));
const failed = (id, fields) => sample(id, 0, { status: "error", reason: "broken", scores: null, ...fields });

/** Four ids have four perfect candidates, and four have no prediction. */
const SKIPS = times(8, (i) => candidates(`${i}`, i < 4 ? [1, 1, 1, 1] : [null], { meta: { half: `${i % 2}` } })).flat();
const WHOLE = times(8, (i) => sample(`${i}`, 0.875));

test("skipping ids does not improve a summary, a gate or a table", async () => {
  const [run] = await load({ skips: SKIPS });
  const summary = summariseRun(run);
  expect(summary).toMatchObject({ scored: 16, missing: 4, success_rate: 0.5, metrics: { ssim: { n: 4 } } });
  expect(Object.values(summary.modes).map(({ ssim }) => +ssim.toFixed(12))).toEqual([1, 0.55, 0.6, 0.5]);
  expect(benchSummaryText(summary)).toMatch(/Success rate: 50\.0+% \(16\/20 candidates; ids weighted equally\)/);
  expect(gate(run, "ssim < 0.75")).toEqual(["gate 'ssim < 0.75' failed: ssim is 0.5 in mode zero"]);
  expect(gate(run, "success_rate < 75%")).toEqual([expect.stringContaining("success_rate is 0.5")]);
  const latex = summaryLatex(run, { metrics: "ssim,success_rate" });
  expect(latex).toMatch(/skips & 8 & 0\.500\S* & 50\.0/);
  expect(latex).toContain("4 of 20 candidates for skips");

  const dir = scratch();
  await writeTables(summary, dir, { decimals: 2 });
  expect((await readWorkbook(join(dir, "metrics.xlsx")))[0].rows.at(-1).slice(-5))
    .toEqual([0.5, 0.5, 50, 50, "16/20 candidates; ids weighted equally"]);
  await writeRunFolder(dir, run, summary, { gt_dir: null, pred_dir: "p" });
  expect(JSON.parse(readFileSync(join(dir, "run.json"), "utf8")).success_rate).toBe(50);
  expect(JSON.parse(readFileSync(join(dir, "metrics.json"), "utf8")).modes.zero.ssim).toBe(0.5);
});

test("the report's breakdown and reward parts weigh ids alike", async () => {
  const parts = (content) => ({
    content,
    authored: 1,
    clean: 1,
    background: 1,
    aspect: 1,
    found: 1,
    shape: 1,
    layout: 1,
    colour: 1,
  });
  const rewarded = (id, repeat, reward) => sample(id, 1, { repeat, scores: { reward }, reward_parts: parts(reward) });
  const runs = await load({ skips: SKIPS, rewards: [...times(3, (i) => rewarded("a", i, 1)), rewarded("b", 0, 0.25)] });
  const [skips, rewards] = await Promise.all(
    runs.map((run) => reportHtml([run], { metrics: run === runs[0] ? "ssim" : undefined })),
  );
  expect(skips.match(/>0\.500<small class="under">/g)).toHaveLength(2);
  expect(rewards).toMatch(/How much of the ground truth is there((?!<tr).)*>0\.625</s);
});

test("distributions, render rates and error rates are over ids, and an id with an error uses its other candidates", async () => {
  const render = { preset: "auto", scale: 1, background: "white", libraries: "x", browser: "b" };
  const code = { render, renders: { pred: { code: null, image: null, sha256: null, warnings: [], console: [] } } };
  const [run] = await load({
    uneven: [
      ...candidates("a", [1, 0.5, 0.75], code),
      failed("a", { repeat: 3 }),
      sample("b", 0.25, code),
      { ...missingSample("c"), ...code, error_code: "syntax" },
      failed("d"),
    ],
  });
  expect(summariseRun(run)).toMatchObject({
    modes: { raw: { ssim: 0.5 }, zero: { ssim: 1 / 3 } },
    metrics: { ssim: { min: 0.25, q2: 0.5, max: 0.75, std: 0.25, n: 2 } },
    success_rate: 2 / 3,
    render_rate: 2 / 3,
    error_rate: (1 / 4 + 1) / 4,
    candidates: { ids: 4, min_k: 1, k: 4, best_of_k: { ssim: 1.25 / 3 } },
  });
  expect(gate(run, "error_rate > 0.3")).toEqual([expect.stringContaining("error_rate is 0.3125")]);
});

test("a difference is that of the means shown", async () => {
  const comparison = compareRuns(await load({ whole: WHOLE, skips: SKIPS }), { metrics: "ssim" });
  expect(JSON.parse(await renderComparison(comparison, "json", { table: "leaderboard" })))
    .toMatchObject([{ run: "whole", n: 8, ssim: 0.875 }, { run: "skips", n: 8, ssim: 0.5 }]);
  expect(comparison.differences).toMatchObject([{ n: 8, diff: -0.375 }]);
  expect(await renderComparison(comparison, "markdown")).not.toContain("means over shared ids");
});

test("where a difference is not that of the means shown, a note gives the means over the shared ids", async () => {
  const runs = await load({
    a: [sample("1", 0.5), sample("2", 0)],
    b: [...candidates("1", [1, 0.5]), missingSample("2")],
  });
  const comparison = compareRuns(runs, { metrics: "ssim", mode: "raw" });
  expect(comparison.differences[0]).toMatchObject({ n: 1, diff: 0.25, shared_means: [0.5, 0.75] });
  const note = "The difference between a and b is that of their means over shared ids: ssim 0.500 and 0.750.";
  for (const format of ["table", "markdown", "latex"]) {
    expect(await renderComparison(comparison, format)).toContain(note);
  }
  expect(await reportHtml(runs, { metrics: "ssim", mode: "raw" })).toContain(note);
});

/** What `judge --bench` records for an id's candidates; null is a missing prediction. */
function judged(id, values, { answer = "number:0..100", labels = [] } = {}) {
  return values.map((value, i) =>
    verdict(i ? `${id}#${i + 1}` : id, `${value}`, undefined, {
      value,
      answer_format: { answer },
      meta: { sample: id, label: labels[i] },
      error: value === null ? { code: "prediction_missing", message: "none" } : null,
    })
  );
}

test("a judge's missing ids count as much as those with many candidates", async () => {
  const [run] = await load({ j: times(6, (i) => judged(`${i}`, i < 3 ? [90, 90, 90, 90] : [null])).flat() });
  expect(summariseRun(run)).toMatchObject({
    candidates: { ids: 6, total: 15 },
    models: [{ ids: 6, ids_without_value: 3, mean: { value: 90, n: 3 }, mean_with_missing: { value: 45, n: 6 } }],
  });
  expect(gate(run, "value < 60")).toEqual([expect.stringContaining("value is 45")]);
  expect(gate(run, "mean(missing) > 0.4")).toEqual([expect.stringContaining("mean(missing) is 0.5")]);
  expect(gate(run, "success_rate < 1")).toEqual([]);
  expect(summaryLatex(run)).not.toContain("Leaves out");
});

test("judged runs are paired by id, so more candidates make no finding", async () => {
  const run = (value, k) => times(3, (i) => judged(`${i}`, times(k, (c) => value + i + c % 2))).flat();
  const comparison = compareRuns(await load({ a: run(50, 8), b: run(60, 8), c: run(70, 1) }), { baseline: true });
  expect(comparison.differences).toMatchObject(
    [10, 19.5].map((diff) => ({ n: 3, diff, p: expect.closeTo(2 / 2 ** 3, 12) })),
  );
  expect(comparison.counts.map(({ n }) => n)).toEqual([3, 3, 3]);
  expect(comparison.caveats.join()).not.toContain("only one of them has");
});

test("a judged candidate is in its id's group", async () => {
  const extra = new Map([["a", { app: "x" }], ["b", { app: "x" }]]);
  const [run] = await load({ j: [...judged("a", [10, 30]), ...judged("b", [60])] }, { groupBy: "app", extra });
  expect(summariseRun(run).groups).toMatchObject([{ group: "x", models: [{ mean: { value: 40, n: 2 } }] }]);
});

test("figures against labels weigh ids alike", async () => {
  const [choices, sets] = await load({
    choices: [
      ...judged("a", ["A", "A", "A"], { answer: "choice:A,B", labels: ["A", "A", "A"] }),
      ...judged("b", ["B"], { answer: "choice:A,B", labels: ["A"] }),
    ],
    sets: [
      ...judged("a", [["x"], ["x"], ["x"]], { answer: "labels:x,y", labels: ["x", "x", "x"] }),
      ...judged("b", [["y"]], { answer: "labels:x,y", labels: ["x"] }),
    ],
  });
  const half = { value: expect.closeTo(0.5, 12), n: 2 };
  expect(summariseRun(choices).models)
    .toMatchObject([{
      accuracy: half,
      balanced_accuracy: half,
      calibration_error: { value: expect.closeTo(0.4, 12), n: 2 },
    }]);
  expect(summariseRun(sets).models).toMatchObject([{ jaccard: half, f1_micro: half }]);
  expect(gate(sets, "f1_micro < 0.6")).toEqual([expect.stringContaining("f1_micro is 0.5")]);
});

test("agreement resamples an id's candidates together", async () => {
  const dir = scratch();
  const values = (i) => times(4, (c) => (i * 7 + c * 3) % 10);
  record(dir, "b", times(5, (i) => candidates(`${i}`, values(i).map((value) => value / 10))).flat());
  record(dir, "j", times(5, (i) => judged(`${i}`, values(i).map((value) => value + 4 * i))).flat());
  const [plain, clustered] = await Promise.all(
    [undefined, "sample"].map((cluster) => agree(["b:ssim", "j"], { store: storeIn(dir), cluster })),
  );
  expect(plain.statistics[0]).toMatchObject({ statistic: "pearson", n: 20, ci_low: expect.any(Number) });
  expect(plain.statistics).toEqual(clustered.statistics);
});
