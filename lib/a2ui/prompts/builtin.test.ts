import { expect, test } from "bun:test";
import { asV1, fenced, inlineSurface, PASSING_REPLIES, text } from "../../../testing/a2ui.ts";
import { validateReply } from "../validate/validate-reply.ts";
import { checkExpectations } from "./check-expectations.ts";
import { V0_9 } from "../versions/v0_9/protocol.ts";
import { V1_0 } from "../versions/v1_0/protocol.ts";
import { builtinPrompts } from "./load-prompts.ts";

const BUILTIN_PROMPTS = builtinPrompts(V0_9);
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
  const { components, functions } = V0_9.catalogs[0];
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

const V1_REPLIES = {
  newsArticle: inlineSurface([
    { id: "root", component: "Column", children: ["a", "b", "c", "d"] },
    text("a", "# Library opens on Sundays"),
    { ...text("b", "By the news desk"), variant: "caption" },
    { id: "c", component: "Image", url: "https://example.com/library.jpg", description: "The library" },
    text("d", "From **May**."),
  ]),
  inlineSurface: inlineSurface([
    { id: "root", component: "Column", children: ["a", "b"] },
    { id: "a", component: "TextField", label: "Plant", value: { "@path": "/plant" } },
    { id: "b", component: "Button", variant: "primary", child: "c", action: { event: { name: "identifyPlant" } } },
    text("c", "Identify"),
  ], { sendDataModel: true, dataModel: { plant: "Fern" } }),
  numberedSteps: inlineSurface([
    { id: "root", component: "List", children: { componentId: "a", path: "/tyre/steps" } },
    text("a", { "@call": "formatString", args: { value: "${@index(offset: 1)}. ${instruction}" } }),
  ], { dataModel: { tyre: { steps: Array(4).fill({ instruction: "Turn" }) } } }),
  answerFunctionCall: fenced({ version: "1.0", agentFunctionResponse: { functionCallId: "call_17", value: 12 } }),
};

test.each(builtinPrompts(V1_0))("$name can be passed in v1.0", ({ name, surfaces, expect: expected }) => {
  const reply = V1_REPLIES[name] ?? fenced(...asV1(validations.get(name).messages));
  const own = validateReply(reply, { surfaces, protocol: "1.0" });
  expect([...own.errors, ...checkExpectations(expected, own)]).toEqual([]);
});
