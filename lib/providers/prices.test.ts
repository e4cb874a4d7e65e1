import { expect, test } from "bun:test";
import { resolveModel } from "./model.ts";
import { pricingOf } from "./prices.ts";
import { usageOf } from "./usage.ts";

const GPT_4O = resolveModel("gpt-4o");

test("cached tokens and batches cost less", () => {
  expect(pricingOf(GPT_4O).cost(usageOf(1000, 100))).toBeCloseTo(0.0035, 10);
  expect(pricingOf(GPT_4O).cost(usageOf(1000, 100, { cached_tokens: 400 }))).toBeCloseTo(0.003, 10);
  for (const model of ["gpt-4o", "claude-haiku-4-5", "gemini-2.5-flash-lite"].map((name) => resolveModel(name))) {
    const [live, batch] = [false, true].map((isBatch) => pricingOf(model, {}, isBatch).cost(usageOf(1000, 100)));
    expect(batch).toBeCloseTo(live / 2, 10);
  }
});

test("a given price is taken as it is, and an unknown model needs both", () => {
  expect(pricingOf(GPT_4O, { priceIn: 1, priceOut: 2 }, true).cost(usageOf(1e6, 1e6))).toBe(3);
  const unknown = resolveModel("openai/never-heard-of");
  expect(pricingOf(unknown)).toBeNull();
  expect(() => pricingOf(unknown, { priceIn: 1 })).toThrow("both");
});
