import { expect, test } from "bun:test";
import { resolveModel } from "./model.ts";
import { findPricing } from "./prices.ts";
import { makeUsage } from "./usage.ts";

const GPT_4O = resolveModel("gpt-4o");

test("cached tokens and batches cost less", () => {
  expect(findPricing(GPT_4O).cost(makeUsage(1000, 100))).toBeCloseTo(0.0035, 10);
  expect(findPricing(GPT_4O).cost(makeUsage(1000, 100, { cached_tokens: 400 }))).toBeCloseTo(0.003, 10);
  for (const model of ["gpt-4o", "claude-haiku-4-5", "gemini-2.5-flash-lite"].map((name) => resolveModel(name))) {
    const [live, batch] = [false, true].map((isBatch) => findPricing(model, {}, isBatch).cost(makeUsage(1000, 100)));
    expect(batch).toBeCloseTo(live / 2, 10);
  }
});

test("a given price is not discounted, and an unknown model needs both prices", () => {
  expect(findPricing(GPT_4O, { priceIn: 1, priceOut: 2 }, true).cost(makeUsage(1e6, 1e6))).toBe(3);
  const unknown = resolveModel("openai/never-heard-of");
  expect(findPricing(unknown)).toBeNull();
  expect(() => findPricing(unknown, { priceIn: 1 })).toThrow("both");
});

test.each([
  ["claude-opus-5-6", 0.6],
  ["claude-sonnet-5-6-20261221", 0.3],
  ["claude-fable-5-2", 1.2],
  ["gpt-6.1-terra", 0.15],
  ["gpt-6.2-sol", 0.3],
  ["gpt-6.3-astra", 1.2],
  ["gemini-4-neon", 0.45],
])("%s is newer than the catalogue, and has a price", (name, usd) => {
  const [live, batch] = [false, true].map((isBatch) => findPricing(resolveModel(name), {}, isBatch));
  expect(live.cost(makeUsage(100_000, 10_000))).toBeCloseTo(usd, 10);
  expect(batch.cost(makeUsage(100_000, 10_000))).toBeCloseTo(usd / 2, 10);
});

test("a newer model has cache and long-prompt prices, which do not apply to later models", () => {
  const usage = makeUsage(1e6, 1e6, { cached_tokens: 250_000, cache_write_tokens: 250_000 });
  expect(findPricing(resolveModel("gpt-6.2-sol")).cost(usage)).toBeCloseTo(2 + 0.05 + 1.25 + 15, 10);
  expect(() => findPricing(resolveModel("claude-opus-5-7"), { maxCost: 1 })).toThrow("--price-in and --price-out");
});
