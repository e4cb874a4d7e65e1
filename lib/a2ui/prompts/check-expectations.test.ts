import { expect, test } from "bun:test";
import { column, create, fenced, remove, setData, surfaceOf, text, update } from "../../../testing/a2ui.ts";
import { validateReply } from "../validate/validate-reply.ts";
import { checkExpectations } from "./check-expectations.ts";
import { promptLine } from "./prompt.ts";

const check = (wanted, reply) =>
  checkExpectations(promptLine.parse({ name: "p", prompt: "p", expect: wanted }).expect, validateReply(reply));

test("each unmet expectation gets a line", () => {
  const wanted = {
    components: { Text: 2 },
    properties: [{ variant: "h1" }],
    functions: ["email"],
    bindings: ["/a"],
    actions: ["go"],
    text: ["Bye"],
    data: { "/a": 1, "/b": null },
    messages: [{ deleteSurface: {} }],
  };
  expect(check(wanted, fenced(create(), update([text("root")]), setData({ value: { b: 0 } })))).toEqual([
    "expected at least 2 Text, found 1",
    'no component has {"variant":"h1"}',
    "the function email is not called",
    "nothing is bound to /a",
    "nothing sends the event go",
    '"Bye" is not shown',
    "/a does not hold 1",
    "/b still holds a value",
    'no message has {"deleteSurface":{}}',
  ]);
});

test("orphans, deleted surfaces, ids and unbound data show nothing", () => {
  const wanted = { text: ["secret"], actions: null };
  expect(check(wanted, surfaceOf(text("root", "A SECRET")))).toEqual([]);
  expect(check(wanted, surfaceOf(text("root"), text("a", "secret")))).toHaveLength(1);
  expect(check(wanted, fenced(create(), update([text("root", "secret")]), remove()))).toHaveLength(1);
  expect(check(wanted, surfaceOf(column("root", ["secret"]), text("secret")))).toHaveLength(1);
  expect(check(wanted, fenced(create(), update([text("root")]), setData({ value: { a: "secret" } })))).toHaveLength(1);
});

test("paths and calls inside formatString count, within their template", () => {
  const line = text("a", {
    call: "formatString",
    args: { value: "${name}: ${formatNumber(value:${/total})} ${formatDate(value: due, format: 'H:mm')}" },
  });
  const reply = fenced(
    create(),
    update([column("root", { path: "/rows", componentId: "a" }), line]),
    setData({ value: { rows: [{ name: "x" }, { name: "Ferns" }] } }),
  );
  expect(
    check({
      bindings: ["/rows", "/rows/*/name", "/total", "/rows/*/due"],
      functions: ["formatNumber"],
      text: ["ferns"],
    }, reply),
  )
    .toEqual([]);
});
