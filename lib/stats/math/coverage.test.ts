import { expect, test } from "bun:test";
import { reply, runOf, sample, seededNormal, times, verdict } from "../../../testing/runs.ts";
import { summariseA2ui } from "../../a2ui/summary/pass-rates.ts";
import { judgeQuality } from "../../judge/summary/quality.ts";
import { compareRuns } from "../../kinds.ts";
import { rateEstimator } from "./proportion.ts";
import { seededRandom } from "./random.ts";

const SIMULATIONS = 1000;

const holds = (ci, truth) => ci !== null && ci[0] <= truth && truth <= ci[1];
const percentOf = (outcomes) => outcomes.filter(Boolean).length / outcomes.length * 100;

function expectNominal(outcomes) {
  expect(percentOf(outcomes)).toBeGreaterThanOrEqual(93);
  expect(percentOf(outcomes)).toBeLessThanOrEqual(97);
}

/** Compares runs on one metric, whose differences are given as lists, one a cluster. */
function compared(clusters, seed, { clustered = true } = {}) {
  const run = (name, factor) =>
    runOf(
      name,
      clusters.flatMap((differences, c) =>
        differences.map((difference, i) => {
          const fields = { scores: { Vibrancy: 50 + factor * difference }, cluster: clustered ? `${c}` : undefined };
          return sample(`${c}-${i}`, 0, fields);
        })
      ),
    );
  const [row] = compareRuns([run("a", 0), run("b", 1)], { seed, resamples: 500 }).differences;
  return { ci: [row.ci_low, row.ci_high], p: row.p };
}

const SHAPES = {
  "10 normal differences": (normal) => times(10, () => [normal()]),
  "50 normal differences": (normal) => times(50, () => [normal()]),
  "100 skewed differences": (_, random) => times(100, () => [-Math.log(1 - random()) - 1]),
  "30 clusters of 1 to 8": (normal, random) =>
    times(30, () => normal()).map((shared) => times(1 + Math.floor(random() * 8), () => shared + normal())),
};

test.each(Object.keys(SHAPES))(
  "%s: the interval holds no difference, and the test finds none, 93-97 in 100",
  (shape) => {
    const [normal, random] = [seededNormal(1), seededRandom(2)];
    const results = times(SIMULATIONS, (seed) => compared(SHAPES[shape](normal, random), seed));
    expectNominal(results.map(({ ci }) => holds(ci, 0)));
    expectNominal(results.map(({ p }) => p >= 0.05));
  },
);

test("without --cluster, the interval of clustered differences is far too narrow", () => {
  const [normal, random] = [seededNormal(1), seededRandom(2)];
  const simulate = (seed) => compared(SHAPES["30 clusters of 1 to 8"](normal, random), seed, { clustered: false });
  expect(percentOf(times(200, (seed) => holds(simulate(seed).ci, 0)))).toBeLessThan(85);
});

test("the interval of a difference in pass rates holds the true one 93-97 in 100", () => {
  const random = seededRandom(3);
  const run = (name, rate) => runOf(name, times(80, (i) => reply(`${i}`, random() < rate ? "passed" : "invalid")));
  expectNominal(times(SIMULATIONS, (seed) => {
    const [row] = compareRuns([run("a", 0.7), run("b", 0.8)], { seed, resamples: 500 }).differences;
    return holds([row.ci_low, row.ci_high], 0.1);
  }));
});

test.each([[100, 1], [36, 5]])(
  "the interval of a pass rate over %i prompts of %i runs holds it 93-97 in 100",
  (prompts, runs) => {
    const random = seededRandom(4);
    expectNominal(times(SIMULATIONS, () => {
      // The mean of these prompts' own pass rates is 2/3.
      const replies = times(prompts, () => Math.sqrt(random()))
        .flatMap((rate, i) =>
          times(runs, (repeat) => reply(`${i}`, random() < rate ? "passed" : "invalid", { repeat }))
        );
      return holds(summariseA2ui(runOf("r", replies)).models[0].ci, 2 / 3);
    }));
  },
);

/** A judge whose confidence is even between 0.6 and 1, and who is right less often than that by `excess`. */
function judged(random, { clusters, size, excess }) {
  return times(clusters, () => size > 1 ? (random() - 0.5) * 0.3 : 0).flatMap((luck, cluster) =>
    times(size, (i) => {
      const [isYes, confidence] = [random() < 0.6, 0.6 + 0.4 * random()];
      const answer = random() < confidence - excess + luck === isYes ? "yes" : "no";
      return verdict(`${cluster}-${i}`, answer, isYes ? "yes" : "no", { confidence, cluster: `${cluster}` });
    })
  );
}

test.each([[120, 1], [30, 5]])(
  "a judge's intervals on %i clusters of %i hold the truth 93-97 in 100",
  (clusters, size) => {
    const random = seededRandom(5);
    // It is right 65% of the time on either label, so 53% of its answers are yes.
    const byChance = 0.6 * 0.53 + 0.4 * 0.47;
    const truths = {
      accuracy: 0.65,
      balanced_accuracy: 0.65,
      f1: 2 * 0.6 * 0.65 / (0.6 + 0.53),
      kappa: (0.65 - byChance) / (1 - byChance),
      calibration_error: 0.15,
    };
    const results = times(SIMULATIONS, () => {
      const verdicts = judged(random, { clusters, size, excess: 0.15 });
      return { ...judgeQuality(verdicts, "yes"), accuracy: rateEstimator(verdicts)((v) => v.answer === v.meta.label) };
    });
    for (const [name, truth] of Object.entries(truths)) expectNominal(results.map((one) => holds(one[name].ci, truth)));
  },
);

test("a calibrated judge's calibration error reaches down to 0 at least 93 in 100", () => {
  const random = seededRandom(6);
  const simulate = () => judgeQuality(judged(random, { clusters: 120, size: 1, excess: 0 }), "yes").calibration_error;
  expect(percentOf(times(SIMULATIONS, () => holds(simulate().ci, 0)))).toBeGreaterThanOrEqual(93);
});
