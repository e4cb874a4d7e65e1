import { expect, test } from "bun:test";
import addFormats from "ajv-formats";
import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import {
  asV1,
  BASIC_ID,
  catalogFile,
  create,
  fenced,
  officialExamples,
  PASSING_REPLIES,
  SCHEMAS_1,
  update,
} from "../../../testing/a2ui.ts";
import { validateReply } from "../validate/validate-reply.ts";
import { PROTOCOLS } from "../versions/protocols.ts";
import { readCatalog, readCatalogs } from "./read-catalog.ts";

const SCHEMA_CODES = [
  "bad_message",
  "bad_value",
  "missing_property",
  "unknown_property",
  "unknown_component",
  "unknown_function",
];

/** Every place in a value, as the container and the key. */
function placesIn(value) {
  return typeof value !== "object" || value === null
    ? []
    : Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])]);
}

test.each(PROTOCOLS.filter(({ name }) => name !== "0.9.1"))(
  "$name: dispatch by name gives plain Ajv's verdict on mutants of good messages",
  (protocol) => {
    const { name, common, envelope, catalogs: [basic], keys: { call } } = protocol;
    const ajv = addFormats(new Ajv2020({ strict: false }));
    ajv.addSchema(common).addSchema({ ...basic, $id: common.$id.replace("common_types", "catalog") });
    const plain = ajv.compile(envelope.schema);

    const spell = name === "1.0" ? asV1 : (value) => value;
    const messages = [
      ...officialExamples(["basic"], name === "1.0" ? SCHEMAS_1 : undefined).flatMap(({ messages }) => messages),
      ...PASSING_REPLIES.flatMap((line) => spell(validateReply(line.reply, line).messages)),
    ];
    const componentsOf = ({ createSurface, updateComponents = createSurface }) => updateComponents?.components;
    const components = messages.flatMap((message) => componentsOf(message) ?? []);
    const calling = components.filter((component) => JSON.stringify(component).includes(`"${call}"`));
    const seeds = [
      messages.filter((message) => !componentsOf(message)),
      ...[components, calling].map((list) =>
        list.map((each) => ({ ...update([each]), version: protocol.versions[0] }))
      ),
    ];
    const parts = placesIn(components);
    // Plain Ajv takes `__proto__` for an evaluated property under v1.0's schemas.
    const keys = fc.constantFrom(
      ...new Set(parts.map(([, key]) => key)),
      "returnType",
      name === "1.0" ? "@metadata" : "__proto__",
    );
    const { components: componentSchemas, functions } = basic;
    const values = fc.oneof(
      fc.constantFrom(undefined, null, 1.5, -1, true, "", [], {}, [null], { [call]: 1 }, "boolean", "string", "void"),
      fc.constantFrom(...Object.keys(componentSchemas), ...Object.keys(functions)),
      fc.constantFrom(...placesIn(calling).map(([holder, key]) => holder[key])),
    );
    const verdicts = { true: 0, false: 0 };
    fc.assert(
      fc.property(
        fc.oneof(...seeds.map((list) => fc.constantFrom(...list))),
        fc.nat(),
        fc.option(keys, { freq: 2 }),
        values,
        (seed, at, newKey, value) => {
          const draft = structuredClone(seed);
          const places = placesIn(draft);
          const [holder, key] = places[places.length - 1 - at % places.length];
          Object.defineProperty(holder, newKey ?? key, { value, enumerable: true });
          const mutant = JSON.parse(JSON.stringify(draft));
          const valid = plain(mutant);
          verdicts[valid]++;
          // v1.0's calls and reserved keys are also checked where its schemas take any value.
          const beyondSchemas = name === "1.0" && valid &&
            /"required"|"context"|"formatDate"/.test(JSON.stringify(mutant));
          const { errors } = validateReply(fenced(mutant), { protocol: name });
          if (!beyondSchemas) expect(errors.some(({ code }) => SCHEMA_CODES.includes(code))).toBe(!valid);
        },
      ),
      { seed: 1, numRuns: 3000 },
    );
    expect(Math.min(verdicts.true, verdicts.false)).toBeGreaterThan(250);
  },
);

