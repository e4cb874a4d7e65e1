import { expect, test } from "bun:test";
import fc from "fast-check";
import {
  BASIC_ID,
  column,
  create,
  fenced,
  LABELLED_REPLIES,
  nestedCalls,
  officialExamples,
  remove,
  setData,
  surfaceOf,
  text,
  update,
} from "../../../testing/a2ui.ts";
import { MAX_DIAGNOSTICS } from "../diagnostics.ts";
import { validateReply } from "./validate-reply.ts";

const brief = (diagnostics) =>
  diagnostics.map(({ message_index, pointer, code }) => `${code} ${message_index} ${pointer}`);
const errorsOf = (reply, options) => brief(validateReply(reply, options).errors);
const FIRST = "1 /updateComponents/components/0";

test.each(LABELLED_REPLIES)("$name: $why", ({ reply, messages, valid }) => {
  const result = validateReply(reply);
  expect([result.messages.length, result.valid]).toEqual([messages, valid]);
});

test("every example of the official package is valid", () => {
  const examples = officialExamples();
  expect(examples).toHaveLength(50);
  for (const { messages } of examples) {
    expect(validateReply(fenced(...messages))).toMatchObject({ messages, errors: [] });
  }
});

test.each([
  [{ component: "Text" }, "", '"text" is missing'],
  [{ component: "Text", text: 7 }, "/text", "expected a string, {path} or {call}, not 7"],
  [
    { component: "Text", text: { literalString: "a" } },
    "/text",
    "expected a string, {path} or {call}, not {literalString}",
  ],
  [{ component: "Text", text: { path: 1 } }, "/text/path", "expected a string, not 1"],
  [{ component: "Text", text: "a", colour: "red" }, "/colour", '"colour" is not allowed here'],
  [{ component: "Divider", axis: "up" }, "/axis", 'expected "horizontal" or "vertical", not "up"'],
  [{ component: "Divider", axis: 1 }, "/axis", 'expected "horizontal" or "vertical", not 1'],
  [{ component: "Icon", name: "rocket" }, "/name", 'expected one of 59 listed values, not "rocket"'],
  [{ component: "constructor" }, "/component", '"constructor" is not a component of the catalog'],
  [{ component: "Row", children: "a" }, "/children", 'expected a list or {componentId, path}, not "a"'],
  [
    { component: "DateTimeInput", value: "", min: "soon" },
    "/min",
    'expected a date, a time or a date-time, not "soon"',
  ],
  [
    nestedCalls(1, { call: "length", args: { value: "a" } }),
    "/value/args/value/args",
    "expected {min} or {max}, not {value}",
  ],
  [nestedCalls(50, 3), "/value" + "/args/value".repeat(50), "expected a boolean, {path} or {call}, not 3"],
])("one mistake gives one short error that points at it: %#", (component, pointer, message) => {
  const { errors } = validateReply(surfaceOf({ id: "root", ...component }));
  expect(errors).toMatchObject([{ message_index: 1, pointer: `/updateComponents/components/0${pointer}`, message }]);
});

test("two mistakes in one component give two errors", () => {
  expect(errorsOf(surfaceOf({ id: "root", component: "Slider", value: "x", max: "y" }))).toEqual([
    `bad_value ${FIRST}/max`,
    `bad_value ${FIRST}/value`,
  ]);
});

test("a missing create, or a message that cannot be read, is not reported again through what depends on it", () => {
  expect(errorsOf(fenced(update([text("root")]), setData({ value: {} })))).toHaveLength(1);
  expect(errorsOf(fenced(create(), update([column("root", ["a"])])) + '\n```json\n{"version":')).toEqual([
    "bad_json null ",
  ]);
});

test("a surface's catalogId picks its catalog", () => {
  const minimal = create({ catalogId: BASIC_ID.replace("basic", "minimal") });
  const capitalized = update([text("root", { call: "capitalize", args: { value: "a" } })]);
  expect(errorsOf(fenced(minimal, capitalized))).toEqual([]);
  expect(errorsOf(fenced(create(), capitalized))).toEqual([`unknown_function ${FIRST}/text/call`]);
  expect(errorsOf(fenced(minimal, update([{ id: "root", component: "Divider" }])))).toEqual([
    `unknown_component ${FIRST}/component`,
  ]);
  expect(errorsOf(fenced(create({ catalogId: "mine" }), capitalized))).toEqual([
    "unknown_catalog 0 /createSurface/catalogId",
  ]);
});

test("a surface that exists may be changed in part or deleted, but not created", () => {
  const options = { surfaces: ["main"] };
  expect(errorsOf(fenced(update([column("list", ["old"])]), remove()), options)).toEqual([]);
  expect(errorsOf(fenced(create()), options)).toEqual(["duplicate_surface 0 /createSurface/surfaceId"]);
  expect(errorsOf(fenced(remove()))).toEqual(["unknown_surface 0 /deleteSurface/surfaceId"]);
});

test("references are checked when a surface is deleted, and do not reach into its successor", () => {
  const reply = fenced(
    create(),
    update([column("root", ["a"])]),
    remove(),
    create(),
    update([text("root"), text("a")]),
  );
  expect(errorsOf(reply)).toEqual([`dangling_reference ${FIRST}/children/0`]);
});

test("orphans and shared children are warnings", () => {
  const { valid, warnings } = validateReply(surfaceOf(column("root", ["a", "a"]), text("a"), text("__proto__")));
  expect([valid, warnings.map(({ code }) => code)]).toEqual([true, ["shared_child", "orphan"]]);
});

