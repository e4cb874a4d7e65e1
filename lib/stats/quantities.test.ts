// Every number in a summary's JSON is the number that a gate tests and a leaderboard shows, under the same name.
import { expect, test } from "bun:test";
import { scratch } from "../../testing/cli.ts";
import { missingSample, record, reply, runOf, sample, storeIn, times, verdict } from "../../testing/runs.ts";
import { compareRuns, KINDS, loadRuns, renderComparison, reportHtml, summariseRun } from "../kinds.ts";
import { regressions } from "./compare/regressions.ts";
import { checkGates } from "./gates/check.ts";
import { parseGate } from "./gates/parse.ts";
import { kindOf } from "./kind.ts";
import { seededRandom } from "./math/random.ts";

const random = seededRandom(3);
const pick = (...options) => options[Math.floor(random() * options.length)];

async function twice(records, options = {}) {
  const dir = record(record(scratch(), "a", records), "b", records);
  return await loadRuns(["a", "b"], { store: storeIn(dir), ...options });
}

/** The numbers and estimates among some fields, by name. */
function figuresIn(stats, nameOf = (name) => name) {
  const numbers = Object.entries(stats).map(([name, figure]) => [nameOf(name), figure?.value ?? figure]);
  const shares = (stats.answers ?? []).map(({ answer, value }) => [`${nameOf("answer")}.${answer}`, value]);
  return [...numbers, ...shares].filter(([, value]) => typeof value === "number");
}

async function expectGatedAndCompared(runs, figures, options = {}) {
  const kind = kindOf(KINDS, runs[0]);
  for (const [name, value] of figures) {
    const [{ message }] = checkGates([parseGate(`${name} == 0.123`, [kind])], kind, runs[0].items, options);
    const comparison = compareRuns(runs, { ...options, metrics: name, resamples: 100 });
    const [row] = JSON.parse(await renderComparison(comparison, "json", { table: "leaderboard" }));
    const found = [Number(/ is (-?[\d.e-]+)/.exec(message)?.[1]), row[comparison.measures[0].name]];
    expect([name, ...found]).toEqual([name, expect.closeTo(value, 9), expect.closeTo(value, 9)]);
  }
}

/** Two calls for each of 30 ids, in both orders. */
function calls(replyOf, labelOf) {
  return times(30, (i) => [`${i}`, labelOf()]).flatMap(([id, label]) =>
    [0, 1].map((repeat) => {
      const raw = replyOf();
      const flags = { repeat, swapped: repeat === 1, truncated: false, confidence: pick(0, 0.6, 0.9), cost_usd: 0.01 };
      return verdict(id, raw, label, { ...flags, raw });
    })
  );
}

test("of a judge without a type", async () => {
  const runs = await twice(calls(() => pick("yes", "yes", "no"), () => pick("yes", "no", undefined)));
  const options = { positiveLabel: "no" };
  const figures = figuresIn(summariseRun(runs[0], options).models[0]);
  expect(figures.map(([name]) => name)).toContainValues(["f1", "kappa", "calibration_error", "flip_rate", "cost_usd"]);
  await expectGatedAndCompared(runs, figures, options);
});

test("of a rubric", async () => {
  const fields = () => ({ fit: pick(1, 2, 5), ok: pick("yes", "no"), faults: pick(["x"], ["x", "y"], []) });
  const records = calls(() => pick("?", ...times(3, () => JSON.stringify(fields()))), fields)
    .map(({ swapped: _, ...call }) => call);
  const runs = await twice(records, { rubric: { fit: "number:1..5", ok: "choice:yes,no", faults: "labels:x,y" } });
  const [stats] = summariseRun(runs[0]).models;
  const ofFields = Object.entries(stats.fields).flatMap(([field, own]) => figuresIn(own, (name) => `${name}.${field}`));
  expect(ofFields.map(([name]) => name)).toContainValues(["mean.fit", "kappa.ok", "f1_macro.faults", "ties.ok"]);
  await expectGatedAndCompared(runs, [...figuresIn(stats), ...ofFields]);
});

