import { expect, test } from "bun:test";
import { paid, revised } from "../../../testing/rounds.ts";
import { runOf, sample, times } from "../../../testing/runs.ts";
import { BENCH } from "../../bench/kind.ts";
import { compareRuns, renderComparison, reportHtml, summariseRun, summaryLatex } from "../../kinds.ts";
import { checkGates } from "../gates/check.ts";
import { parseGate } from "../gates/parse.ts";
import { regressions } from "./regressions.ts";

const SSIM = { metrics: "ssim", resamples: 2000 };
const near = (value) => expect.closeTo(value, 10);
const twice = [paid(0.0001), paid(0.0003)];
const generated = (name, outcomes, bills) =>
  runOf(name, times(8, (i) => revised(`${i}`, outcomes.map((share) => share + i / 100), bills)));
const once = generated("once", [0.6], [paid(0.0001, { truncated: true })]);
const thrice = generated("thrice", [0.25, 0.5, 0.5], [paid(0.01), paid(0.02), paid(0.03, { refused: true })]);
const unpriced = generated("unpriced", [0.4, 0.5], [paid(null), paid(null)]);
const plain = runOf("plain", times(8, (i) => sample(`${i}`, 0.3)));
const render = (runs, format, options = {}) =>
  renderComparison(compareRuns(runs, { ...SSIM, ...options }), format, options);
const ssimRows = (run, options) => summariseRun(run, options).rounds.filter(({ metric }) => metric === "ssim");
const gate = (text, { items }) => checkGates([parseGate(text, [BENCH])], BENCH, items)[0];

// Id a has three candidates and b one, whose first attempt did not compile.
const uneven = runOf("uneven", [
  revised("a", [0.2, 0.4], twice),
  revised("a", [0.4, 0.6], twice, { repeat: 1 }),
  revised("a", [0.6, 0.8], twice, { repeat: 2 }),
  revised("b", ["missing", 0.9], [paid(0.001, { truncated: true }), paid(0.001)]),
]);

test("a summary has the run's totals, and means in which each id weighs 1", () => {
  const summary = summariseRun(uneven);
  expect(summary).toMatchObject({
    cost_usd: 0.0032,
    mean_cost_usd: near(0.0012),
    prompt_tokens: 3200,
    mean_completion_tokens: 120,
    truncated: 1,
    truncated_rate: 0.25,
    refused: 0,
  });
  expect(BENCH.summaryText(summary, {})).toContain(
    "Cost: $0.0032 ($0.0012 a candidate)\nTokens: 3200 in (1200 a candidate), 320 out (120 a candidate)\n" +
      "Replies: 1 cut off, 0 refused",
  );
  expect(Object.keys(summariseRun(plain)).filter((key) => /cost|rounds/.test(key))).toEqual([]);
});

test.each([["zero", 0.2, 2, 0.55], ["white", 0.3, 2, 0.45], ["raw", 0.4, 1, 0.2]])(
  "under --mode %s, an earlier round counts its missing prediction as the last round would",
  (mode, mean, n, gain) =>
    expect(ssimRows(uneven, { mode })).toMatchObject([
      { round: 0, n, mean: near(mean), mean_cost_usd: near(0.00055), gain: null },
      { round: 1, n: 2, mean: near(0.75), mean_cost_usd: near(0.0012), n_paired: n, gain: near(gain) },
    ]),
);

test("the rounds show the render rate if any round's is under 1", () => {
  const rates = summariseRun(uneven).rounds.filter(({ metric }) => metric === "render_rate");
  expect(rates).toMatchObject([{ mean: 0.5 }, { mean: 1, gain: 0.5 }]);
});

test("a candidate whose earlier round ended in an error is left out of both sides of that gain", () => {
  const run = runOf("r", [revised("a", [0.2, 0.3], twice), revised("a", ["error", 0.9], twice, { repeat: 1 })]);
  expect(ssimRows(run)).toMatchObject([{ mean: near(0.2) }, { mean: near(0.6), gain: near(0.1) }]);
  expect(summariseRun(run).rounds_notes).toEqual([
    "r: round 0 and its gains leave out 1 candidate that could not be evaluated: a#2.",
  ]);
});

test("a gain is the difference that compare gives for the two rounds as separate runs", () => {
  const shares = times(12, (i) => [i * 7 % 10 / 20, 0.2 + i * 3 % 10 / 20]);
  const run = runOf("r", shares.map((outcomes, i) => revised(`${i}`, outcomes, twice)));
  const separate = [0, 1].map((r) => runOf(`${r}`, shares.map((outcomes, i) => sample(`${i}`, outcomes[r]))));
  const [{ diff, ci_low, ci_high, p, p_holm }] = compareRuns(separate, SSIM).differences;
  expect(compareRuns([plain, run], SSIM).rounds.rows[1]).toMatchObject({ gain: diff, ci_low, ci_high, p, p_holm });
});

test("the leaderboard has costs beside the chosen metrics, and an empty cell where one is unknown", async () => {
  const csv = await render([plain, once, thrice, unpriced], "csv");
  expect(csv.replace(/\d\.\d{9,}/g, (number) => Number(Number(number).toFixed(8))).split("\n")).toEqual([
    "run,n,ssim ↑,mean_cost_usd,mean_prompt_tokens,mean_completion_tokens,truncated,refused",
    "once,8,0.635,0.0001,100,10,8,0",
    "thrice,8,0.535,0.06,60000,6000,0,8",
    "unpriced,8,0.535,,2000,200,0,0",
    "plain,8,0.3,,,,,",
    "",
  ]);
  const text = await render([plain, once, thrice, unpriced], "table", { decimals: 2 });
  expect(text).toMatch(/Cost \(\$\) +0\.00010 +0\.06000\n/);
  expect(text).toContain("plain has no cost");
  expect(text).toContain("unpriced: the price is not known for 8 of 8 candidates.");
});

