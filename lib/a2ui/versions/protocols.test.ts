import { expect, test } from "bun:test";
import {
  asV1,
  BASIC_1_ID,
  BASIC_ID,
  catalogFile,
  column,
  create,
  fenced,
  inlineSurface,
  LABELLED_REPLIES,
  nestedCalls,
  officialExamples,
  remove,
  SCHEMAS_1,
  setData,
  surfaceOf,
  text,
  update,
} from "../../../testing/a2ui.ts";
import { readCatalogs } from "../catalog/read-catalog.ts";
import { validateReply } from "../validate/validate-reply.ts";

const codes = (list) => list.map(({ code }) => code);
const errorsOf = (reply, options) => codes(validateReply(reply, options).errors);
const in091 = (message) => ({ ...message, version: "v0.9.1" });
const HELLO = [create(), update([text("root")])];
const FIELD = { id: "root", component: "TextField", label: "Name", value: "" };
const ID_091 = BASIC_ID.replace("v0_9", "v0_9_1");

test.each([
  ["0.9", HELLO],
  ["0.9.1", HELLO.map(in091)],
  ["0.9.1", [HELLO[0], in091(HELLO[1])]],
  ["0.9.1", [create({ catalogId: ID_091 }), HELLO[1]]],
  ["1.0", asV1(HELLO)],
])("the messages say which version they are: %s", (protocol, messages) => {
  expect(validateReply(fenced(...messages))).toMatchObject({ protocol, errors: [], warnings: [] });
});

test("a required version takes its own messages, and gives any others one error", () => {
  const replies = [HELLO, HELLO.map(in091), asV1(HELLO)].map((messages) => fenced(...messages));
  const wrong = ["wrong_version"];
  expect(["0.9", "v0.9.1", "1"].map((protocol) => replies.map((reply) => errorsOf(reply, { protocol })))).toEqual([
    [[], wrong, wrong],
    [[], [], wrong],
    [wrong, wrong, []],
  ]);
  expect(validateReply(fenced(HELLO[0], asV1(HELLO[1]))).errors).toMatchObject([{
    message_index: 1,
    code: "wrong_version",
  }]);
  expect(() => validateReply("", { protocol: "0.8" })).toThrow("choose one of 0.9, 0.9.1, 1.0");
});

test.each([1, "v1", undefined])(
  "a message whose version is %p is still checked against the version it seems to mean",
  (version) => {
    const message = { ...asV1(create({ components: [text("root", { path: "/a" })] })), version };
    expect(validateReply(fenced(message))).toMatchObject({
      protocol: null,
      errors: [{ message: expect.stringMatching(/"1\.0"|"version"/) }],
    });
  },
);

test("v0.8 gets one error", () => {
  const reply = fenced({ surfaceUpdate: { surfaceId: "a", components: [] } }, { beginRendering: { root: "r" } });
  expect(validateReply(reply)).toMatchObject({
    protocol: null,
    errors: [{ code: "unsupported_version", message: expect.stringContaining("v0.8") }],
  });
});

test("v0.9.1 gives every labelled reply of v0.9 the same errors", () => {
  const ofV09 = LABELLED_REPLIES.filter((line) => validateReply(line.reply, line).protocol === "0.9");
  expect(ofV09.length).toBeGreaterThan(40);
  for (const { reply, surfaces } of ofV09) {
    expect(errorsOf(reply.replaceAll('"v0.9"', '"v0.9.1"'), { surfaces })).toEqual(errorsOf(reply, { surfaces }));
  }
});

test("v1.0's official examples are valid", () => {
  const examples = officialExamples(["basic"], SCHEMAS_1);
  expect(examples.length).toBe(43);
  expect(examples.flatMap(({ messages }) => validateReply(fenced(...messages), { protocol: "1.0" }).errors)).toEqual(
    [],
  );
});

