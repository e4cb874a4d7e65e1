import { expect, test } from "bun:test";
import { missingSample, runOf, sample, times } from "../../../testing/runs.ts";
import { KINDS } from "../../kinds.ts";
import { buildLeaderboard } from "../compare/leaderboard.ts";
import { chooseSamples } from "./choose-samples.ts";

/** `a` does better with each id, and has a second candidate for 0. `b` does worse, misses 8 and lacks 9. */
const a = runOf("a", [
  sample("0", 0),
  sample("0", 1, { repeat: 1 }),
  ...times(9, (i) => sample(`${i + 1}`, (i + 1) / 10)),
]);
const b = runOf("b", [...times(8, (i) => sample(`${i}`, 0.9 - i / 20)), missingSample("8")]);

const choose = (options, runs = [a, b]) =>
  chooseSamples(buildLeaderboard(KINDS, runs, { metrics: "lp", ...options }), options).map(({ id }) => id).join();

test("the best and the worst follow the metric's direction, the mode and --rank-by", () => {
  expect(choose({ best: 2, worst: 2 })).toBe("7,6,8,0");
  expect(choose({ worst: 2, mode: "raw" })).toBe("0,1");
  expect(choose({ best: 1, worst: 1, rankBy: "a" })).toBe("8,0");
});

test("named samples come first, may be candidates or in one run only, and are not shown twice", () => {
  expect(choose({ ids: ["9, 0#2", "7"], best: 1 })).toBe("9,0#2,7,6");
});

test("a draw depends on its seed alone, and a larger one extends it", () => {
  expect(choose({}, [b, a])).toBe(choose({ random: 4, seed: 0 }));
  expect(choose({ random: 6 })).toStartWith(choose({}));
  expect(choose({ seed: 1 })).not.toBe(choose({}));
});

test.each([
  [{ ids: ["00"] }, "no run has 00. They have ids such as 0, 0#2"],
  [{ best: 5, worst: 5 }, "--worst 5: the runs share only 4 more samples"],
  [{ random: 51 }, "at most 50"],
  [{ best: 1, seed: 1 }, "--seed needs --random"],
  [{ rankBy: "a" }, "needs --best or --worst"],
  [{ best: 1, rankBy: "c" }, "expected one of a, b"],
])("%j is refused", (options, message) => {
  expect(() => choose(options)).toThrow(message);
});
