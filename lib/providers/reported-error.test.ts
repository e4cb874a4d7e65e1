import { describe, expect, test } from "bun:test";
import { fakeProviders, MODEL_FLAGS } from "../../testing/fake.ts";
import { ModelChooser } from "../a2ui/models/model-chooser.ts";
import { BUILTIN_MODELS, DEFAULT_GRADERS } from "../a2ui/models/model-table.ts";
import { SILENT } from "../base/reporter.ts";
import { connect } from "./connect.ts";
import { resolveEndpoint } from "./endpoint.ts";
import { resolveModel } from "./model.ts";
import { findPricing } from "./prices.ts";
import { PROVIDERS } from "./providers.ts";
import { textPart } from "./request.ts";
import { reportedError } from "./reported-error.ts";

async function errorFrom(api, status, body) {
  const fake = await fakeProviders({ reply: () => ({ error: { status, body } }) });
  const model = resolveModel(MODEL_FLAGS[api][1], MODEL_FLAGS[api][3]);
  const send = await connect(model, resolveEndpoint(model.provider, { real: fake.env, dotenv: {} }, {}));
  return await send({ parts: [textPart("Hi")], maxTokens: 300 }, { timeoutMs: 60_000 }).catch((error) => error);
}

const saying = (message, more) => ({ error: { message, ...more } });
const EXHAUSTED = { code: 429, status: "RESOURCE_EXHAUSTED" };

describe.each(Object.keys(MODEL_FLAGS))("through the SDK of %s", (api) => {
  test.each([
    [
      "rate_limited",
      429,
      saying("Limit 30000, Used 29000, Requested 2000. Try again in 2s.", { code: "rate_limit_exceeded" }),
    ],
    ["rate_limited", 429, saying("You exceeded your current quota, check your plan and billing details.", EXHAUSTED)],
    [
      "rejected",
      429,
      saying("Request too large for m on tokens per min: Limit 30000, Requested 45000.", {
        code: "rate_limit_exceeded",
      }),
    ],
    ["rejected", 413, saying("TPM: Limit 6,000, Requested 9,000")],
    ["rejected", 500, saying("image input is not supported - hint: you may need the mmproj")],
    ["quota", 429, saying("Over.", { type: "budget_exceeded", code: "429" })],
    ["quota", 400, saying("Budget has been exceeded! Current cost: 1.2, Max budget: 1")],
    ["quota", 429, saying("Your prepayment credits are depleted.", EXHAUSTED)],
    ["quota", 429, saying("Your project has exceeded its monthly spending cap.", EXHAUSTED)],
    ["quota", 429, saying("litellm.RateLimitError: OpenAIException - You exceeded your current quota")],
    ["quota", 403, saying("Insufficient balance")],
    ["quota", 429, [saying("Spent.", { ...EXHAUSTED, details: [{ violations: [{ quotaId: "RequestsPerDay" }] }] })]],
  ])("%s is told from a %d (%#)", async (code, status, body) => {
    expect(await errorFrom(api, status, body)).toMatchObject({ code, status });
  });

  test.each([
    [[saying("The cause.")]],
    [{ object: "error", message: "The cause." }],
    [{ detail: "The cause." }],
    [{ detail: [{ msg: "The cause." }] }],
    [{ error: "The cause." }],
    [{ error: "Bad Request", message: "The cause." }],
    ["The cause."],
  ])("the message of %j is shown", async (body) => {
    expect((await errorFrom(api, 400, body)).message).toContain("The cause.");
  });
});

test.each([["responses", "gpt-6.1-sol"], ["messages", "claude-haiku-5-5"], ["gemini", "gemini-3.5-flash-lite"]])(
  "a model that is gone from %s names %s, which has a price",
  async (api, successor) => {
    expect((await errorFrom(api, 404, saying("No such model."))).message).toEndWith(`use ${successor}`);
  },
);

test("every model that we list or suggest has a price, and no default test model is being retired", () => {
  const suggested = Object.values(PROVIDERS).flatMap(({ successors = [] }) => successors.map(([, name]) => name));
  const names = [...suggested, ...DEFAULT_GRADERS, ...BUILTIN_MODELS.map(({ name }) => name)];
  expect(names.filter((name) => !findPricing(resolveModel(name)))).toEqual([]);
  const chooser = new ModelChooser([], {}, { real: { GEMINI_API_KEY: "key" }, dotenv: {} });
  expect(chooser.subjects([], { needsKey: true, reporter: SILENT }).map(({ model }) => model.name)).toEqual([
    "gemini-3.8-flash",
    "gemini-3.5-flash-lite",
  ]);
});

test("LiteLLM's 400 for a model that it lacks is not_found", () => {
  const message =
    "/chat/completions: Invalid model name passed in model=nope. Call `/v1/models` to view available models";
  expect(reportedError({ error: { message, code: "400" } }, 400).code).toBe("not_found");
});