test.each([
  [fenced({ ...asV1(create()), version: "v1.0" }), "another snapshot"],
  [inlineSurface([text("root", { path: "/a" })]), "earlier snapshots"],
  [inlineSurface([text("root", { call: "formatString", args: { value: "a" } })]), "earlier snapshots"],
  [inlineSurface([{ id: "root", component: "Card", child: { "@child": "a" } }]), "later snapshots"],
  [inlineSurface([text("root")], { catalogId: "https://a2ui.org/catalogs/basic/v1/catalog.json" }), "later snapshots"],
  [inlineSurface([text("root")], { catalogId: BASIC_ID }), "is for A2UI 0.9"],
  [inlineSurface([{ ...FIELD, checks: [] }]), 'earlier snapshots of 1.0; @a2ui/web_core 0.18.0 has "@checks"'],
  [inlineSurface([{ ...FIELD, accessibility: { label: "Name" } }]), 'has "@accessibility"'],
  [inlineSurface([{ ...FIELD, metadata: {} }]), 'has "@metadata"'],
  [inlineSurface([{ ...FIELD, catalogId: BASIC_1_ID }]), 'has "@catalogId"'],
  [inlineSurface([{ id: "root", component: "Gauge", catalogId: "mine" }]), 'has "@catalogId"'],
  [surfaceOf({ ...FIELD, "@checks": [] }), "1.0's spelling"],
  [surfaceOf({ id: "root", component: "List", children: [], listStyle: "ordered" }), "later snapshots of 0.9"],
  [fenced(create({ catalogId: "x" }), HELLO[1]).replaceAll('"v0.9"', '"v0.10"'), "not a supported version"],
  [surfaceOf(text("root", { "@path": "/a" })), "1.0's spelling"],
])("another version's or snapshot's spelling gets one error that says so: %#", (reply, words) => {
  expect(validateReply(reply).errors).toMatchObject([{ message: expect.stringContaining(words) }]);
});

const button = (
  context,
) => [{ id: "root", component: "Button", child: "a", action: { event: { name: "go", context } } }, text("a")];
const INDEX = { "@call": "@index", args: { offset: 1 } };
const callRenderer = (callFunction, body) =>
  fenced({ version: "1.0", callRendererFunction: { functionCallId: "c", callFunction, ...body } });
const NOT = { "@call": "not", catalogId: BASIC_1_ID, args: { value: true } };

