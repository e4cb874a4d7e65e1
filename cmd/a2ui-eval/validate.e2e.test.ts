import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import {
  create,
  fenced,
  inlineSurface,
  LABELLED_REPLIES,
  remove,
  SCHEMAS,
  surfaceOf,
  text,
  update,
} from "../../testing/a2ui.ts";
import { parseLines, scratch, start, TESTDATA, uieval } from "../../testing/cli.ts";

test("every labelled reply gets its count and verdict, with no key and exit 0", async () => {
  const { code, stdout } = await uieval(["a2ui-eval", "validate", join(TESTDATA, "a2ui/replies.jsonl")]);
  const lines = parseLines(stdout);
  expect(code).toBe(0);
  expect(lines).toMatchObject(LABELLED_REPLIES.map(({ name, messages, valid }) => ({ name, messages, valid })));
  expect(lines.find(({ name }) => name === "tree-self-reference")).toEqual({
    name: "tree-self-reference",
    protocol: "0.9",
    messages: 2,
    valid: false,
    errors: [{
      message_index: 1,
      pointer: "/updateComponents/components/0/child",
      code: "cycle",
      message: '"root" contains itself',
    }],
    warnings: [],
  });
});

test("a line is answered before the next is sent, and an unreadable line does not affect the others", async () => {
  const { child, done } = start(["a2ui-eval", "validate", "-"]);
  child.stdin.write(JSON.stringify({ name: 7, reply: fenced(remove()), surfaces: ["main"] }) + "\n");
  await once(child.stdout, "data");
  child.stdin.end('{"name": "b"}\n{"name": "c", "reply": ""}\n');
  const { code, stdout } = await done;
  expect(code).toBe(1);
  expect(parseLines(stdout)).toMatchObject([{ name: "7", valid: true }, {
    name: "b",
    error: "stdin, line 2: reply: missing",
  }, { name: "c", valid: false }]);
});

test("a file with no reply is bad input", async () => {
  expect(await uieval(["a2ui-eval", "validate", "-"], { input: "\n" })).toMatchObject({ code: 2, stdout: "" });
});

const CATALOG = readFileSync(join(SCHEMAS, "catalogs/basic/catalog.json"), "utf8");

test.each([
  ["a catalog", CATALOG, "holds no A2UI messages. It looks like a catalog"],
  ["a minified catalog", JSON.stringify(JSON.parse(CATALOG)), "It looks like a catalog"],
  ["other JSON", JSON.stringify({ a: [1, 2] }, null, 2), "this JSON holds no A2UI messages"],
  ["an indented line", JSON.stringify({ name: "a", reply: "b" }, null, 2), "on one line"],
  ["prose", "One.\nTwo.\n", "and no A2UI message"],
])("%s gets one line", async (_, content, message) => {
  const path = join(scratch(), "file.json");
  writeFileSync(path, content);
  const { code, stdout, stderr } = await uieval(["a2ui-eval", "validate", path]);
  expect([code, stdout, stderr.trim().split("\n")]).toEqual([2, "", [expect.stringContaining(message)]]);
});

const MESSAGES = [create(), update([text("root"), text("unused")])];

test.each([
  ["a list", JSON.stringify(MESSAGES, null, 2)],
  ["lines", MESSAGES.map((message) => JSON.stringify(message)).join("\r\n")],
  ["an example", JSON.stringify({ name: "Card", description: "A reply.", messages: MESSAGES }, null, 2)],
  ["a reply", `Here it is:\n\n${fenced(...MESSAGES)}`],
])("a file of plain messages is one reply: %s", async (_, input) => {
  const { code, stdout } = await uieval(["a2ui-eval", "validate", "-", "--strict", "--fail-if", "invalid > 0"], {
    input,
  });
  expect([code, parseLines(stdout)]).toMatchObject([3, [{ name: "stdin", messages: 2, errors: [{ code: "orphan" }] }]]);
});

test("a gate tests each version separately, and a reply with no version counts against each", async () => {
  const replies = [...Array(9).fill(surfaceOf(text("root"))), inlineSurface([text("root")]), "Sorry."];
  const input = replies.map((reply, name) => JSON.stringify({ name, reply })).join("\n");
  const { code, stderr } = await uieval(["a2ui-eval", "validate", "-", "--fail-if", "valid_rate < 0.8"], { input });
  expect([code, stderr.match(/valid_rate is .*/g)]).toEqual([3, ["valid_rate is 0.5 for A2UI 1.0"]]);
});

test("a large file gets the same answers as it does through a pipe", async () => {
  const [cwd, padding] = [scratch(), " ".repeat(8000)];
  const lines = Array.from({ length: 2200 }, (_, i) => {
    const line = { ...LABELLED_REPLIES[i % LABELLED_REPLIES.length], name: i, padding };
    return i % 97 === 1 ? "[{}]" : i % 50 === 7 || i > 2190 ? "" : JSON.stringify(line);
  });
  writeFileSync(join(cwd, "stdin"), lines.join("\r\n"));
  const flags = ["--strict", "--protocol", "0.9.1", "--fail-if", "invalid > 0"];
  const fromFile = await uieval(["a2ui-eval", "validate", "stdin", ...flags], { cwd });
  expect(parseLines(fromFile.stdout).length).toBe(lines.filter(Boolean).length);
  expect(fromFile).toEqual(await uieval(["a2ui-eval", "validate", "-", ...flags], { input: lines.join("\n") }));
});
