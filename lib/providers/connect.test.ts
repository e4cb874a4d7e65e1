import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { TESTDATA } from "../../testing/cli.ts";
import { fakeProviders } from "../../testing/fake.ts";
import { connect } from "./connect.ts";
import { resolveEndpoint } from "./endpoint.ts";
import { resolveModel } from "./model.ts";
import { imagePart, textPart } from "./request.ts";

const PNG = readFileSync(join(TESTDATA, "formats/gray.png"));
const REQUEST = { parts: [textPart("Aligned?"), imagePart(PNG)], maxTokens: 300 };

describe.each(["gpt-6-luna", "claude-sonnet-5-5", "gemini-3.8-flash", "openai-compatible/local"])("%s", (name) => {
  async function call(options, { request = REQUEST, timeoutMs = 60_000, apiKey = undefined } = {}) {
    const fake = await fakeProviders(options);
    const model = resolveModel(name);
    const send = await connect(model, resolveEndpoint(model.provider, { real: fake.env, dotenv: {} }, { apiKey }));
    return { fake, outcome: await send(request, { timeoutMs }).catch((error) => error) };
  }

  test("usage counts the cache in the prompt and thinking in the completion", async () => {
    const tokens = { prompt: 1000, cached: 600, completion: 70, thought: 50 };
    const { outcome } = await call({ reply: () => ({ text: "Yes", tokens }) });
    expect(outcome).toEqual({
      text: "Yes",
      refusal: null,
      truncated: false,
      usage: { prompt_tokens: 1000, cached_tokens: 600, completion_tokens: 70, thought_tokens: 50, total_tokens: 1070 },
      responseModel: resolveModel(name).id,
    });
  });

  test("system text is sent separately, with a cache marker if the provider needs it", async () => {
    const request = { ...REQUEST, system: "Rules.", cacheSystem: true, reasoningEffort: "low" };
    const { fake } = await call({}, { request });
    expect(fake.calls).toMatchObject([{ system: "Rules.", texts: ["Aligned?"], cacheMarked: /gpt|claude/.test(name) }]);
  });

  test("a refusal and a budget spent on thinking are replies", async () => {
    expect((await call({ reply: () => ({ refusal: "SAFETY" }) })).outcome).toMatchObject({
      text: "",
      refusal: "SAFETY",
    });
    expect((await call({ reply: () => ({ truncated: true }) })).outcome).toMatchObject({ text: "", truncated: true });
  });

  test.each([
    ["rate_limit", "rate_limited"],
    ["overloaded", "server_error"],
    ["quota", "quota"],
    ["auth", "auth"],
    ["invalid", "rejected"],
    ["drop", "connection_lost"],
    ["garbage", "bad_response"],
  ])("the fault %s is %s, after one request", async (fault, code) => {
    const { fake, outcome } = await call({ reply: () => ({ fault }) });
    expect(outcome).toMatchObject({ name: "ProviderError", code, message: expect.not.stringContaining("fetch()") });
    expect(fake.exchanges).toHaveLength(1);
  });

  test.each([
    {},
    { error: { message: "Down.", code: 502 } },
    { status: "failed", output: [], choices: [{ finish_reason: "stop" }] },
  ])("a 200 that holds %j is a fault, not an empty reply", async (body) => {
    expect((await call({ intercept: () => ({ body }) })).outcome.name).toBe("ProviderError");
  });

  test("a 400 whose message says that the key is invalid is an auth error", async () => {
    const body = { error: { code: 400, status: "INVALID_ARGUMENT", message: "API key not valid." } };
    expect((await call({ intercept: () => ({ status: 400, body }) })).outcome.code).toBe("auth");
  });

  test("a rate limit carries the provider's delay", async () => {
    const { outcome } = await call({ reply: () => ({ fault: "rate_limit", retryAfter: 33 }) });
    expect(outcome.retryAfterMs).toBe(33_000);
  });

  test("a server that never answers is a timeout", async () => {
    expect((await call({ reply: () => ({ fault: "hang" }) }, { timeoutMs: 50 })).outcome.code).toBe("timeout");
  });

  test("a key that the server repeats is kept out of the error", async () => {
    const intercept = () => ({ status: 401, body: { error: { message: "Bad key sk-top-secret." } } });
    const { outcome } = await call({ intercept }, { apiKey: "sk-top-secret" });
    expect(outcome.message).toBe("HTTP 401: Bad key [key].");
    expect(Bun.inspect(outcome)).not.toContain("Bad key sk-top-secret");
  });

  test("a key longer than the truncated message is also kept out of the error", async () => {
    const apiKey = "secret".repeat(200);
    const intercept = () => ({ status: 401, body: { error: { message: `Bad key ${apiKey}.` } } });
    expect((await call({ intercept }, { apiKey })).outcome.message).toBe("HTTP 401: Bad key [key].");
  });

  test("an error that mentions a schema gets no hint if no schema was sent", async () => {
    const intercept = () => ({
      status: 500,
      body: { error: { message: "Invalid state at: Follow this JSON schema" } },
    });
    expect((await call({ intercept })).outcome).toMatchObject({
      code: "server_error",
      message: expect.not.stringContaining("--structured"),
    });
  });

  test("a redirect does not take the key to another server", async () => {
    const other = await fakeProviders();
    const { outcome } = await call({ intercept: () => ({ status: 307, headers: { location: other.url } }) });
    expect(outcome).toMatchObject({ code: "rejected", message: expect.stringContaining("redirects") });
    expect(other.exchanges).toEqual([]);
  });
});