test.each([
  ["inline data is the data", inlineSurface([text("root", { "@path": "/a/x" })], { dataModel: { a: [] } }), [
    "bad_path",
  ]],
  ["inline components form a tree", inlineSurface([column("root", ["a"])]), ["dangling_reference"]],
  ["a field needs a value", inlineSurface([{ ...FIELD, value: undefined }]), ["missing_property"]],
  ["checks and metadata", inlineSurface([{ ...FIELD, "@checks": [{ condition: NOT }], "@metadata": {} }]), []],
  ["a check is checked", inlineSurface([{ ...FIELD, "@checks": [{ condition: { "@path": "a" } }] }]), ["bad_path"]],
  ["there is no theme", inlineSurface([text("root")], { theme: {} }), ["unknown_property"]],
  ["there are no heading variants", inlineSurface([{ ...text("root"), variant: "h1" }]), ["bad_value"]],
  ["data needs a value", fenced(asV1(create()), { ...setData({ path: "/a" }), version: "1.0" }), ["missing_property"]],
  [
    "a surface needs no catalog",
    inlineSurface([{ ...text("root"), "@catalogId": BASIC_1_ID }], { catalogId: undefined }),
    [],
  ],
  ["but then its components do", inlineSurface([text("root")], { catalogId: undefined }), [], ["no_catalog"]],
  ["a component's catalog is known", inlineSurface([{ ...text("root"), "@catalogId": "x" }]), ["unknown_catalog"]],
  ["accessibility may bind", inlineSurface([{ ...text("root"), "@accessibility": { label: { "@path": "a" } } }]), [
    "bad_path",
  ]],
  [
    "@index in a template",
    inlineSurface([column("root", { componentId: "a", path: "/a" }), text("a", INDEX)], { dataModel: { a: [1] } }),
    [],
  ],
  ["@index outside", inlineSurface([text("root", INDEX)]), ["misplaced_index"]],
  ["a reserved key", inlineSurface(button({ a: { "@when": 1 } })), ["unknown_property"]],
  ["a reserved key further in", inlineSurface(button({ a: [{ b: { "@when": 1 } }] })), ["unknown_property"]],
  ["an escaped key", inlineSurface(button({ a: { "@@when": 1 } })), []],
  ["a call in plain data", inlineSurface(button({ a: [{ "@call": "nope" }] })), ["unknown_function"]],
  ["a binding's old spelling where data may stand", inlineSurface(button({ a: { path: "/a" } })), [], [
    "other_spelling",
  ]],
  [
    "an id that the renderer refuses",
    inlineSurface([column("root", ["a-b", "größe"]), text("a-b"), text("größe")]),
    [],
    ["bad_id"],
  ],
  ["an agent's call", callRenderer(NOT), [], ["unallowed_caller"]],
  ["a call within it", callRenderer({ ...NOT, args: { value: NOT } }), [], ["unallowed_caller", "unallowed_caller"]],
  ["its arguments", callRenderer({ ...NOT, args: {} }), ["missing_property"], ["unallowed_caller"]],
  ["its catalog", callRenderer({ ...NOT, catalogId: "x" }), ["unknown_catalog"]],
  ["its surface", callRenderer(NOT, { surfaceId: "gone" }), ["unknown_surface"], ["unallowed_caller"]],
  ["a response", fenced({ version: "1.0", agentFunctionResponse: { functionCallId: "c", value: null } }), []],
  ["a response with no answer", fenced({ version: "1.0", agentFunctionResponse: { functionCallId: "c" } }), [
    "bad_value",
  ]],
].map(([why, reply, errors, warnings = []]) => [why, reply, errors, warnings]))(
  "v1.0: %s",
  (_, reply, errors, warnings) => {
    const validation = validateReply(reply);
    expect([codes(validation.errors), codes(validation.warnings)]).toEqual([errors, warnings]);
  },
);

test("v1.0 mixes catalogs on a surface, and keeps to their rules of composition", async () => {
  const children = { $ref: "common_types.json#/$defs/ChildList" };
  const catalog = await readCatalogs(catalogFile({
    catalogId: "menus",
    components: {
      Menu: { properties: { children }, allowedChildren: ["Item"], allowedParents: ["Surface"] },
      Item: { properties: { text: { $ref: "common_types.json#/$defs/DynamicString" } }, allowedParents: ["Menu"] },
    },
    functions: {
      shout: { properties: { "@call": { const: "shout" } }, allowedCallers: "rendererOrAgent" },
      ring: { allowedCallers: "agentOnly" },
    },
  }));
  const own = (id, component, rest) => ({ id, component, "@catalogId": "menus", ...rest });
  const check = (...components) => errorsOf(inlineSurface(components), { catalog });
  const menu = own("root", "Menu", { children: ["a"] });
  expect(check(menu, own("a", "Item", { text: { "@call": "shout", catalogId: "menus" } }))).toEqual([]);
  expect(check(menu, own("a", "Item", { text: { "@call": "shout" } }))).toEqual(["unknown_function"]);
  expect(check(menu, own("a", "Item", { colour: "red" }))).toEqual(["unknown_property"]);
  const ringing = inlineSurface([text("root", { "@call": "ring", catalogId: "menus" })]);
  expect(errorsOf(ringing, { catalog, strict: true })).toEqual(["unallowed_caller"]);
  expect(check(menu, text("a"))).toEqual(["unallowed_child"]);
  expect(check(column("root", ["a"]), own("a", "Item"))).toEqual(["unallowed_parent"]);
  expect(validateReply(callRenderer({ "@call": "shout", catalogId: "menus" }), { catalog })).toMatchObject({
    errors: [],
    warnings: [],
  });
});

