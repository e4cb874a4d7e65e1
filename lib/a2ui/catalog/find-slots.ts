import { groupBy } from "../../base/group-by.ts";
import { isObject, type JsonObject, pointerStep } from "../json.ts";
import type { Protocol } from "../versions/protocol.ts";
import { type CatalogSchema, resolveRef, type SchemaSet, schemaSet } from "./schema-set.ts";

/** A place in a component where its schema puts one of the protocol's types. A null key stands for every member. */
export interface Slot {
  kind: "child" | "children" | "dynamic" | "action";
  keys: (string | null)[];
  /** The first key, as a step of a JSON Pointer. */
  firstStep: string;
}

/** Where a kind of component refers to things. */
export interface Layout {
  /** Its schema, as the catalog has it. */
  definition: JsonObject;
  /** By the property that they lie in, with null for any. */
  slots: Map<string | null, Slot[]>;
  /** Where properties without one of the protocol's types are searched too: those that need not be. */
  typed?: Set<string | null>;
  /** Whether its schema says where children go. */
  hasChildSlots: boolean;
}

/** A catalog may hold copies of the common types. */
const KINDS: [RegExp, Slot["kind"]][] = [
  [/\/\$defs\/ComponentId$/, "child"],
  [/\/\$defs\/ChildList$/, "children"],
  [/\/\$defs\/(Dynamic(Value|String|Number|Boolean|StringList)|DataBinding|FunctionCall)$/, "dynamic"],
  [/\/\$defs\/Action$/, "action"],
];

/** The layout of each of a catalog's components, by name. To `guess` is to search untyped properties too. */
export function layoutsOf(
  catalog: CatalogSchema,
  protocol: Protocol,
  { guess }: { guess: boolean },
): Map<unknown, Layout> {
  const { schemas, dispatch } = schemaSet(catalog, protocol);
  const components = Object.entries(schemas.catalog.components as Record<string, JsonObject>);
  return new Map(components.map(([name, definition]) => {
    const { found, listed } = findSlots(schemas, { allOf: dispatch.component(definition) });
    const slots = groupBy(found, ({ keys }) => keys[0]);
    const { catalogId, metadata } = protocol.componentKeys;
    const typed = guess ? new Set(["id", "component", catalogId, metadata, ...listed, ...slots.keys()]) : undefined;
    return [name, { definition, slots, typed, hasChildSlots: found.some(({ kind }) => kind.startsWith("child")) }];
  }));
}

/**
 * Reads from a component's schema where it may name children, bind data, call functions and fire actions; and which
 * properties have their values `listed`, and so refer to nothing.
 */
function findSlots(schemas: SchemaSet, component: unknown): { found: Slot[]; listed: Slot["keys"] } {
  const slots = new Map<string, Slot>();
  const listed: Slot["keys"] = [];
  const visit = (schema: unknown, keys: Slot["keys"], followed: string[]) => {
    if (!isObject(schema) || (keys.length === 1 && keys[0] === "id")) return;
    if (keys.length === 1 && ("enum" in schema || "const" in schema)) listed.push(keys[0]);
    const ref = schema.$ref;
    if (typeof ref === "string" && !followed.includes(ref)) {
      const kind = keys.length > 0 ? KINDS.find(([pattern]) => pattern.test(ref))?.[1] : undefined;
      if (kind) slots.set(JSON.stringify([kind, keys]), { kind, keys, firstStep: pointerStep(keys[0] ?? "") });
      if (!kind || kind === "action") visit(resolveRef(schemas, ref), keys, [...followed, ref]);
    }
    const { allOf, anyOf, oneOf, then, else: otherwise, properties, items, additionalProperties } = schema;
    for (const part of [allOf, anyOf, oneOf, then, otherwise].flat()) visit(part, keys, followed);
    for (const [key, property] of Object.entries(properties ?? {})) visit(property, [...keys, key], followed);
    for (const each of [items, additionalProperties]) visit(each, [...keys, null], followed);
  };
  visit(component, [], []);
  return { found: [...slots.values()], listed };
}
