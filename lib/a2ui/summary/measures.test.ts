import { expect, test } from "bun:test";
import { scratch } from "../../../testing/cli.ts";
import { record, reply, storeIn } from "../../../testing/runs.ts";
import { compareRuns, loadRuns, renderComparison, summariseRun } from "../../kinds.ts";

const OUTCOMES = { P: "passed", F: "invalid", E: "provider_error" };

/** Stores and loads runs. Each is a list of prompts, with a letter for each reply's outcome. */
function runsOf(promptsByRun) {
  const dir = scratch();
  for (const [name, prompts] of Object.entries(promptsByRun)) {
    const replies = prompts.flatMap((letters, id) =>
      [...letters].map((letter, repeat) => reply(`${id}`, OUTCOMES[letter], { repeat }))
    );
    record(dir, name, replies);
  }
  return loadRuns(Object.keys(promptsByRun), { store: storeIn(dir) });
}

test("pass@k is the mean over prompts in every format, when errors leave prompts with unequal replies", async () => {
  const runs = await runsOf({ a: ["PPPP", "FFEE", "PFFE", "FEEE"], b: ["PPPP", "PPPP", "FFFF", "PPFF"] });
  // In run a, the means over replies would be 5/10 and 6/9.
  const expected = { "pass@1": (1 + 0 + 1 / 3 + 0) / 4, "pass@2": (1 + 0 + 2 / 3) / 3 };
  const summary = summariseRun(runs[0]).models[0].pass_at_k;
  expect(summary.slice(0, 2).map(({ value }) => value)).toEqual(
    Object.values(expected).map((x) => expect.closeTo(x, 12)),
  );

  const comparison = compareRuns(runs, { metrics: "pass@1,pass@2" });
  const leaderboard = JSON.parse(await renderComparison(comparison, "json", { table: "leaderboard" }));
  expect(leaderboard.find(({ run }) => run === "a")).toMatchObject({
    "pass@1": summary[0].value,
    "pass@2": summary[1].value,
  });
  expect(await renderComparison(comparison, "table")).toMatch(/^a +4 +0\.333 +0\.556 /m);
  expect(await renderComparison(comparison, "latex")).toMatch(/^ *a &.*33\.3.*55\.6/m);

  const [atOne, atTwo] = comparison.differences;
  expect([atOne.diff, atOne.shared_means]).toEqual([expect.closeTo(2.5 / 4 - expected["pass@1"], 12), undefined]);
  expect([atTwo.n, atTwo.shared_means]).toEqual([3, [expect.closeTo(5 / 9, 12), expect.closeTo(2 / 3, 12)]]);
});

test("a comparison includes pass@k by default, for the largest k that keeps the prompts with several replies", async () => {
  const [four, three, single] = await runsOf({
    four: ["PFFF", "FFFF"],
    three: ["PFFE", "FFPP", "PEEE"],
    single: ["P", "F"],
  });
  const measured = (runs, options) => compareRuns(runs, options).differences.map(({ metric }) => metric);
  expect(measured([four, three])).toEqual(["pass_rate", "pass@3"]);
  expect(measured([four, single])).toEqual(["pass_rate"]);
  expect(measured([four, three], { failOnRegression: true })).toEqual(["pass_rate"]);
});
