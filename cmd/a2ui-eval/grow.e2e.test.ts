// A run that gains or loses models, prompts, runs and retries, and one that its provider leaves unfinished.
import { join } from "node:path";
import { expect, test } from "bun:test";
import { evalRig, GOOD_REPLY, isGrading, MODEL, requestOf } from "../../testing/a2ui-run.ts";
import { uieval } from "../../testing/cli.ts";
import { writeLines } from "../../testing/judge.ts";

const RUN = ["--model", MODEL, "--eval-model", "gpt-4o-mini", "--run", "r", "--resume", "--json"];
/** The prompt "bad" is answered well only at its second retry. */
const generate = (_, { history, texts }) =>
  (history[0]?.text ?? texts[0]) === "bad" && history.length < 4 ? "No." : GOOD_REPLY;
const usePrompts = ({ cwd }, ...lines) => writeLines(join(cwd, "prompts.jsonl"), lines);
const stats = ({ cwd }, ...args) => uieval(["stats", ...args], { cwd });
const figures = ({ stdout }) => JSON.parse(stdout).map(({ latency_ms: _, ...rest }) => rest);

/** Runs a command, and gives the calls that it made beside its output. */
async function counting(rig, ...flags) {
  const before = rig.fake.calls.length;
  const output = await rig.run(...RUN, ...flags);
  const calls = rig.fake.calls.slice(before);
  return { ...output, replies: calls.filter((call) => !isGrading(call)), grades: calls.filter(isGrading) };
}

test("a run that is extended step by step has the same calls and figures as one run all at once", async () => {
  const [whole, grown] = [await evalRig(["good", "bad"], { generate }), await evalRig(["good", "bad"], { generate })];
  const final = ["--runs-per-prompt", 2, "--repair-retries", 2, "--model", "gpt-4o"];
  const expected = await whole.run(...RUN, ...final);

  await grown.run(...RUN, "--prompt", "bad");
  const quote = await grown.run(...RUN, "--prompt", "bad", "--repair-retries", 1, "--dry-run");
  expect(JSON.parse(quote.stdout).requests).toBe(2);
  expect((await counting(grown, "--prompt", "bad", "--repair-retries", 1)).replies).toMatchObject([
    { history: [{ text: "bad" }, { text: "No." }] },
  ]);
  expect(await grown.run(...RUN.filter((flag) => flag !== "--resume"), ...final))
    .toMatchObject({ code: 2, stderr: expect.stringContaining("Pass --resume") });
  const last = await grown.run(...RUN, ...final);
  expect([last.code, figures(last)]).toEqual([0, figures(expected)]);
  const sent = ({ fake }) => fake.calls.map(({ body, model }) => JSON.stringify([model, body])).sort();
  expect(sent(grown)).toEqual(sent(whole));

  const lowered = await counting(grown, "--prompt", "good");
  expect([lowered.code, lowered.replies]).toEqual([2, []]);
  expect(lowered.stderr).toMatch(/--model lacks gpt-4o.* lacks bad.*--runs-per-prompt was 2.*--repair-retries was 2/);
  expect((await stats(grown, "r", "--json")).stdout).toBe((await stats(whole, "r", "--json")).stdout);
});

test("only an edited prompt is requested again, and undoing the edit restores its earlier reply", async () => {
  const rig = await evalRig(["a", "b"], { generate: (request) => request === "a2" ? "No." : GOOD_REPLY });
  const first = await rig.run(...RUN);
  const [a, b] = ["a", "b"].map((name) => ({ name, prompt: name, expect: { components: ["Text"] } }));

  usePrompts(rig, { ...a, prompt: "a2" }, { ...b, expect: { components: ["Button"] } });
  const shard = await counting(rig, "--shard", "0/2");
  expect([shard.replies.map(requestOf), shard.grades]).toEqual([["a2"], []]);
  expect((await stats(rig, "r")).stderr).toContain(`no result for b (${MODEL})`);
  const edited = await counting(rig);
  expect([edited.replies, edited.grades, figures(edited)]).toMatchObject([[], [], [{ invalid: 1, checks_failed: 1 }]]);

  usePrompts(rig, a, b);
  const back = await counting(rig);
  expect([back.replies, back.grades, figures(back)]).toEqual([[], [], figures(first)]);

  usePrompts(rig, a, { ...b, target: "A greeting." });
  const retargeted = await counting(rig);
  expect([retargeted.replies, retargeted.grades.map(requestOf)]).toEqual([[], ["b"]]);
});

test("a provider error on a retry leaves the run unfinished, and does not count against the model", async () => {
  const rig = await evalRig(["good", "bad"], {
    generate: (_, call) => call.history.length > 0 ? { fault: "invalid" } : generate(_, call),
  });
  await rig.run(...RUN, "--run", "whole");
  const own = await rig.run(...RUN, "--repair-retries", 2, "--fail-if", "error_rate > 0");
  expect([own.code, figures(own)])
    .toMatchObject([3, [{ passed: 1, invalid: 0, provider_errors: 1, pass_rate: 1, first_try_pass_rate: 0.5 }]]);
  expect(await stats(rig, "r", "--fail-if", "error_rate > 0"))
    .toMatchObject({ code: 3, stdout: expect.stringMatching(/unfinished[^]*1 reply with retries left/) });
  expect((await stats(rig, "r", "--format", "latex")).stdout).toContain("The run is unfinished");
  expect((await stats(rig, "compare", "whole", "r")).stderr).toContain("r: The run is unfinished");
  expect((await stats(rig, "report", "r", "--out", "-")).stdout).toContain("The run is unfinished");
  expect((await stats(rig)).stdout).toMatch(/^whole .* complete[^]*^r .* unfinished/m);
});

test("calls to an unreachable model stop without affecting the others, and it can be dropped from the run", async () => {
  const gone = { error: { status: 404, body: { error: { message: "No such model.", code: "model_not_found" } } } };
  const names = Array.from({ length: 40 }, (_, i) => `p${i}`);
  const rig = await evalRig(names, { generate: (_, { model }) => model === "gpt-4o" ? gone : GOOD_REPLY });
  const flags = ["--model", MODEL, "--no-grade", "--run", "r", "--resume", "--json", "--concurrency", 1];
  const { code, stdout, stderr } = await rig.run(...flags, "--model", "gpt-4o");
  expect([code, JSON.parse(stdout)]).toMatchObject([1, [{ passed: 40 }, { provider_errors: 40, pass_rate: null }]]);
  expect(stderr).toContain("not sent, after 16 failures in a row");
  expect(rig.generations()).toHaveLength(40 + 16);

  expect([(await rig.run(...flags)).code, rig.generations().length]).toEqual([0, 40 + 16]);
  expect(JSON.parse((await stats(rig, "r", "--json")).stdout))
    .toMatchObject({ unfinished: false, models: [{ model: MODEL, passed: 40 }] });
});
