import { once } from "node:events";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { fenced, LABELLED_REPLIES, remove } from "../../testing/a2ui.ts";
import { parseLines, start, TESTDATA, uieval } from "../../testing/cli.ts";

test("every labelled reply gets its count and verdict, with no key and exit 0", async () => {
  const { code, stdout } = await uieval(["a2ui-eval", "validate", join(TESTDATA, "a2ui/replies.jsonl")]);
  const lines = parseLines(stdout);
  expect(code).toBe(0);
  expect(lines).toMatchObject(LABELLED_REPLIES.map(({ name, messages, valid }) => ({ name, messages, valid })));
  expect(lines.find(({ name }) => name === "tree-self-reference")).toEqual({
    name: "tree-self-reference",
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

test("a line is answered before the next is sent, and one that cannot be read costs only itself", async () => {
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
