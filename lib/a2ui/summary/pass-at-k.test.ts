import { expect, test } from "bun:test";
import fc from "fast-check";
import { passAtEachK, passAtK } from "./pass-at-k.ts";
import { passRates } from "./pass-rates.ts";

const repliesOf = (prompts) =>
  prompts.flatMap((runs, id) =>
    runs.map((pass) => ({ id: `${id}`, outcome: pass === null ? "provider_error" : pass ? "passed" : "invalid" }))
  );
const subsets = (list, k) =>
  k === 0 ? [[]] : list.flatMap((first, i) => subsets(list.slice(i + 1), k - 1).map((rest) => [first, ...rest]));
const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;

test("pass@k is the share of each prompt's k-subsets that hold a pass, without errors that are not the model's", () => {
  const prompts = fc.array(fc.array(fc.option(fc.boolean()), { maxLength: 7 }), { maxLength: 6 });
  fc.assert(
    fc.property(prompts, fc.integer({ min: 1, max: 5 }), (prompts, k) => {
      const enough = prompts.map((runs) => runs.filter((pass) => pass !== null)).filter((runs) => runs.length >= k);
      const estimate = passAtK(repliesOf(prompts), k);
      if (enough.length === 0) return void expect(estimate).toBeNull();
      expect(estimate.prompts).toBe(enough.length);
      expect(estimate.value).toBeCloseTo(
        mean(enough.map((runs) => mean(subsets(runs, k).map((some) => +some.includes(true))))),
        12,
      );
      expect([0, estimate.ci[0], estimate.value, estimate.ci[1], 1].every((x, i, all) => i === 0 || all[i - 1] <= x))
        .toBe(true);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("without errors, pass@1 and its interval equal the pass rate's", () => {
  const replies = repliesOf([[1, 1, 0], [0, 0, 0], [1, 0, 0], [1, 1, 1], [0, 1, 1]]);
  const { pass_rate, ci } = passRates("m", replies);
  const [first] = passAtEachK(replies);
  [first.value, ...first.ci].forEach((value, i) => expect(value).toBeCloseTo([pass_rate, ...ci][i], 12));
  expect(passAtEachK(repliesOf([Array(60).fill(0)])).map(({ k }) => k)).toEqual([
    1,
    2,
    3,
    4,
    5,
    6,
    7,
    8,
    9,
    10,
    20,
    50,
    60,
  ]);
});

test.each([2, 5])("the interval of pass@%d covers the truth about 95 times in 100", (k) => {
  const uniform = fc.sample(fc.noBias(fc.nat(2 ** 30)), { seed: k, numRuns: 1000 * 50 * 6 }).map((n) => n / 2 ** 30);
  const prompt = (chance) => Array.from({ length: 5 }, () => uniform.pop() < chance);
  const covers = Array.from({ length: 1000 }, () => {
    const [low, high] = passAtK(repliesOf(Array.from({ length: 50 }, () => prompt(uniform.pop()))), k).ci;
    // With a prompt's chance uniform on 0..1, that is the mean of 1 - (1 - p)^k.
    return Number(low <= k / (k + 1) && k / (k + 1) <= high);
  });
  expect(mean(covers)).toBeWithin(0.93, 0.975);
});