const chain = (length) =>
  Array.from({ length }, (_, i) => i < length - 1 ? column(i ? `c${i}` : "root", [`c${i + 1}`]) : text(`c${i}`));
const nestedData = (depth) => depth === 0 ? 1 : { next: nestedData(depth - 1) };
const opening = (depth) => {
  let url = "https://example.com";
  for (let i = 1; i < depth; i++) url = { call: "formatString", args: { value: url } };
  return [
    { id: "root", component: "Button", child: "a", action: { functionCall: { call: "openUrl", args: { url } } } },
    text("a"),
  ];
};

test.each([
  ["an orphan", [update([text("root")])], [update([text("root"), text("a")])], "orphan"],
  ["a tree", [update(chain(51))], [update(chain(52))], "too_deep"],
  ["a deleted tree", [update(chain(51)), remove()], [update(chain(52)), remove()], "too_deep"],
  ["a shared child", [update(chain(51))], [update([...chain(52).slice(1), column("root", ["c51", "c1"])])], "too_deep"],
])("only the strict rules refuse %s past the SDK's limit, in every version", (_, within, past, code) => {
  for (const spell of [(message) => message, in091, asV1]) {
    const check = (messages, strict) => errorsOf(fenced(...[create(), ...messages].map(spell)), { strict });
    expect([check(within, true), check(past, false), check(past, true)]).toEqual([[], [], [code]]);
  }
});

test.each([
  ["calls", (depth) => update([nestedCalls(depth)]), 5, 23],
  ["data", (depth) => setData({ value: nestedData(depth) }), 47, 48],
])("the strict rules limit the nesting of %s as each version's SDK does", (_, messageOf, mostIn09, mostIn1) => {
  for (const [spell, most] of [[(message) => message, mostIn09], [in091, mostIn09], [asV1, mostIn1]]) {
    const check = (depth, strict) => errorsOf(fenced(...[create(), messageOf(depth)].map(spell)), { strict });
    expect([check(most, true), check(most + 1, false), check(most + 1, true)]).toEqual([[], [], ["too_deep"]]);
  }
});

test("under the strict rules, an action's functionCall counts as a call until v1.0", () => {
  const isTooDeep = (reply) => errorsOf(reply, { strict: true }).includes("too_deep");
  const replies = [surfaceOf(...opening(4)), surfaceOf(...opening(5)), inlineSurface(asV1(opening(7)))];
  expect(replies.map(isTooDeep)).toEqual([false, true, false]);
});

test("under the strict rules, v1.0's ids are identifiers", () => {
  expect(errorsOf(inlineSurface([column("root", ["1st"]), text("1st")]), { strict: true })).toEqual(["bad_id"]);
});

test.each([
  [[column("root", [])], undefined, true],
  [[column("root", ["a"]), text("a", " ")], undefined, true],
  [[text("root", { path: "/name" })], { other: "x" }, true],
  [[text("root", { path: "/name" })], { name: 0 }, false],
  [[column("root", { componentId: "a", path: "/rows" }), text("a")], { rows: [] }, true],
  [
    [column("root", { componentId: "a", path: "/rows" }), text("a", { path: "name" })],
    { rows: [{}, { name: "x" }] },
    false,
  ],
  [[{ id: "root", component: "Divider" }], undefined, false],
])("a surface that is sure to be blank gets a warning: %#", (components, value, isBlank) => {
  const { errors, warnings } = validateReply(fenced(create(), update(components), setData({ value })));
  expect(codes([...errors, ...warnings])).toEqual(isBlank ? ["blank_surface"] : []);
});

test("a reply builds on earlier messages, and is not blamed for them", () => {
  const earlier = asV1([create(), update([column("root", ["a-1"]), text("a-1"), text("unused")])]);
  const check = (...components) => errorsOf(fenced(asV1(update(components))), { earlier, strict: true });
  expect(check(column("root", ["a-1", "b"]), text("b"))).toEqual([]);
  expect(check(column("root", ["gone"]), text("b"))).toEqual(["dangling_reference", "orphan"]);
});
