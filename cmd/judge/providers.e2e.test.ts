// What providers and proxies really send.
import { join } from "node:path";
import { describe, expect, test } from "bun:test";
import { resolveModel } from "../../lib/providers/model.ts";
import { batchApi } from "../../lib/providers/openai/batch.ts";
import { evalRig, GOOD_REPLY, MODEL, PASS } from "../../testing/a2ui-run.ts";
import { parseLines } from "../../testing/cli.ts";
import { MODEL_FLAGS } from "../../testing/fake.ts";
import { billed, byCall, PNG } from "../../testing/judge.ts";
import { put } from "../../testing/parity-folder.ts";
import { jsonOf, judgeRig, RUN } from "../../testing/run-rules/rig.ts";
import { times } from "../../testing/runs.ts";

const CHAT = MODEL_FLAGS.chat;
const refusing = (param, code, message) => ({ error: { status: 400, body: { error: { message, param, code } } } });
const NO_MAX_TOKENS = refusing("max_tokens", "unsupported_parameter", "Use 'max_completion_tokens' instead.");
const NO_TEMPERATURE = refusing("temperature", "unsupported_value", "Only the default (1) is taken.");
const pickyServer = ({ body }) =>
  "max_tokens" in body ? NO_MAX_TOKENS : "temperature" in body ? NO_TEMPERATURE : undefined;

test("thinking that shows only in the total is billed, and the cap holds across resumes", async () => {
  const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 2015 };
  const { judge, fake } = await judgeRig(20, { reply: () => ({ text: "Yes", usage }), latencyMs: 20 }, CHAT);
  const flags = [...RUN, "--resume", "--price-in", 0, "--price-out", 100, "--max-cost", 0.7];
  for (const _ of [1, 2]) {
    const { code, stdout } = await judge(...flags);
    expect([code, parseLines(stdout).map(({ cost_usd }) => cost_usd)]).toEqual([1, [0.2005, 0.2005, 0.2005]]);
  }
  expect(fake.ledger).toHaveLength(3);
});

test("a draft in a model's thinking is not read as a verdict or as A2UI messages", async () => {
  const { judge } = await judgeRig(1, { reply: () => '[THINK]{"answer": "yes"}[/THINK]{"answer": "no"}' }, CHAT);
  expect((await jsonOf(judge())).answer).toBe("no");
  const { run } = await evalRig(["p"], {
    generate: () => `<thinking>\n{"draft": 1}\n</thinking>\n${GOOD_REPLY}`,
    grade: () => `◁think▷{"pass": false}◁/think▷${PASS}`,
  });
  expect(await jsonOf(run("--model", MODEL, "--json"))).toMatchObject([{ passed: 1 }]);
});

test.each([
  ["chat", "max_tokens"],
  ["chat", "model_length"],
  ["chat", "MAX_TOKENS"],
  ["messages", "model_context_window_exceeded"],
])("%s's %s is a reply that was cut off", async (api, finish) => {
  const { judge } = await judgeRig(1, { reply: () => ({ text: "Ye", finish }) }, MODEL_FLAGS[api]);
  expect(await jsonOf(judge())).toMatchObject({ truncated: true, error: null });
});

test.each([
  ["gemini", "MALFORMED_RESPONSE", 2],
  ["gemini", "OTHER", 2],
  ["gemini", "PUP_LIMITED_DISABLED", 1],
  ["responses", "reasoning_deadline_exceeded", 2],
  ["chat", "insufficient_system_resource", 2],
  ["messages", "pause_turn", 2],
])("%s's %s is an error, live after %d tries and in a batch", async (api, finish, tries) => {
  const { judge, batch, fake } = await judgeRig(1, { reply: () => ({ text: "Yes", finish }) }, MODEL_FLAGS[api]);
  const failed = { answer: "unknown", error: { message: expect.stringContaining(finish) } };
  expect([await jsonOf(judge("--max-retries", 1)), fake.calls.length]).toMatchObject([failed, tries]);
  expect(await jsonOf(batch())).toMatchObject(failed);
});

