import { expect, test } from "bun:test";
import { checkItem } from "../../base/json-lines.ts";
import { promptLine } from "./prompt.ts";

const read = (line) => checkItem("", { name: "a", ...line }, promptLine);

test.each([
  [{ prompt: "p", expects: {} }, 'unknown key "expects". Did you mean expect?'],
  [{ prompt: "p", Target: "t" }, "Did you mean target?"],
  [{ prompt_text: "p" }, "Did you mean prompt"],
  [{ prompt: "p", promptText: "q" }, "keep one of them"],
  [{ prompt: "p", forbiddenComponents: ["Image"] }, "Did you mean expect.forbidden_components?"],
  [
    { prompt: "p", expect: { forbidden: ["Image"] } },
    'expect: unknown key "forbidden". Did you mean forbidden_components?',
  ],
  [{ prompt: "p", expect: { binding: [] } }, "Did you mean bindings?"],
  [{ prompt: "p", zzz: 1 }, "The keys are name, prompt,"],
  [{}, "prompt: missing"],
  [{ messages: [{ role: "user", content: "a" }, { role: "assistant", content: "b" }] }, "the last must be the user's"],
  [{ messages: [{ role: "user" }] }, "messages.0.content: missing"],
])("a prompt that cannot be used says why: %#", (line, message) => {
  expect(read(line).error).toContain(message);
});

test("a prompt has only the fields that it uses", () => {
  expect(read({ prompt: "p", description: "A note.", target: null, expect: null }).value).toStrictEqual({
    name: "a",
    prompt: "p",
    surfaces: [],
    expect: {},
  });
});

test.each([
  { id: "1", type: "function", function: { name: "weather", arguments: '{"city":"Oslo"}' } },
  { id: "1", function: "weather", arguments: { city: "Oslo" } },
])("a chat becomes turns that alternate, with tool calls written as text: %#", (call) => {
  const messages = [
    { role: "system", content: "Be brief." },
    { role: "User", content: [{ type: "text", text: "Weather?" }] },
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: "1", content: "Rain" },
  ];
  expect(read({ messages, prompt: "Show it." }).value).toMatchObject({
    system_prompt: "Be brief.",
    history: [
      { role: "user", text: "Weather?" },
      { role: "assistant", text: 'I called the tool weather with {"city":"Oslo"}.' },
    ],
    prompt: "The tool weather returned:\nRain\n\nShow it.",
  });
});
