import { expect, test } from "bun:test";
import { scratch } from "../../testing/cli.ts";
import { paid } from "../../testing/rounds.ts";
import { record, sample, storeIn, verdict } from "../../testing/runs.ts";
import { compareRuns, loadRuns, reportHtml, summariseRun } from "../kinds.ts";
import { fullRecords } from "../stats/kind.ts";
import { checkGates } from "../stats/gates/check.ts";
import { parseGate } from "../stats/gates/parse.ts";
import { GENERATE } from "./kind.ts";

function call(id, round, usd, fields = {}) {
  const { usage, ...bill } = paid(usd);
  const hashes = { prompt_sha256: "p", inputs_sha256: "i", image_sha256: [], response_model: null };
  const reply = { reply: `<p>${id}, round ${round}</p>`, usage: { ...usage, total_tokens: 0 }, error: null };
  return { kind: "generate", id, model: "m", repeat: 0, round, ...bill, ...hashes, ...reply, ...fields };
}

const FAILED = { reply: undefined, usage: null, cost_usd: null, error: { code: "server", message: "busy" } };
const CALLS = [
  call("a", 0, 0.01, { truncated: true }),
  call("a", 1, 0.02, { feedback: { error: "Unexpected <end>" } }),
  call("b", 0, 0.04),
  call("b", 1, 0.08),
];
const settings = { model: "m", repeat: 1, revise: 1 };

function storedRuns() {
  const cwd = record(scratch(), "whole", CALLS, { settings });
  record(cwd, "failed", CALLS.with(3, call("b", 1, null, FAILED)), { settings });
  return storeIn(record(cwd, "killed", CALLS, { settings, upTo: 3 }));
}

test("a run is summarised by candidate, exported by round, and loaded without its replies", async () => {
  const [run] = await loadRuns(["whole"], { store: storedRuns() });
  expect(summariseRun(run)).toMatchObject({
    ...{ candidates: 2, rounds: 2, replies: 4, errors: 0, truncated: 1, truncated_rate: 0.25 },
    ...{ cost_usd: 0.15, mean_cost_usd: 0.075, prompt_tokens: 150000, mean_completion_tokens: 7500 },
  });
  expect([...fullRecords([run])].map(({ reply }) => reply)).toEqual(CALLS.map(({ reply }) => reply));
  expect(JSON.stringify(run.items)).not.toContain("<p>");
  expect(checkGates([parseGate("max(cost_usd) > 0.1", [GENERATE])], GENERATE, run.items)[0].offenders)
    .toEqual(["b (0.12)"]);
  const html = await reportHtml([run]);
  expect(html).toContain("&#60;p&#62;a, round 1&#60;/p&#62;");
  expect(html).toContain("Unexpected &#60;end&#62;");
});

test.each(["failed", "killed"])(
  "a %s run is unfinished, and only its total counts the half-done candidate",
  async (name) => {
    const store = storedRuns();
    await expect(loadRuns([name], { store })).rejects.toThrow("is incomplete: no result for b");
    const runs = await loadRuns(["whole", name], { store, partial: true });
    expect(summariseRun(runs[1])).toMatchObject({ cost_usd: 0.07, mean_cost_usd: 0.03, replies: 3 });
    const { counts, differences } = compareRuns(runs, { metrics: "cost_usd" });
    expect(counts.map(({ n }) => n)).toEqual([2, 1]);
    expect(differences).toMatchObject([{ metric: "mean_cost_usd", n: 1, diff: 0 }]);
  },
);

test.each([["bench", sample("a", 1)], ["judge", verdict("a", "yes", "yes")]])(
  "a name that a %s run shares means that run, unless the kind is given",
  async (kind, result) => {
    const store = storeIn(record(record(scratch(), "r", [result]), "r", CALLS, { settings }));
    expect((await loadRuns(["r"], { store }))[0].kind).toBe(kind);
    expect((await loadRuns(["r"], { store, kind: "generate" }))[0].kind).toBe("generate");
  },
);