test("under a limit whose delay is given as 0, every verdict arrives, and no retry is used", async () => {
  let [windowEnd, left] = [0, 0];
  const reply = ({ at }) => {
    if (at >= windowEnd) [windowEnd, left] = [at + 500, 10];
    return left-- > 0 ? undefined : { fault: "rate_limit", retryAfter: 0 };
  };
  const { judge, fake } = await judgeRig(50, { reply }, MODEL_FLAGS.gemini);
  expect([(await judge("--max-retries", 0)).code, fake.ledger.length]).toEqual([0, 50]);
  expect(fake.calls.length).toBeLessThan(120);
});

test("a request that is larger than the whole limit fails at once, with a hint", async () => {
  const error = { status: 429, body: { error: { message: "Request too large: Limit 30000, Requested 45000." } } };
  const { judge, fake } = await judgeRig(1, { reply: () => ({ error }) });
  expect([(await jsonOf(judge())).error.message, fake.calls.length]).toEqual([
    expect.stringContaining("--max-tokens"),
    1,
  ]);
});

test("a parameter that a server refuses is changed once, remembered and recorded", async () => {
  const { judge, fake } = await judgeRig(3, { reply: pickyServer }, CHAT);
  const { code, stdout, stderr } = await judge("--concurrency", 1, "--max-retries", 0);
  const adjusted_parameters = { max_tokens: "max_completion_tokens", temperature: null };
  expect([code, parseLines(stdout), fake.calls.length]).toMatchObject([
    0,
    times(3, () => ({ adjusted_parameters })),
    5,
  ]);
  expect([fake.calls.at(-1).body.max_completion_tokens, stderr.match(/does not take/g).length]).toEqual([300, 2]);
});

test("a temperature that the user set is never dropped, and none sends none", async () => {
  const { judge, fake } = await judgeRig(1, { reply: pickyServer }, CHAT);
  expect((await jsonOf(judge("--temperature", 0))).error.message).toEndWith("Pass --temperature none");
  fake.calls.length = 0;
  expect((await judge("--temperature", "none")).code).toBe(0);
  expect(fake.calls.filter(({ body }) => "temperature" in body)).toEqual([]);
});

test.each([
  ["gpt-6-luna", { prompt_cache_options: { mode: "explicit" } }],
  ["gemini-2.5-pro", { generationConfig: { maxOutputTokens: 8000, thinkingConfig: { thinkingBudget: 4000 } } }],
])("%s is sent %j", async (model, body) => {
  const { judge, fake } = await judgeRig(1, {}, ["--model", model]);
  expect([(await judge()).code, fake.calls[0].body]).toMatchObject([0, body]);
});

describe.each([1, 3])("in a batch of %d", (count) => {
  test.each(["gemini", "responses", "messages"])(
    "a line of %s without its key costs only that request",
    async (api) => {
      const { batch, fake } = await judgeRig(count, { fate: () => ({ polls: 1000 }) }, MODEL_FLAGS[api]);
      await batch("--no-wait");
      Object.assign(fake.jobs[0], { polls: -1 }).items[0].key = undefined;
      const { code, stdout } = await batch("--no-submit");
      expect([code, parseLines(stdout).flatMap(({ error }) => error?.code ?? [])]).toEqual([1, ["batch_omitted"]]);
    },
  );
});

test("Together's batches are refused before anything is sent", () => {
  const endpoint = { baseUrl: "https://api.together.xyz/v1", key: null };
  expect(() => batchApi(resolveModel("m", "openai-compatible"), endpoint)).toThrow("uieval judge --requests");
});

test("a damaged image is not paid for, and Python's NaN is null", async () => {
  const { cwd, judge, fake } = await judgeRig(2);
  put(join(cwd, "0.png"), PNG.subarray(0, -60));
  const line = (i) => `{"id": ${i}, "image_path": "${i}.png", "prompt": "NaN?", "score": NaN, "range": [-Infinity]}\n`;
  put(join(cwd, "requests.jsonl"), line(0) + line(1));
  expect(byCall(parseLines((await judge()).stdout))).toMatchObject([{ error: { code: "image_unreadable" } }, {
    error: null,
    meta: { score: null, range: [null] },
  }]);
  expect(billed(fake)).toEqual(["NaN?"]);
});
