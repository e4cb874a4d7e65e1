import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { TESTDATA } from "../../../testing/cli.ts";
import { runOf, verdict } from "../../../testing/runs.ts";
import { summariseJudge } from "../../judge/summary/summary.ts";
import { describe } from "./describe.ts";
import { holm, mcnemar, signFlipTest } from "./paired.ts";
import { rateEstimator } from "./proportion.ts";
import { t95 } from "./student-t.ts";

const CASES = JSON.parse(readFileSync(join(TESTDATA, "statistics.json"), "utf8"));

const near = (value) => expect.closeTo(value, 9);
const unclustered = (differences) => ({ sums: Float64Array.from(differences), sizes: differences.map(() => 1) });
const RESAMPLING = { seed: 0, resamples: 10_000 };

test("quartiles, means and deviations are NumPy's to the last bit", () => {
  for (const { values, expected } of CASES.descriptions) expect(describe(values)).toEqual(expected);
});

test("a share of independent trials has SciPy's Wilson interval", () => {
  for (const { k, n, ci } of CASES.wilson) {
    const trials = Array.from({ length: n }, (_, i) => ({ id: `${i}`, passed: i < k }));
    expect(rateEstimator(trials)(({ passed }) => passed).ci).toEqual(ci.map(near));
  }
});

test("Student's 95% points are SciPy's", () => {
  for (const { df, t } of CASES.t95) expect(t95(df)).toEqual(near(t));
});

test("McNemar's test is SciPy's exact binomial test, and is what pass/fail differences get", () => {
  for (const { a, b, p } of CASES.mcnemar) {
    expect(mcnemar(a, b)).toEqual(near(p));
    expect(signFlipTest(unclustered([...Array(a).fill(-1), 0, 0, ...Array(b).fill(1)]), RESAMPLING)).toEqual(near(p));
  }
});

test("the sign-flip test of few pairs is SciPy's exact permutation test", () => {
  for (const { differences, p } of CASES.sign_flip) {
    expect(signFlipTest(unclustered(differences), RESAMPLING)).toEqual(near(p));
  }
});

test("Holm's correction is that of statsmodels", () => {
  for (const { p, adjusted } of CASES.holm) expect(holm(p)).toEqual(adjusted.map(near));
});

test("accuracy, balanced accuracy, F1, kappa and calibration error are scikit-learn's", () => {
  for (const { labels, answers, confidences, positive, expected } of CASES.verdicts) {
    const verdicts = labels.map((label, i) => verdict(`${i}`, answers[i], label, { confidence: confidences[i] }));
    const [stats] = summariseJudge(runOf("r", verdicts), positive).models;
    for (const [name, value] of Object.entries(expected)) {
      expect([name, stats[name].value]).toEqual([name, near(value)]);
    }
  }
});
