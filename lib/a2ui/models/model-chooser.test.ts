import { expect, test } from "bun:test";
import { SILENT } from "../../base/reporter.ts";
import { findPricing } from "../../providers/prices.ts";
import { ModelChooser } from "./model-chooser.ts";
import { BUILTIN_MODELS, DEFAULT_GRADERS } from "./model-table.ts";

const NEEDS = { needsKey: true, reporter: SILENT };
const chooser = ({ config = [], flags = {}, keys = [] }) =>
  new ModelChooser(config, flags, { real: Object.fromEntries(keys.map((key) => [`${key}_API_KEY`, "k"])), dotenv: {} });

test("every built-in model has a price, so that --max-cost and --dry-run work on it", () => {
  expect(chooser({}).all().filter(({ model }) => !findPricing(model))).toEqual([]);
  expect(BUILTIN_MODELS.map(({ name }) => name)).toEqual(expect.arrayContaining(DEFAULT_GRADERS));
});

test("flags override the config file, which overrides the built-in table, however the model is spelled", () => {
  const config = [{ name: "gemini-2.5-flash-lite", rpm: 10, max_tokens: 500 }];
  const [chosen] = chooser({ config, flags: { maxTokens: 99 } }).subjects(["gemini/gemini-2.5-flash-lite"], NEEDS);
  expect(chosen).toMatchObject({ rpm: 10, tpm: 4_000_000, maxTokens: 99 });
});

test("the default grader is of the first provider with a key", () => {
  const graderFor = (...keys) => chooser({ keys }).grader(undefined, [], NEEDS).model.provider;
  expect([graderFor("ANTHROPIC", "OPENAI", "GEMINI"), graderFor("ANTHROPIC", "OPENAI"), graderFor("ANTHROPIC")])
    .toEqual(["gemini", "openai", "anthropic"]);
  expect(graderFor).toThrow("--eval-model or --no-grade");
});

test("a hosted grader takes neither the address nor the price of a local model", () => {
  const local = chooser({
    flags: { provider: "openai-compatible", apiBase: "http://localhost:1/v1", priceIn: 0, priceOut: 0 },
  });
  const subjects = local.subjects(["org/coder"], NEEDS);
  expect(local.grader("gpt-6-luna", subjects, NEEDS)).toMatchObject({
    model: { provider: "openai" },
    apiBase: undefined,
    priceIn: undefined,
  });
  expect(local.grader("org/critic", subjects, NEEDS)).toMatchObject({
    model: { provider: "openai-compatible" },
    apiBase: "http://localhost:1/v1",
    priceIn: 0,
  });
});

test("upstream's short names become priced model ids, except on another server", () => {
  const names = ["claude-4-sonnet", "claude-35-haiku", "gemini-3-flash", "gemini-3.1-pro"];
  const models = chooser({}).subjects(names, NEEDS).map(({ model }) => model);
  expect(models.map(({ name, id }) => [name, id])).toEqual([
    ["claude-4-sonnet", "claude-sonnet-4-20250514"],
    ["claude-35-haiku", "claude-3-5-haiku-20241022"],
    ["gemini-3-flash", "gemini-3-flash-preview"],
    ["gemini-3.1-pro", "gemini-3.1-pro-preview"],
  ]);
  expect(models.filter((model) => !findPricing(model))).toEqual([]);
  expect(chooser({}).grader("gemini-3-flash", [], NEEDS).model.id).toBe("gemini-3-flash-preview");
  const local = chooser({ flags: { provider: "openai-compatible" } });
  expect(local.subjects(names, NEEDS).map(({ model }) => model.id)).toEqual(names);
  expect(chooser({}).subjects(["gemini/gemini-3-flash"], NEEDS)[0].model.id).toBe("gemini-3-flash");
});

test("a config file's azure/NAME is on Azure, unless its address is some other server's", () => {
  const providerAt = (api_base) =>
    chooser({ config: [{ name: "azure/a", api_base }] }).subjects(["azure/a"], NEEDS)[0].model.provider;
  expect([undefined, "https://r.openai.azure.com", "http://localhost:4000/v1"].map(providerAt))
    .toEqual(["azure", "azure", "openai-compatible"]);
});
