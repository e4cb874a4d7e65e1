import { expect, test } from "bun:test";
import { missingSample, reply, runOf, sample, seededNormal, times, verdict } from "../../../testing/runs.ts";
import { compareRuns } from "../../kinds.ts";
import { holm, mcnemar } from "../math/paired.ts";
import { describeFinding } from "./compare-runs.ts";
import { regressions } from "./regressions.ts";

function noisy(name, centre, count = 40) {
  const normal = seededNormal(name.charCodeAt(0));
  return runOf(name, times(count, (i) => sample(`${i}`, centre + normal() / 50)));
}

const agreementRow = ({ differences }, name) => differences.find(({ metric }) => metric === name);

test("a worse run is worse on every metric, including lp where lower is better, and only it is a regression", () => {
  const comparison = compareRuns([noisy("a", 0.6), noisy("b", 0.5)]);
  expect([agreementRow(comparison, "ssim").diff, agreementRow(comparison, "lp").diff]).toEqual(
    [-0.1, 0.1].map((d) => expect.closeTo(d, 1)),
  );
  expect(comparison.differences.map((row) => describeFinding(row, comparison.measures))).toEqual(
    Array(12).fill("worse"),
  );
  expect(regressions(comparison)).toHaveLength(12);
  expect(regressions(compareRuns([noisy("b", 0.5), noisy("a", 0.6)]))).toEqual([]);
  expect(regressions(compareRuns([noisy("a", 0.5), noisy("b", 0.5)]))).toEqual([]);
});

test("a seed gives the same figures each time, and another seed gives different ones", () => {
  const seeded = (seed) => compareRuns([noisy("a", 0.5), noisy("b", 0.5)], { seed, resamples: 500 }).differences;
  expect(seeded(1)).toEqual(seeded(1));
  expect(seeded(1)[0].ci_low).not.toBe(seeded(2)[0].ci_low);
});

test("Holm's correction is over every pair and metric, or under baseline over the first's pairs", () => {
  const runs = [noisy("a", 0.5), noisy("b", 0.51), noisy("c", 0.52)];
  const { differences } = compareRuns(runs, { resamples: 500 });
  expect(differences).toHaveLength(36);
  expect(differences.map(({ p_holm }) => p_holm)).toEqual(holm(differences.map(({ p }) => p)));
  expect(compareRuns(runs, { resamples: 500, baseline: true }).differences.map(({ a }) => a)).toEqual(
    Array(24).fill("a"),
  );
});

test("leaving out hard samples does not improve a score, unless the mode is raw", () => {
  const a = runOf("a", times(4, (i) => sample(`${i}`, i < 2 ? 1 : 0.5)));
  const b = runOf("b", times(4, (i) => i < 2 ? sample(`${i}`, 1) : missingSample(`${i}`)));
  const under = (mode, metric) => agreementRow(compareRuns([a, b], { mode }), metric);
  expect([under(undefined, "ssim"), under(undefined, "lp"), under("white", "geo_score"), under("raw", "ssim")])
    .toMatchObject([{ n: 4, diff: -0.25 }, { n: 4, diff: 0.25 }, { n: 4, diff: -15 }, { n: 2, diff: 0 }]);
  expect(under("raw", "success_rate")).toMatchObject({ n: 4, diff: -0.5 });
});

test("what is left out of a comparison is named", () => {
  const failed = { status: "error", scores: null };
  const a = runOf("a", [sample("1", 1, { gt_sha256: "x" }), sample("2", 1), sample("3", 1)]);
  const b = runOf("b", [sample("1", 1, { gt_sha256: "y", scores: { ssim: 1 } }), sample("2", 1, failed)]);
  const comparison = compareRuns([a, b]);
  expect(comparison.differences).toMatchObject([{ metric: "ssim", n: 1, ci_low: null }]);
  expect(comparison.caveats).toEqual(
    [
      /^b: .*error: 2$/,
      /differ in metrics: a has all, b has ssim$/,
      /differ in gt/,
      /only one of them has: 3$/,
      /lacks: Margin/,
      /different ground truths.*: 1$/,
      /that needs 6$/,
    ]
      .map((pattern) => expect.stringMatching(pattern)),
  );
  expect(regressions(comparison)).toContain("regression: b has no lp to compare with a's");
});