test("a cycle is found through tabs and templates, and away from the root", () => {
  const tabs = { id: "a", component: "Tabs", tabs: [{ title: "T", child: "b" }] };
  expect(errorsOf(surfaceOf(text("root"), tabs, column("b", { path: "/x", componentId: "a" })))).toEqual([
    "cycle 1 /updateComponents/components/2/children/componentId",
  ]);
});

test("a graph of components is valid exactly when it has a root and no cycle", () => {
  const ids = fc.constantFrom("root", "a", "b", "c");
  fc.assert(
    fc.property(fc.dictionary(ids, fc.array(ids, { maxLength: 2 }), { minKeys: 1 }), (graph) => {
      const ends = (id, steps) => id in graph && steps > 0 && graph[id].every((child) => ends(child, steps - 1));
      const { valid } = validateReply(surfaceOf(...Object.entries(graph).map((entry) => column(...entry))));
      expect(valid).toBe("root" in graph && Object.keys(graph).every((id) => ends(id, 4)));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("a path is relative only inside a template, and indexes a list by number", () => {
  const rows = setData({ value: { rows: [{ tags: ["a"] }] } });
  const inTemplate = (path) =>
    fenced(create(), update([column("root", { path: "/rows", componentId: "a" }), text("a", { path })]), rows);
  expect(errorsOf(inTemplate("tags/0"))).toEqual([]);
  expect(errorsOf(inTemplate("tags/first"))).toEqual(["bad_path 1 /updateComponents/components/1/text/path"]);
  expect(errorsOf(surfaceOf(text("root", { path: "name" })))).toEqual([`bad_path ${FIRST}/text/path`]);
  expect(errorsOf(fenced(create(), rows, setData({ path: "/rows/-", value: 1 })))).toEqual([
    "bad_path 2 /updateDataModel/path",
  ]);
});

test("an index makes a list, and nothing can be set inside a plain value", () => {
  const first = setData({ path: "/rows/0/name", value: "Ada" });
  expect(validateReply(fenced(create(), first)).surfaces[0].data.get([])).toEqual({ rows: [{ name: "Ada" }] });
  for (const path of ["/rows/all", "/rows/0/name/first"]) {
    expect(errorsOf(fenced(create(), first, setData({ path, value: 1 })))).toEqual([
      "bad_path 2 /updateDataModel/path",
    ]);
  }
  // What was sent before the reply may have been an object with numbers among its keys.
  expect(errorsOf(fenced(first, setData({ path: "/rows/all", value: 1 })), { surfaces: ["main"] })).toEqual([]);
  const cleared = setData({ path: "/user", value: null });
  expect(errorsOf(fenced(create(), cleared, setData({ path: "/user/name", value: "Ada" })))).toEqual([]);
});

test("a child that moves out of a card into a column may have a weight", () => {
  const before = update([column("root", ["card"]), { id: "card", component: "Card", child: "a" }, text("a")]);
  const after = update([column("root", ["a"]), { ...text("a"), weight: 1 }]);
  const { errors, warnings } = validateReply(fenced(create(), before, after));
  expect([errors, warnings.map(({ code }) => code)]).toEqual([[], ["orphan"]]);
});

test("data changes neither the messages nor any prototype", () => {
  const messages = [
    create(),
    setData({ value: { a: [1] } }),
    setData({ path: "/a/1", value: 2 }),
    setData({ path: "/__proto__/x", value: 1 }),
  ];
  const result = validateReply(fenced(...messages));
  expect(result.messages).toEqual(messages);
  expect(result.surfaces[0].data.get(["a"])).toEqual([1, 2]);
  expect({}.x).toBeUndefined();
});

test("long chains, shared subtrees and floods of diagnostics end promptly", () => {
  const chain = Array.from({ length: 30_000 }, (_, i) => column(i ? `c${i}` : "root", [`c${i + 1}`, `c${i + 1}`]));
  expect(errorsOf(fenced(create(), update([...chain, text("c30000")])))).toEqual([]);
  expect(errorsOf(fenced(create(), update(Array(200_000).fill(null))))).toHaveLength(MAX_DIAGNOSTICS);
  expect(errorsOf(surfaceOf({ ...nestedCalls(0), checks: Array(200_000).fill({}) }))).toHaveLength(1);
  for (
    const piece of [
      "{",
      '{"',
      "[",
      '{"a"}',
      '{"a":1\n',
      "`",
      "```\n",
      "<a2ui-json>",
      '<a2ui-json>"x',
      "<think>",
      " ",
      '"\\',
    ]
  ) {
    expect(validateReply(piece.repeat(200_000)).valid).toBe(false);
  }
});

test("no text, and no damage to a good reply, makes it throw or pass without a message", () => {
  const good = fc.constantFrom(...LABELLED_REPLIES.map(({ reply }) => reply));
  const piece = fc.oneof(
    fc.constantFrom("{", "}", "[", "]", '"', "\\", "\n", "```", ",", "null"),
    fc.json(),
    fc.string({ unit: "binary" }),
  );
  fc.assert(
    fc.property(good, fc.nat(600), fc.nat(30), piece, (reply, at, cut, insert) => {
      const { valid, messages, errors } = validateReply(reply.slice(0, at) + insert + reply.slice(at + cut));
      expect(valid ? messages.length : errors.length).toBeGreaterThan(0);
    }),
    { seed: 1, numRuns: 3000 },
  );
});
