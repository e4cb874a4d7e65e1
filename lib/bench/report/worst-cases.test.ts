import { expect, test } from "bun:test";
import { missingSample, sample, times } from "../../../testing/runs.ts";
import { METRICS } from "../../metrics/metrics.ts";
import { seededRandom } from "../../stats/math/random.ts";
import { worstCases } from "./worst-cases.ts";

function flagged(samples, options = {}) {
  const { badOnMany } = worstCases(samples, METRICS, { badPerMetric: 20, catastrophicMin: 5, ...options });
  return [...badOnMany.keys()].map(({ id }) => id);
}

test("of 28 samples whose scores are unrelated, only the one that is bad throughout is flagged", () => {
  const random = seededRandom(1);
  const samples = times(28, (i) => sample(`${i}`, 0));
  for (const { scores } of samples.slice(1)) {
    for (const { name } of METRICS) scores[name] = sample("", 0.1 + 0.9 * random()).scores[name];
  }
  expect(flagged(samples)).toEqual(["0"]);
  expect(flagged(samples, { catastrophicMin: 1 })).toHaveLength(3);
});

test("a score that many share does not stand out, and nor does a missing prediction", () => {
  const withZeros = (count) => [missingSample("m"), ...times(30, (i) => sample(`${i}`, i < count ? 0 : 0.5))];
  expect([2, 10, 30].map((count) => flagged(withZeros(count)))).toEqual([["0", "1"], [], []]);
  expect(flagged([sample("alone", 0)])).toEqual([]);
});

test("in a large run the length of the lists decides", () => {
  expect(flagged(times(300, (i) => sample(`${i}`, i / 300)), { badPerMetric: 2 })).toEqual(["0", "1"]);
});
