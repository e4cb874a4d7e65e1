import { expect, test } from "bun:test";
import { autoMaxTokens, defaultTemperature, resolveModel } from "./model.ts";

test.each([
  ["gpt-4o-mini", "openai", 300, 0],
  ["openai/gpt-4.1", "openai", 300, 0],
  ["gpt-5.1", "openai", 8000, undefined],
  ["gpt-6.1-terra", "openai", 8000, undefined],
  ["o4-mini", "openai", 8000, undefined],
  ["claude-haiku-4-5", "anthropic", 300, undefined],
  ["claude-haiku-5-5", "anthropic", 8000, undefined],
  ["claude-fable-5-2", "anthropic", 8000, undefined],
  ["gemini-2.5-flash-lite", "gemini", 300, 0],
  ["gemini/gemini-3.8-flash", "gemini", 8000, undefined],
  ["gemini-4-argon", "gemini", 8000, undefined],
  ["openai/never-heard-of", "openai", 8000, undefined],
  ["openai-compatible/org/llava", "openai-compatible", 300, 0],
  ["openai-compatible/Qwen/Qwen3-VL-Thinking", "openai-compatible", 8000, 0],
])("%s is served by %s, with a budget of %d and a temperature of %p", (name, provider, budget, temperature) => {
  const model = resolveModel(name);
  expect([model.provider, autoMaxTokens(model), defaultTemperature(model)]).toEqual([provider, budget, temperature]);
});

test("GPT-6 takes a temperature only when it doesn't think", () => {
  expect(["none", "low"].map((effort) => defaultTemperature(resolveModel("gpt-6-luna"), effort))).toEqual([
    0,
    undefined,
  ]);
});

test("a model name is refused if its provider is unknown or conflicts with --provider", () => {
  expect(() => resolveModel("llava")).toThrow("cannot tell which provider");
  expect(() => resolveModel("gemini/gemini-4-neon", "openai")).toThrow("belongs to gemini");
});