test("a cost that is unknown for one round of one candidate gives no mean, total or passing gate", () => {
  const run = runOf("r", [revised("a", [0.2, 0.3], twice), revised("b", [0.2, 0.3], [paid(1), paid(null)])]);
  expect(summariseRun(run)).toMatchObject({ cost_usd: null, mean_cost_usd: null, prompt_tokens: 1001400 });
  expect(ssimRows(run).map(({ mean_cost_usd }) => mean_cost_usd)).toEqual([near(0.50005), null]);
  for (const text of ["cost_usd > 5", "max(cost_usd) > 5", "mean_cost_usd > 5"]) {
    expect(gate(text, run)).toMatchObject({
      hasFailed: true,
      message: expect.stringContaining("1 candidate, such as b"),
    });
  }
});

test("gates test the total, single candidates and the rates", () => {
  const texts = [
    "cost_usd > 0.003",
    "cost_usd > 0.004",
    "max(cost_usd) > 0.001",
    "truncated_rate > 30%",
    "truncated > 0",
  ];
  expect(texts.map((text) => gate(text, uneven).hasFailed)).toEqual([true, false, true, false, true]);
  expect(gate("max(cost_usd) > 0.001", uneven).offenders).toEqual(["b (0.002)"]);
});

test("costs change no rank or p-value, and are a regression only if --metrics names them", () => {
  const dear = generated("dear", [0.7], [paid(1)]);
  const withoutCosts = (run) => ({ ...run, items: run.items.map((item) => ({ ...item, rounds: undefined })) });
  const comparison = compareRuns([once, dear], SSIM);
  expect(comparison.differences).toEqual(compareRuns([once, dear].map(withoutCosts), SSIM).differences);
  expect(regressions(comparison)).toEqual([]);
  const named = compareRuns([once, dear], { ...SSIM, metrics: "ssim,cost_usd" });
  expect(regressions(named)).toEqual([expect.stringContaining("dear is worse than once on mean_cost_usd (1.00,")]);
  expect(named.costs.map(({ name }) => name)).not.toContain("mean_cost_usd");
});

test("each system has its own number of rounds, in every format", async () => {
  const runs = [once, thrice, unpriced];
  const rows = JSON.parse(await render(runs, "json", { table: "rounds" }));
  // All eight ids gain, so p is 2 / 2^8. Holm doubles it for the system with two gains.
  expect(rows.map(({ run, round, gain, p_holm, mean_cost_usd }) => [run, round, gain, p_holm, mean_cost_usd])).toEqual([
    ["thrice", 0, null, null, near(0.01)],
    ["thrice", 1, near(0.25), near(4 / 256), near(0.03)],
    ["thrice", 2, 0, 1, near(0.06)],
    ["unpriced", 0, null, null, null],
    ["unpriced", 1, near(0.1), near(2 / 256), null],
  ]);
  expect(await render(runs, "markdown")).toContain(
    "| Round 1 | 8 | 0.535 | 0.0300 |\n| Gain | 8 | +0.250\\* |  |\n| 95% CI |  | \\[+0.250, +0.250\\] |  |",
  );
  for (const latex of [await render(runs, "latex"), summaryLatex(thrice, SSIM)]) {
    expect(latex).toContain(String.raw`Gain & 8 & $+$0.250\rlap{$^{*}$} & --`);
    expect(latex).toMatch(/thrice & 8 & .*0\.06000? & 60000 & 6000 & 0 & 8/);
  }
  await expect(render([once, plain], "table", { table: "rounds" })).rejects.toThrow("none of these runs");
});

test("each group has its own costs", async () => {
  const grouped = runOf("g", times(4, (i) => revised(`${i}`, [0.5], [paid(i + 1)], { group: i < 2 ? "x" : "y" })));
  const rows = JSON.parse(await render([grouped, { ...grouped, name: "h" }], "json", { table: "leaderboard" }));
  expect(rows.filter(({ run }) => run === "g").map(({ mean_cost_usd }) => mean_cost_usd)).toEqual([2.5, 1.5, 3.5]);
  expect(summaryLatex(grouped, { ...SSIM, groupBy: "app" })).toMatch(/\ny & 2 & .*3\.5000/);
});

test("the report plots each run with its earlier rounds, and names those of unknown cost", async () => {
  const html = await reportHtml([once, { ...thrice, name: "<b>" }, unpriced], SSIM);
  // The cost axis runs from 0.0001 to 0.1 on a log scale 300 wide, and the score axis from 0.2 to 0.7 over 200.
  expect([...html.matchAll(/<polyline points="(.*?)"/g)].map(([, points]) => points))
    .toEqual(["0.0,26.0", "200.1,166.0 247.8,66.0 277.8,66.0"]);
  expect(html).toContain("&#60;b&#62;, round 0: 0.285 at $0.010");
  expect(html).toContain("as the cost is unknown: unpriced.");
  const dialogRow = ["2", "scored, refused", "0.570", "$0.030", "30000", "3000"].join("|");
  expect(html.replace(/(<[^>]*>)+/g, "|")).toContain(dialogRow);
});
