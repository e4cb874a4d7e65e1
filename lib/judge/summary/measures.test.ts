import { expect, test } from "bun:test";
import { scratch } from "../../../testing/cli.ts";
import { judgeScore, record, storeIn, times } from "../../../testing/runs.ts";
import { compareRuns, loadRuns, renderComparison, summariseRun, summaryMarkdown } from "../../kinds.ts";
import { gateValue } from "./gates.ts";

const FAILED = { error: { code: "server_error", message: "HTTP 500" } };

async function load(calls, options) {
  const dir = record(record(scratch(), "a", times(4, (i) => judgeScore(`${i}`, 50))), "b", calls, options);
  return await loadRuns(["a", "b"], { store: storeIn(dir) });
}

async function nullRates(runs) {
  const summary = summariseRun(runs[1]);
  const rows = JSON.parse(await renderComparison(compareRuns(runs), "json", { table: "leaderboard" }));
  return [
    (summary.panel ?? summary.models[0]).null_rate.value,
    rows.find(({ run }) => run === "b").null_rate,
    gateValue("null_rate", runs[1].items, {}).value,
  ];
}

test("null_rate counts neither missing predictions nor errors, in a summary, a comparison and a gate", async () => {
  const runs = await load(
    [50, null, "missing", FAILED].map((value, i) =>
      value === FAILED ? judgeScore(`${i}`, null, FAILED) : judgeScore(`${i}`, value)
    ),
  );
  expect(await nullRates(runs)).toEqual([0.5, 0.5, 0.5]);
  expect(compareRuns(runs).caveats).toContainEqual(expect.stringContaining("b: 1 of 2 replies (50.0%) gave no value"));
});

test("the error and success rates are shares of the calls that were made, and leave out missing predictions", async () => {
  const missing = times(2, (i) => judgeScore(`${i}`, "missing"));
  const [, run] = await load([...missing, judgeScore("2", 50), judgeScore("3", null, FAILED)]);
  expect(summariseRun(run).models[0]).toMatchObject({ error_rate: { value: 0.5, n: 2 }, missing: 2, errors: 1 });
  expect(["error_rate", "success_rate"].map((field) => gateValue(field, run.items, {}).value)).toEqual([0.5, 0.5]);
});

test("a comparison names a panel's errors, and they do not change its null_rate", async () => {
  const first = [judgeScore("0", null, FAILED), judgeScore("1", null)];
  const runs = await load([...first, ...times(2, (i) => judgeScore(`${i}`, 50, { model: "n" }))]);
  expect(await nullRates(runs)).toEqual([1 / 3, 1 / 3, 1 / 3]);
  expect(compareRuns(runs).caveats).toContain("b: 1 call ended in an error, so only the other calls count for 0");
});

test("a pairwise table names A and B, and counts tied votes and values from one order", async () => {
  const fields = { answer_format: { answer: "choice:A,B" }, images: ["gt.png", "a.png", "b.png"] };
  const calls = [["A", "A"], ["A", "B"], [null, "B"]].flatMap((values, i) =>
    values.map((value, repeat) => judgeScore(`${i}`, value, { ...fields, repeat, swapped: repeat === 1 }))
  );
  const [, run] = await load(calls, { follows: "old new" });
  expect(summaryMarkdown(run)).toMatch(/A is old, and B is new[^]*1 id has no value[^]*one order.* for 1 id: 2/);
  const [, single] = await load([judgeScore("0", 50, { images: ["gt.png", "a.png"] })], { follows: "my run" });
  expect(summaryMarkdown(single)).not.toContain("A is");
});