test("of bench, with candidates", async () => {
  const candidates = times(14, (i) => sample(`${i >> 1}`, random(), { repeat: i % 2, isCode: true }));
  const items = [...candidates, missingSample("8"), sample("9", 0, { status: "error", scores: null })];
  const runs = [runOf("a", items), runOf("b", items)];
  const summary = summariseRun(runs[0]);
  const { n: _, ...distribution } = summary.metrics.lp;
  await expectGatedAndCompared(runs, figuresIn(distribution, (name) => `lp.${name}`), { mode: "raw" });
  await expectGatedAndCompared(runs, [
    ...figuresIn(summary).filter(([name]) => !name.startsWith("profiles_")),
    ...figuresIn(summary.render_failures, (code) => `render_failures.${code}`),
    ["lp.best_of_k", summary.candidates.best_of_k.lp],
  ]);
});

test("of A2UI", async () => {
  const outcome = () => pick("passed", "passed", "invalid", "empty", "checks_failed", "provider_error");
  const runs = await twice(times(30, (i) => reply(`${Math.floor(i / 3)}`, outcome(), { repeat: i % 3 })));
  const [stats] = summariseRun(runs[0]).models;
  await expectGatedAndCompared(runs, [...figuresIn(stats), ["pass@2", stats.pass_at_k[1].value]]);
});

test("a judge that always says yes is as accurate as a useful one, and a regression on F1", async () => {
  const label = (i) => i < 20 ? "no" : "yes";
  const useful = times(100, (i) => verdict(`${i}`, i >= 5 && i < 35 ? "no" : "yes", label(i), { group: `${i % 2}` }));
  const runs = [runOf("useful", useful), runOf("lazy", useful.map((one) => ({ ...one, answer: "yes" })))];
  const byAccuracy = compareRuns(runs, { resamples: 500 });
  expect([regressions(byAccuracy), byAccuracy.caveats]).toEqual([[], [expect.stringContaining("always answers yes")]]);

  const options = { metrics: "f1", positiveLabel: "no", resamples: 500 };
  const byF1 = compareRuns(runs, options);
  expect(byF1.differences).toMatchObject([{ n: 100, diff: expect.closeTo(-0.6, 9) }]);
  expect(regressions(byF1)[0]).toContain("lazy is worse than useful on f1");
  expect(await renderComparison(byF1, "latex")).toMatch(/useful & 100 & .*0\.600/);
  expect(await reportHtml(runs, options)).toContain("-0.600");
});

test("a run or a group in which nothing could be scored is a regression, however few its ids", () => {
  const old = ["x", "y"].map((group) => verdict(group, "yes", "yes", { group }));
  const refusing = old.map((one) => ({ ...one, answer: "unknown", parse_mode: "none" }));
  const failing = [old[0], { ...old[1], error: { code: "timeout" } }];
  const against = (items) => regressions(compareRuns([runOf("old", old), runOf("new", items)]));
  expect(against(refusing)).toEqual([expect.stringContaining("new has no result that could be scored")]);
  expect(against(failing)).toEqual([expect.stringContaining("new has no accuracy in the group y")]);
});

test("an id with no value is wrong for a choice's figures against labels, and left out of its shares", async () => {
  const records = [["yes", "yes"], ["no", "no"], ["?", "yes"], ["?", "no"]]
    .map(([raw, label], i) => verdict(`${i}`, raw, label, { raw }));
  const figures = { accuracy: 0.5, balanced_accuracy: 0.5, f1: 2 / 3, recall: 0.5, precision: 1, kappa: 1 / 3 };
  const runs = await twice(records, { answer: "choice:yes,no" });
  await expectGatedAndCompared(runs, Object.entries({ ...figures, calibration_error: 0.4, "answer.yes": 0.5 }));
});