test("the warning's minimum number of ids is the smallest that can be significant", () => {
  const [nine, eight] = [9, 8].map((count) => compareRuns([noisy("a", 0.8, count), noisy("b", 0.2, count)]));
  expect([regressions(nine).length, nine.caveats]).toEqual([12, []]);
  expect([regressions(eight).length, eight.caveats]).toEqual([0, [expect.stringContaining("that needs 9")]]);
});

test("different kinds, profiles or weights, no shared id and a lone run are refused", () => {
  const scoredBy = (name, change) => ({
    ...noisy(name, 0.5),
    provenance: { profile: "reference", weights: {}, ...change },
  });
  const a = scoredBy("a", { weights: { vgg: "1" } });
  expect(() => compareRuns([a, scoredBy("b", { profile: "corrected" })])).toThrow("cannot mix profiles");
  expect(() => compareRuns([a, scoredBy("b", { weights: { vgg: "2" } })])).toThrow("cannot mix vgg weights");
  expect(() => compareRuns([a, runOf("b", [verdict("1", "yes")])])).toThrow("runs of one kind");
  expect(() => compareRuns([a, runOf("b", [sample("x", 1)])])).toThrow("no id with a result in both");
  expect(() => compareRuns([a])).toThrow("at least two");
});

test("a run's models are compared by McNemar's test, without the provider's errors", () => {
  const outcomeOfB = (i) => i === 19 ? "provider_error" : i < 2 ? "invalid" : "passed";
  const replies = [
    ...times(20, (i) => reply(`${i}`, i < 10 ? "passed" : "checks_failed", { model: "a" })),
    ...times(20, (i) => reply(`${i}`, outcomeOfB(i), { model: "b" })),
  ];
  expect(compareRuns([runOf("r", replies)]).differences)
    .toMatchObject([{ metric: "pass_rate", a: "a", b: "b", n: 19, diff: 7 / 19, p: mcnemar(2, 9) }]);
});

test("repeats of an id count as one, and add no certainty", () => {
  const run = (name, answer, repeats) =>
    runOf(
      name,
      times(3 * repeats, (i) => verdict(`${Math.floor(i / repeats)}`, answer, "yes", { repeat: i % repeats })),
    );
  expect(compareRuns([run("a", "no", 10), run("b", "yes", 4)]).differences)
    .toMatchObject([{ metric: "accuracy", n: 3, diff: 1, p: expect.closeTo(0.25, 12) }]);
});

test("verdicts without labels have no better direction until --positive-label names one", () => {
  const runs = ["yes", "no"].map((answer) => runOf(answer, times(10, (i) => verdict(`${i}`, answer))));
  expect(compareRuns(runs).differences.map(({ metric }) => metric)).toEqual(["answer.no", "answer.yes"]);
  expect(() => regressions(compareRuns(runs))).toThrow("--positive-label");
  expect(regressions(compareRuns(runs, { positiveLabel: "Yes" }))).toHaveLength(1);
});

test("on a few ids, an interval stays within the differences that are possible", () => {
  const whole = runOf("a", times(4, (i) => sample(`${i}`, 1)));
  const patchy = runOf("b", times(4, (i) => i < 3 ? missingSample(`${i}`) : sample(`${i}`, 1)));
  expect(agreementRow(compareRuns([whole, patchy]), "success_rate")).toMatchObject({ diff: -0.75, ci_low: -1 });
  expect(agreementRow(compareRuns([patchy, whole]), "ssim")).toMatchObject({ diff: 0.75, ci_high: 1 });
});
