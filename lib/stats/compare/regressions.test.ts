import { expect, test } from "bun:test";
import { scratch } from "../../../testing/cli.ts";
import { record, reply, runOf, sample, storeIn, times, verdict } from "../../../testing/runs.ts";
import { compareRuns, loadRuns, renderComparison } from "../../kinds.ts";
import { regressionCaveats, regressions } from "./regressions.ts";

const compared = (runs, options = {}) => compareRuns(runs, { failOnRegression: true, resamples: 1000, ...options });
const found = (runs, options = {}) =>
  regressions(compared(runs, options)).map((line) => line.replace(/^regression: | \(.*/g, ""));

/** A run in which all the replies of a model end alike. */
function a2ui(name, outcomes) {
  const replies = Object.entries(outcomes).map(([model, outcome]) =>
    times(12, (i) => reply(`${i}`, outcome, { model }))
  );
  return runOf(name, replies.flat());
}

function typed(old, later, format) {
  return loadRuns(["old", "new"], { store: storeIn(record(record(scratch(), "old", old), "new", later)), ...format });
}

test("each model is compared with the same model in the first run", async () => {
  const old = a2ui("old", { a: "invalid", b: "passed" });
  const fallen = [old, a2ui("new", { a: "invalid", b: "invalid" })];
  for (const options of [{}, { baseline: true }, { failOnRegression: false }]) {
    expect(found(fallen, options)).toEqual(["new/b is worse than old/b on pass_rate"]);
  }
  expect(compared(fallen).differences.map(({ a, b }) => [a, b])).toEqual([["old/a", "new/a"], ["old/b", "new/b"]]);
  expect(await renderComparison(compared(fallen), "latex")).toContain("Differs from its baseline in old");
  for (const name of ["old", "new"]) {
    expect(found(["old", name].map((name) => a2ui(name, { a: "passed", b: "invalid" })))).toEqual([]);
  }
});

test("a model that is dropped is a regression, and one that is added is named", () => {
  const [both, one] = [a2ui("both", { a: "passed", b: "invalid" }), a2ui("one", { a: "passed" })];
  expect(found([both, one])).toEqual(["one has no results of b to compare with both's"]);
  expect(found([one, both])).toEqual([]);
  expect(regressionCaveats(compared([one, both]))).toEqual([expect.stringContaining("one lacks: both/b")]);
});

test("without a shared model, the baseline is the only model, and several are refused", () => {
  const [old, others] = [a2ui("old", { a: "passed" }), a2ui("new", { b: "passed", c: "invalid" })];
  expect(found([old, a2ui("new", { b: "invalid" })])).toEqual(["new is worse than old on pass_rate"]);
  expect(found([old, others])).toEqual(["new/c is worse than old on pass_rate"]);
  expect(found([others])).toEqual(["c is worse than b on pass_rate"]);
  expect(() => found([others, old])).toThrow("shares none with old");
});

test("a panel's vote does not hide a judge that got worse, and is compared when the judges were replaced", async () => {
  const judges = (answers) =>
    Object.entries(answers).flatMap(([model, raw]) => times(12, (i) => verdict(`${i}`, raw, "yes", { model, raw })));
  const against = async (answers) =>
    found(await typed(judges({ a: "yes", b: "yes", c: "yes" }), judges(answers), { answer: "choice:yes,no" }));
  expect(await against({ a: "yes", b: "yes", c: "no" })).toEqual(["new/c is worse than old/c on accuracy"]);
  expect(await against({ d: "no", e: "no" })).toEqual(["new/panel is worse than old/panel on accuracy"]);
});

test("a rubric's choice with no better direction gets a warning or is refused", async () => {
  const calls = (fit, ok) => times(12, (i) => verdict(`${i}`, "", undefined, { raw: JSON.stringify({ fit, ok }) }));
  const against = (later) => typed(calls(4, "yes"), later, { rubric: { fit: "number:1..5", ok: "choice:yes,no" } });
  const [flipped, same] = [await against(calls(4, "no")), await against(calls(4, "yes"))];
  expect(() => found(flipped)).toThrow(/answer.ok.yes.* changed significantly.*--positive-label/);
  expect(found(flipped, { positiveLabel: "yes" })).toEqual(["new is worse than old on answer.ok.yes"]);
  expect(found(flipped, { positiveLabel: "no", metrics: "answer.ok.no,answer.ok.yes" })).toEqual([]);
  expect(found(flipped, { metrics: "fit" })).toEqual([]);
  expect(found(await against(calls(1, "no")))).toEqual(["new is worse than old on value.fit"]);
  expect([found(same), regressionCaveats(compared(same))]).toEqual([[], [expect.stringContaining("answer.ok.yes")]]);
});

test.each([
  ["a judge", (id, fails) => verdict(id, "yes", "yes", fails ? { error: { code: "timeout" } } : {})],
  ["A2UI", (id, fails) => reply(id, fails ? "grader_error" : "passed")],
  ["bench", (id, fails) => sample(id, 1, fails ? { status: "error", scores: null } : {})],
])("a rate of errors that rose significantly is a regression: %s", (_, make) => {
  const run = (name, errors) => runOf(name, times(12, (i) => make(`${i}`, i < errors)));
  for (const options of [{}, { metrics: "error_rate" }]) {
    expect(found([run("old", 0), run("new", 11)], options)).toEqual(["new is worse than old on error_rate"]);
  }
  expect(found([run("old", 0), run("new", 2)])).toEqual([]);
  expect(found([run("old", 11), run("new", 1)])).toEqual([]);
});

test("errors that rose in one group are a regression, even if they fell in another", () => {
  const run = (name, failing) =>
    runOf(
      name,
      times(24, (i) => reply(`${i}`, i > 1 && i % 2 === failing ? "grader_error" : "passed", { group: `${i % 2}` })),
    );
  expect(found([run("old", 0), run("new", 1)])).toEqual(["new is worse than old on error_rate in the group 1"]);
});
