import { expect, test } from "bun:test";
import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { QuickCheck } from "./quick-check.ts";

const name = fc.constantFrom("a", "b", "c");
const scalar = fc.constantFrom(null, true, 0, 1.5, 2, "", "a", "b");
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    scalar,
    fc.array(tie("value"), { maxLength: 2 }),
    fc.dictionary(name, tie("value"), { noNullPrototype: true }),
  ),
}));
const { schema } = fc.letrec((tie) => {
  const branches = fc.array(tie("schema"), { minLength: 1, maxLength: 3 });
  const plain = {
    type: fc.constantFrom("object", "array", "string", "number", "integer", "boolean", "null", ["string", "null"]),
    const: value,
    enum: fc.array(value, { minLength: 1, maxLength: 3 }),
    required: fc.uniqueArray(name, { maxLength: 2 }),
    minimum: fc.constant(1),
    maximum: fc.constant(1),
    minItems: fc.constant(1),
    pattern: fc.constant("^a"),
    $ref: fc.constant("shared#/$defs/hasB"),
  };
  const nested = {
    properties: fc.dictionary(name, tie("schema"), { noNullPrototype: true }),
    patternProperties: fc.record({ "^c": tie("schema") }, { noNullPrototype: true }),
    prefixItems: branches,
    ...Object.fromEntries(["allOf", "anyOf", "oneOf"].map((keyword) => [keyword, branches])),
    ...Object.fromEntries(
      ["additionalProperties", "unevaluatedProperties", "items", "not", "propertyNames"].map((
        keyword,
      ) => [keyword, tie("schema")]),
    ),
  };
  const some = (keywords) =>
    fc.array(fc.oneof(...Object.entries(keywords).map(([keyword, given]) => given.map((each) => [keyword, each]))), {
      maxLength: 3,
    }).map(Object.fromEntries);
  return {
    schema: fc.oneof({ maxDepth: 2 }, fc.oneof(fc.boolean(), some(plain)), some({ ...plain, ...nested }), some(nested)),
  };
});

test("whatever it passes, Ajv passes too, for any schema", () => {
  const shared = { $id: "shared", $defs: { hasB: { properties: { b: { type: "string" } } } } };
  const ajv = new Ajv2020({
    strict: false,
    meta: false,
    validateSchema: false,
    code: { optimize: false },
    schemas: [shared],
  });
  let passes = 0;
  fc.assert(
    fc.property(schema, fc.array(value, { minLength: 10, maxLength: 10 }), (schema, values) => {
      const quick = new QuickCheck({ shared }, () => true);
      const passed = values.filter((each) => quick.passes(schema, each));
      passes += passed.length;
      expect(passed.filter((each) => !ajv.validate(schema, each))).toEqual([]);
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(passes).toBeGreaterThan(2000);
});
