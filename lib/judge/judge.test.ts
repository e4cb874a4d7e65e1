import { expect, test } from "bun:test";
import { join } from "node:path";
import { fakeProviders } from "../../testing/fake.ts";
import { billed, echo, requestFolder } from "../../testing/judge.ts";
import { AuthenticationError, batchUsageSummary, judge, judgeBatch, ValidationError } from "../mod.ts";

async function setUp(fakeOptions) {
  const fake = await fakeProviders({ reply: echo, ...fakeOptions });
  const { cwd, lines, prompts } = requestFolder(3);
  const requests = lines.map((line) => ({ ...line, image_path: join(cwd, line.image_path) }));
  return { fake, requests, prompts, options: { model: "gpt-4o", env: fake.env, outputDir: cwd, pollInterval: 0.01 } };
}

test("judge calls the model every time", async () => {
  const { fake, requests: [{ image_path }], options } = await setUp();
  for (const _ of [1, 2]) {
    expect(await judge(image_path, "Fine?", options)).toMatchObject({ answer: "Fine?", error: null });
  }
  expect(fake.ledger).toHaveLength(2);
});

test("judgeBatch keys results by id, marks those still pending, and goes on when called again", async () => {
  const { fake, requests, prompts, options } = await setUp({ fate: () => ({ polls: 3 }) });
  const early = await judgeBatch(requests, { ...options, pollTimeout: 0 });
  expect(early.r1).toMatchObject({ answer: "unknown", error: { code: "batch_pending" } });
  const results = await judgeBatch(requests, options);
  expect(Object.entries(results).map(([id, { answer }]) => [id, answer])).toEqual(
    requests.map(({ id, prompt }) => [id, prompt]),
  );
  expect(billed(fake)).toEqual(prompts);
  expect(batchUsageSummary(results)).toMatchObject({
    requests: 3,
    errors: 0,
    prompt_tokens: 3 * fake.ledger[0].prompt,
  });
  expect(batchUsageSummary(results).estimated_cost_usd).toBeGreaterThan(0);
});

test("the cost of an unknown model is null", async () => {
  const { requests, options } = await setUp();
  const results = await judgeBatch(requests, { ...options, model: "anthropic/unheard-of" });
  expect(batchUsageSummary(results)).toMatchObject({ errors: 0, estimated_cost_usd: null });
});

test("bad arguments and a missing key throw before anything is sent", async () => {
  const { fake, requests, options } = await setUp();
  const [{ image_path }] = requests;
  await expect(judgeBatch([...requests, requests[0]], options)).rejects.toThrow(ValidationError);
  await expect(judgeBatch([{ id: "a" }], options)).rejects.toThrow("requests[0]");
  await expect(judgeBatch(requests, { ...options, model: "gemini-4-neon", reasoningEffort: "low" })).rejects.toThrow(
    ValidationError,
  );
  await expect(judge(image_path, "Fine?", { ...options, maxTokens: -1 })).rejects.toThrow("maxTokens");
  const keyless = { ...options, env: { OPENAI_BASE_URL: fake.env.OPENAI_BASE_URL } };
  await expect(judge(image_path, "Fine?", keyless)).rejects.toThrow(AuthenticationError);
  await expect(judgeBatch(requests, keyless)).rejects.toThrow(AuthenticationError);
  expect(fake.exchanges).toEqual([]);
});

test("a refused key is an AuthenticationError too", async () => {
  const { requests, options } = await setUp();
  await expect(judge(requests[0].image_path, "Fine?", { ...options, apiKey: "sk-wrong" })).rejects.toThrow(
    AuthenticationError,
  );
  await expect(judgeBatch(requests, { ...options, apiKey: "sk-wrong" })).rejects.toThrow(AuthenticationError);
});
