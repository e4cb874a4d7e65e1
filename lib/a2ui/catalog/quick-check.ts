import { isObject, type JsonObject } from "../json.ts";
import { resolveRef, type SchemaSet } from "./schema-set.ts";

type Test = (value: unknown) => boolean;

const TYPES: Record<string, Test> = {
  object: isObject,
  array: Array.isArray,
  string: (value) => typeof value === "string",
  number: (value) => typeof value === "number",
  integer: Number.isInteger,
  boolean: (value) => typeof value === "boolean",
  null: (value) => value === null,
};
const OF_MEMBERS = ["properties", "required", "additionalProperties", "unevaluatedProperties"];
const NO_TEST = new Set([
  ...OF_MEMBERS,
  ..."$ref allOf title description default returnType requiresUserActivation allowedCallers allowedParents allowedChildren"
    .split(" "),
]);

/**
 * Passes what is sure to match a schema, and leaves all else to Ajv: whatever fails, and whatever meets a keyword that
 * is not among the plain ones here. Ajv's code for a catalog takes about as long to generate as ten thousand
 * messages take to check, and good messages do not need it.
 */
export class QuickCheck {
  readonly #schemas: SchemaSet;
  readonly #isGoodCall: (call: JsonObject) => boolean;
  readonly #tests = new Map<unknown, Test>();
  /** How often a test could not be exact. */
  #doubts = 0;
  readonly #doubt = () => (this.#doubts++, false);

  constructor(schemas: SchemaSet, isGoodCall: (call: JsonObject) => boolean) {
    [this.#schemas, this.#isGoodCall] = [schemas, isGoodCall];
  }

  passes(schema: unknown, value: unknown): boolean {
    const doubts = this.#doubts;
    return this.#testOf(schema)(value) && this.#doubts === doubts;
  }

  #testOf(schema: unknown): Test {
    let test = this.#tests.get(schema);
    if (test) return test;
    // For a schema that refers to itself.
    this.#tests.set(schema, (value) => test!(value));
    const parts = this.#partsOf(schema);
    const tests = [
      ...new Set(parts.flatMap((part) => Object.keys(part).flatMap((keyword) => this.#keyword(part, keyword)))),
    ];
    if (parts.some((part) => OF_MEMBERS.some((keyword) => keyword in part))) {
      const needsObject = tests[0] === TYPES.object;
      tests.splice(0, Number(needsObject), this.#members(parts, needsObject));
    }
    test = tests.length === 0 ? () => true : tests.reduce((a, b) => (value) => a(value) && b(value));
    this.#tests.set(schema, test);
    return test;
  }

  /** A schema with all that it includes. */
  #partsOf(schema: unknown, followed: unknown[] = []): JsonObject[] {
    if (!isObject(schema) || followed.includes(schema)) return schema === true ? [] : [{ unknown: true }];
    const { $ref, allOf = [] } = schema;
    const included = [
      ...typeof $ref === "string" ? [resolveRef(this.#schemas, $ref) ?? false] : [],
      ...allOf as unknown[],
    ];
    return [schema, ...included.flatMap((each) => this.#partsOf(each, [...followed, schema]))];
  }

  #keyword(part: JsonObject, keyword: string): Test | [] {
    const given = part[keyword];
    const listed = [given].flat() as unknown[];
    switch (keyword) {
      case "type":
        return typeof given === "string" && TYPES[given] || this.#doubt;
      case "const":
        return typeof given === "object" ? this.#doubt : (value) => value === given;
      case "enum":
        return listed.some((each) => typeof each === "object") ? this.#doubt : (value) => listed.includes(value);
      case "minimum":
        return (value) => typeof value !== "number" || value >= Number(given);
      case "minItems":
        return (value) => !Array.isArray(value) || value.length >= Number(given);
      case "items": {
        const test = this.#testOf(given);
        return (value) => !Array.isArray(value) || value.every(test);
      }
      case "anyOf":
      case "oneOf": {
        const [tests, most] = [listed.map((branch) => this.#testOf(branch)), keyword === "oneOf" ? 1 : Infinity];
        // Most unions are of a string and some objects, and most values are the string.
        const types = listed.map((branch) => this.#partsOf(branch).find(({ type }) => type)?.type);
        const takesAnyString = tests[0] === TYPES.string && types.slice(1).every((type) => type === "object");
        return (value) => {
          if (takesAnyString && typeof value === "string") return true;
          let matches = 0;
          for (let i = 0; i < tests.length; i++) if (tests[i](value)) matches++;
          return matches >= 1 && matches <= most;
        };
      }
      case "not": {
        const test = this.#testOf(given);
        return (value) => !test(value);
      }
      case "propertyNames": {
        const test = this.#testOf(given);
        return (value) => !isObject(value) || Object.keys(value).every(test);
      }
      case "pattern": {
        const pattern = new RegExp(String(given), "u");
        return (value) => typeof value !== "string" || pattern.test(value);
      }
      case "dispatch":
        return (value) => !isObject(value) || this.#isGoodCall(value) || this.#doubt();
      default:
        return NO_TEST.has(keyword) ? [] : this.#doubt;
    }
  }

  /** One pass over an object's members, for the parts of a schema together. */
  #members(parts: JsonObject[], needsObject: boolean): Test {
    const required = new Set(parts.flatMap(({ required = [] }) => required as string[]));
    const propertiesOf = ({ properties = {} }: JsonObject) => properties as JsonObject;
    const memberTest = (name?: string): Test => {
      const lists = (part: JsonObject) => name !== undefined && Object.hasOwn(propertiesOf(part), name);
      const schemas = parts.map((part) => lists(part) ? propertiesOf(part)[name!] : part.additionalProperties ?? true);
      if (schemas.includes(false)) return parts.some((part) => "patternProperties" in part) ? this.#doubt : () => false;
      // A branch of a union may have evaluated it, which is for Ajv to say.
      const isLeftOver = (part: JsonObject) =>
        (part.unevaluatedProperties ?? true) !== true && !this.#partsOf(part).some(lists);
      if (parts.some(isLeftOver)) return this.#doubt;
      const tested = schemas.filter((schema) => schema !== true);
      return this.#testOf(tested.length === 1 ? tested[0] : { allOf: tested });
    };
    const names = [...required, ...parts.flatMap((part) => Object.keys(propertiesOf(part)))];
    const members = new Map(
      names.map((name) => [name, { needed: Number(required.has(name)), test: undefined as Test | undefined }]),
    );
    let others: Test | undefined;
    return (value) => {
      if (!isObject(value)) return !needsObject;
      let found = 0;
      for (const name in value) {
        const member = members.get(name);
        if (!(member ? member.test ??= memberTest(name) : others ??= memberTest())(value[name])) return false;
        found += member?.needed ?? 0;
      }
      return found === required.size;
    };
  }
}
