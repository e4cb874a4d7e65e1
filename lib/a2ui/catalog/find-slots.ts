import { isObject } from "../json.ts";
import { resolveRef, type SchemaSet } from "./schema-set.ts";

/** A place in a component where its schema puts one of the protocol's types. A null key stands for every member. */
export interface Slot {
  kind: "child" | "children" | "dynamic" | "action";
  keys: (string | null)[];
}

const KINDS: [RegExp, Slot["kind"]][] = [
  [/^common#.*\/ComponentId$/, "child"],
  [/^common#.*\/ChildList$/, "children"],
  [/^common#.*\/(Dynamic\w+|DataBinding|FunctionCall)$/, "dynamic"],
  [/^common#.*\/Action$/, "action"],
];

/** Reads from a component's schema where it may name children, bind data, call functions and fire actions. */
export function findSlots(schemas: SchemaSet, component: unknown): Slot[] {
  const slots = new Map<string, Slot>();
  const visit = (schema: unknown, keys: Slot["keys"], followed: string[]) => {
    if (!isObject(schema) || (keys.length === 1 && keys[0] === "id")) return;
    const ref = schema.$ref;
    if (typeof ref === "string" && !followed.includes(ref)) {
      const kind = KINDS.find(([pattern]) => pattern.test(ref))?.[1];
      if (kind) slots.set(JSON.stringify([kind, keys]), { kind, keys });
      if (!kind || kind === "action") visit(resolveRef(schemas, ref), keys, [...followed, ref]);
    }
    const { allOf, anyOf, oneOf, then, else: otherwise, properties, items, additionalProperties } = schema;
    for (const part of [allOf, anyOf, oneOf, then, otherwise].flat()) visit(part, keys, followed);
    for (const [key, property] of Object.entries(properties ?? {})) visit(property, [...keys, key], followed);
    for (const each of [items, additionalProperties]) visit(each, [...keys, null], followed);
  };
  visit(component, [], []);
  return [...slots.values()];
}
