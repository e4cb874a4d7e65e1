import { expect, test } from "bun:test";
import { PASSING_REPLIES } from "../../../testing/a2ui.ts";
import { BASIC_CATALOG } from "../catalog/catalog.ts";
import { validateReply } from "../validate/validate-reply.ts";
import { checkExpectations } from "./check-expectations.ts";
import { BUILTIN_PROMPTS } from "./load-prompts.ts";

const validations = new Map(PASSING_REPLIES.map((line) => [line.name, validateReply(line.reply, line)]));

test("there are at least 45 prompts, each with a name of its own and a sample reply", () => {
  expect(BUILTIN_PROMPTS.length).toBeGreaterThanOrEqual(45);
  expect(BUILTIN_PROMPTS.map(({ name }) => name)).toEqual([...validations.keys()]);
});

test.each(BUILTIN_PROMPTS)("$name passes its own reply, and fails every other prompt's", (prompt) => {
  const own = validateReply(PASSING_REPLIES.find(({ name }) => name === prompt.name).reply, prompt);
  expect([...own.errors, ...own.warnings, ...checkExpectations(prompt.expect, own)]).toEqual([]);
  const passing = [...validations].filter(([, reply]) => checkExpectations(prompt.expect, reply).length === 0);
  expect(passing.map(([name]) => name)).toEqual([prompt.name]);
});

test("the prompts' checks require every component and function of the basic catalog", () => {
  const required = (namesOf) => [...new Set(BUILTIN_PROMPTS.flatMap((prompt) => namesOf(prompt.expect)))].sort();
  const { components, functions } = BASIC_CATALOG.schema;
  expect(required(({ components = {} }) => Object.keys(components))).toEqual(Object.keys(components).sort());
  expect(required(({ functions = [] }) => functions)).toEqual(Object.keys(functions).sort());
});

test("no prompt expects a path, an event or words that it does not ask for", () => {
  const unasked = BUILTIN_PROMPTS.flatMap(({ name, prompt, expect: { bindings = [], actions = [], text = [] } }) => {
    const keys = bindings.flatMap((path) => path.split("/")).map((key) => key.replace("~1", "/").replace("~0", "~"));
    // Stars stand for a list's items, and for bold in Markdown.
    const words = [...keys, ...actions, ...text].filter((word) => !/^\*+$/.test(word));
    return words.filter((word) => !prompt.includes(word)).map((word) => `${name}: ${word}`);
  });
  expect(unasked).toEqual([]);
});
