import { expect, test } from "bun:test";
import fc from "fast-check";
import { extractMessages, MAX_REPLY_BYTES } from "./extract-messages.ts";

const [A, B] = ['{"a":1}', '{"b":2}'];
const F = "```";

function extract(reply) {
  const { messages, diagnostics } = extractMessages(reply);
  return { found: messages.map((m) => JSON.stringify(m)), codes: diagnostics.errors.map(({ code }) => code) };
}

test.each([
  ["CRLF", `${F}json\r\n${A}\r\n${B}\r\n${F}\r\n`],
  ["an unlabelled fence", `${F}\n${A}\n${B}\n${F}`],
  ["an indented fence in a list", `1. Create:\n   ${F}json\n   ${A}\n   ${F}\n2. Fill:\n   ${F}json\n   ${B}\n   ${F}`],
  ["fences that open after a sentence", `One: ${F}json\n${A}\n${F}\nTwo: ${F}json\n${B}\n${F}`],
  ["fences on one line", `${F}json ${A} ${F}\n${F}json${B}${F}`],
  ["a fence that closes on its last line", `${F}json\n${A}${F}\nThen {"x": 0}\n${F}json\n${B}${F}`],
  ["a fence with a title", `${F}json title="ui"\n${A}\n${B}\n${F}`],
  ["a fence inside tags", `<a2ui-json>\n${F}json\n[${A},${B}]\n${F}\n</a2ui-json>`],
  ["tags beside a fence", `<a2ui-json>${A}</a2ui-json>\n${F}json\n${B}\n${F}`],
  ["a fence in another language", `${F}js\nsend({"x": 0})\n${F}\n${F}json\n${A}\n${B}\n${F}`],
  ["bare JSON beside a fence in another language", `${A}\n${F}python\n{"x": 0,}\n${F}\n${B}`],
  ["bare JSON beside a sketch", `${F}\n[ Sign in ]\n${F}\n${A} ${B}`],
  ["prose with brackets", `See [1], {name} and - [ ] [a link](x):\n${A}\n${B}`],
  ["broken JSON in the prose around a fence", `Bind {"path": ...}:\n${F}json\n${A}\n${B}\n${F}`],
  ["a mention of the tag", `I use \`<a2ui-json>\` for {"x": 0}.\n${F}json\n${A}\n${B}\n${F}`],
  [
    "tags in a fence of another language",
    `${F}xml\n<reply>\n<a2ui-json>\n${A}\n${B}\n</a2ui-json>\n{"x": 1}</reply>\n${F}`,
  ],
  ["leading thoughts", `<think>\n${F}json\n{"draft":\n${F}\n</think>\n${F}json\n${A}\n${B}\n${F}`],
  ["thoughts that the template opened", `A draft: {"x":\n</think>\n\n${A}\n${B}`],
  ["a block with commas between them", `${F}json\n${A},\n// step [2]\n${B}\n${F}`],
])("both messages are found in %s", (_, reply) => {
  expect(extract(reply)).toEqual({ found: [A, B], codes: [] });
});

test.each([
  ["single quotes", `${A}\n{'b': 2}`, [A]],
  ["bare keys", `${A}\n{b: 2}`, [A]],
  ["a comment inside", `${A}\n{ // note\n"b": 2}`, [A]],
  ["a missing brace", `{"x":{"y":1}\n${A}\n${B}`, [A, B]],
  ["a brace too many", `${F}json\n${A}}\n${B}\n${F}`, [A, B]],
  ["a brace too many in bare text", `${A}}\n${B}`, [A, B]],
  ["a brace too many in an unlabelled fence", `${F}\n${A}\n${B},}\n${F}`, [A, B]],
  ["a list that never opened", `${A},\n${B}\n]`, [A, B]],
  ["a message that trails off in an unlabelled fence", `${F}\n${A}\n{...}\n${F}`, [A]],
  ["a missing comma in a list", `[\n${A}\n${B}\n]`, []],
  ["a list that is cut off", `[\n${A},\n${B},\n{"c`, []],
  ["a line break in a string", `{"x":"one\ntwo"}\n${A}`, [A]],
  ["a tag that closes early", `<a2ui-json>[${A}</a2ui-json><a2ui-json>${B}</a2ui-json>`, [B]],
])("%s is one error, and the complete messages are still counted", (_, reply, found) => {
  expect(extract(reply)).toEqual({ found, codes: ["bad_json"] });
});

test("an error gives the line on which the broken JSON starts", () => {
  const { diagnostics } = extractMessages(`Here:\n\n${F}json\n${A}\n{\n  "b": ,\n}\n${F}`);
  expect(diagnostics.errors[0].message).toStartWith("line 5: not valid JSON");
});

test("a scalar in a JSON block is a message, and a comment between messages a warning", () => {
  const { messages, diagnostics } = extractMessages(`${F}json\n// first\n${A}\nnull\n${F}`);
  expect(messages).toEqual([{ a: 1 }, null]);
  expect(diagnostics).toMatchObject({ errors: [], warnings: [{ code: "stray_text" }] });
});

test("JSON in another language's fence is no message", () => {
  const { messages, diagnostics } = extractMessages(`${F}javascript\n${A}\n${F}`);
  expect(messages).toEqual([]);
  expect(diagnostics.errors).toMatchObject([{ code: "no_messages", message: expect.stringContaining('"javascript"') }]);
});

test("a reply may be 256 levels deep and 16 MB long, but no more", () => {
  const nested = (depth) => '{"a":'.repeat(depth) + "1" + "}".repeat(depth);
  expect(extract(nested(256)).codes).toEqual([]);
  expect(extract(nested(257)).codes).toEqual(["too_deep"]);
  expect(extract(A.padEnd(MAX_REPLY_BYTES)).codes).toEqual([]);
  expect(extract(A.padEnd(MAX_REPLY_BYTES - 1) + "é").codes).toEqual(["too_large"]);
});

test("any objects are extracted intact from any wrapping, whatever their strings hold", () => {
  const words = fc.array(fc.constantFrom(F, "~~~", "\n", '"', "\\", "{", "]", "</a2ui-json>", "<think>", " ", "json"));
  const objects = fc.array(fc.record({ text: words.map((list) => list.join("")), value: fc.jsonValue() }), {
    minLength: 1,
  });
  const frames = fc.constantFrom(["", ""], [`${F}json\n`, `\n${F}`], ["~~~\n", ""], ["Hi <a2ui-json>", "</a2ui-json>"]);
  fc.assert(
    fc.property(objects, frames, fc.constantFrom(0, 2), fc.boolean(), (list, [open, close], indent, asList) => {
      const body = (asList ? [list] : list).map((value) => JSON.stringify(value, null, indent)).join("\n");
      expect(extract(open + body + close)).toEqual({ found: list.map((each) => JSON.stringify(each)), codes: [] });
    }),
    { seed: 1, numRuns: 500 },
  );
});