test("a custom catalog validates components, and its schemas say which properties are children", async () => {
  const slots = { type: "array", items: { properties: { view: { $ref: "common_types.json#/$defs/ComponentId" } } } };
  const catalog = await readCatalog(catalogFile({
    catalogId: "example.com:charts",
    components: {
      Text: { $ref: `${BASIC_ID}#/components/Text` },
      Panel: { properties: { slots, outline: { properties: { path: { type: "string" } } } }, required: ["slots"] },
    },
  }));
  const codesOf = (...components) =>
    validateReply(fenced(create({ catalogId: catalog.id, theme: {} }), update(components)), { catalog }).errors.map((
      { code },
    ) => code);
  const panel = { id: "root", component: "Panel", slots: [{ view: "a" }], outline: { path: "M0 0" } };
  expect(codesOf(panel, { id: "a", component: "Text", text: { path: "/a" } })).toEqual([]);
  expect(codesOf(panel)).toEqual(["dangling_reference"]);
  expect(codesOf(panel, { id: "a", component: "Divider" })).toEqual(["unknown_component"]);
  expect(codesOf({ component: "Panel", slots: [] })).toEqual(["missing_property"]);
});

test.each([
  [{ catalogId: "x" }, "is not an A2UI catalog: components"],
  [{ components: {} }, "has no catalogId"],
  [{ catalogId: "x", components: { A: { $ref: "#/$defs/gone" } } }, "has a schema that cannot be used"],
  [{ catalogId: "x", components: { A: { required: "id" } } }, "has a schema that cannot be used"],
  [{ catalogId: "x", components: { A: { $ref: "#/components/A" } } }, "has a schema that cannot be used"],
])("a catalog that cannot be used is refused when it is read: %#", async (content, message) => {
  await expect(readCatalog(catalogFile(content))).rejects.toThrow(message);
});

const UNTYPED = {
  catalogId: "loose",
  components: {
    Stack: { type: "object", properties: { children: { type: "array", items: { type: "string" } } } },
    Frame: { properties: { child: { type: "string" }, footer: {} } },
    Pages: { type: "object" },
    Label: { properties: { text: {}, tone: { enum: ["a", "b"] } } },
  },
};

test.each(["0.9", "1.0"])(
  "%s: where a catalog gives no types, children and bindings are known by name and shape",
  async (name) => {
    const catalog = await readCatalog(catalogFile(UNTYPED));
    const codesOf = (...components) => {
      const messages = [create({ catalogId: "loose" }), update(components)];
      const { errors } = validateReply(fenced(...name === "1.0" ? asV1(messages) : messages), {
        catalog,
        strict: true,
      });
      return errors.map(({ code }) => code);
    };
    const root = (component, rest) => ({ id: "root", component, ...rest });
    const label = (id, rest) => ({ id, component: "Label", ...rest });
    expect(codesOf(root("Stack", { children: ["a", "b"] }), label("a"), label("b", { text: "root" }))).toEqual([]);
    expect(codesOf(root("Stack", { children: ["a", "gone"] }), label("a"))).toEqual(["dangling_reference"]);
    expect(codesOf(root("Frame", { child: "root" }))).toEqual(["cycle"]);
    expect(codesOf(root("Frame", { footer: "a" }), label("a"))).toEqual([]);
    expect(codesOf(root("Frame", { footer: "root" }))).toEqual([]);
    expect(codesOf(root("Pages", { pages: [{ title: "x", child: "a" }] }), label("a"))).toEqual([]);
    expect(
      codesOf(root("Pages", { items: { componentId: "a", path: "/rows" } }), label("a", { text: { path: "name" } })),
    ).toEqual([]);
    expect(codesOf(root("Label", { text: "a", tone: "a" }), label("a"))).toEqual(["orphan"]);
    expect(codesOf(root("Label", { text: { path: "/a~2" } }))).toEqual(["bad_path"]);
  },
);

test("a catalog's own copy of a common type, or a local reference to one, is that type", async () => {
  const properties = { first: { $ref: "#/$defs/ComponentId" }, rest: { $ref: "#/$defs/ChildList" } };
  const $defs = { ComponentId: { type: "string" } };
  const catalog = await readCatalog(catalogFile({ catalogId: "c", components: { Pair: { properties } }, $defs }));
  const reply = fenced(
    create({ catalogId: "c" }),
    update([{ id: "root", component: "Pair", first: "a", rest: ["b"] }]),
  );
  expect(validateReply(reply, { catalog }).errors.map(({ code }) => code)).toEqual([
    "dangling_reference",
    "dangling_reference",
  ]);
});

test.each([
  [{ protocolVersion: "1.0", components: {} }, "is for A2UI 1.0, not 0.9: pass --protocol 1.0"],
  [{ functions: { f: { properties: { "@call": { const: "f" } } } } }, "is for A2UI 1.0, not 0.9"],
  [{ protocolVersion: "0.8", components: {} }, "is for A2UI 0.8, which is not supported"],
])("a catalog of another version than the required one is refused: %#", async (content, message) => {
  await expect(readCatalogs(catalogFile({ catalogId: "x", ...content }), PROTOCOLS[0])).rejects.toThrow(message);
});
