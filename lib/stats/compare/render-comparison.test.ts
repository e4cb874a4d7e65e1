import { expect, test } from "bun:test";
import { missingSample, reply, runOf, sample, times } from "../../../testing/runs.ts";
import { compareRuns, renderComparison, summariseRun } from "../../kinds.ts";
import { comparisonNotes } from "./render-comparison.ts";

/** Prompt 0 passes once and has two errors; prompt 1 fails three times. pass@1 is 0.5 by prompt, but 0.25 by reply. */
function unevenReplies(name) {
  const outcomes = ["passed", "provider_error", "provider_error", "invalid", "invalid", "invalid"];
  return runOf(name, outcomes.map((outcome, i) => reply(`${Math.floor(i / 3)}`, outcome, { repeat: i % 3 })));
}

test("pass@k is the mean over prompts in the summary and in every format of a comparison", async () => {
  const runs = ["a", "b"].map(unevenReplies);
  const comparison = compareRuns(runs, { metrics: "pass@1" });
  const shown = (format) => renderComparison(comparison, format, { table: "leaderboard" });
  expect(summariseRun(runs[0]).models[0].pass_at_k[0].value).toBe(0.5);
  expect(JSON.parse(await shown("json"))[0]["pass@1"]).toBe(0.5);
  expect(await shown("table")).toMatch(/\na +2 +0\.500 /);
  expect(await shown("latex")).toContain("a & 2 & 50.0");
});

test("errors are headed Errors, and keep their JSON key", async () => {
  const comparison = compareRuns(["a", "b"].map(unevenReplies));
  const shown = (format) => renderComparison(comparison, format, { table: "leaderboard" });
  expect(await shown("table")).toMatch(/^Run.* Errors\n/);
  expect(await shown("markdown")).toContain("| Errors |");
  expect(await shown("csv")).toMatch(/^run.*,errors\n/);
  expect(JSON.parse(await shown("json"))[0].failed).toBe(2);
});

test.each(["table", "markdown", "latex"])("%s says so when runs don't differ", async (format) => {
  expect(await renderComparison(compareRuns(["a", "b"].map(unevenReplies)), format)).toContain("No clear difference");
});

test("a star marks a significant difference, and never merely the best mean", async () => {
  const run = (name, share) => runOf(name, times(12, (i) => sample(`${i}`, share(i))));
  const runs = [run("base", () => 0.5), run("noisy", (i) => i % 2 ? 0.9 : 0.2), run("worse", () => 0.4)];
  const text = await renderComparison(compareRuns(runs, { metrics: "ssim" }), "table", { table: "leaderboard" });
  expect(text.match(/\S*0\.\d{3}\S*/g)).toEqual(["^0.550", "0.500", "0.400*"]);
  expect(text).toContain("* marks a significant difference from base.");
});

test("every format says how missing predictions count, and names the mode", async () => {
  const runs = [runOf("a", [sample("1", 1), sample("2", 0)]), runOf("b", [sample("1", 1), missingSample("2")])];
  const comparison = compareRuns(runs, { mode: "white" });
  const note = "Missing predictions count as white images. This is --mode white.";
  expect(await renderComparison(comparison, "table")).toContain(note);
  expect(comparisonNotes(comparison)).toContain(note);
  expect(await renderComparison(comparison, "latex")).toContain("white images (1 of 2 for b). Mode: white.");
});
