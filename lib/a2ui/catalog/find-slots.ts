import { groupBy } from "../../base/group-by.ts";
import { isObject, type JsonObject, pointerStep } from "../json.ts";
import type { Protocol } from "../versions/protocol.ts";
import { type CatalogSchema, resolveRef, type SchemaSet, schemaSet } from "./schema-set.ts";

/** A position in a component where its schema expects one of the protocol's types, such as a child's id. */
export interface Slot {
  kind: "child" | "children" | "dynamic" | "action";
  /** The path from the component to the value. A null key matches every member of an object or list. */
  keys: (string | null)[];
  /** The first key, escaped as a step of a JSON Pointer. */
  firstStep: string;
}

/** Where one type of component holds its children, bindings, calls and actions. */
export interface Layout {
  /** The component's schema in the catalog. */
  definition: JsonObject;
  /** The slots, by top-level property. Null matches every property. */
  slots: Map<string | null, Slot[]>;
  /** The properties whose meaning the schema gives. If set, all other properties are searched for references too. */
  typed?: Set<string | null>;
  /** Whether the schema says which properties hold children. */
  hasChildSlots: boolean;
}

/** These match only the end of a `$ref`, because a catalog may hold copies of the common types. */
const KINDS: [RegExp, Slot["kind"]][] = [
  [/\/\$defs\/ComponentId$/, "child"],
  [/\/\$defs\/ChildList$/, "children"],
  [/\/\$defs\/(Dynamic(Value|String|Number|Boolean|StringList)|DataBinding|FunctionCall)$/, "dynamic"],
  [/\/\$defs\/Action$/, "action"],
];

/** Returns the layout of each of a catalog's components, by name. */
export function findLayouts(
  catalog: CatalogSchema,
  protocol: Protocol,
  { searchUntyped }: { searchUntyped: boolean },
): Map<unknown, Layout> {
  const { schemas, dispatch } = schemaSet(catalog, protocol);
  const components = Object.entries(schemas.catalog.components as Record<string, JsonObject>);
  return new Map(components.map(([name, definition]) => {
    const { slots, enumKeys } = findSlots(schemas, { allOf: dispatch.component(definition) });
    const slotsByKey = groupBy(slots, ({ keys }) => keys[0]);
    const { catalogId, metadata } = protocol.componentKeys;
    const typed = new Set(["id", "component", catalogId, metadata, ...enumKeys, ...slotsByKey.keys()]);
    const hasChildSlots = slots.some(({ kind }) => kind.startsWith("child"));
    return [name, { definition, slots: slotsByKey, typed: searchUntyped ? typed : undefined, hasChildSlots }];
  }));
}

/**
 * Reads from a component's schema where it may name children, bind data, call functions and fire actions. `enumKeys`
 * are the properties with a fixed list of values, which therefore refer to nothing.
 */
function findSlots(schemas: SchemaSet, component: unknown): { slots: Slot[]; enumKeys: Slot["keys"] } {
  const slots = new Map<string, Slot>();
  const enumKeys: Slot["keys"] = [];
  const visit = (schema: unknown, keys: Slot["keys"], followed: string[]) => {
    if (!isObject(schema) || (keys.length === 1 && keys[0] === "id")) return;
    if (keys.length === 1 && ("enum" in schema || "const" in schema)) enumKeys.push(keys[0]);
    const ref = schema.$ref;
    if (typeof ref === "string" && !followed.includes(ref)) {
      const kind = keys.length > 0 ? KINDS.find(([pattern]) => pattern.test(ref))?.[1] : undefined;
      if (kind) slots.set(JSON.stringify([kind, keys]), { kind, keys, firstStep: pointerStep(keys[0] ?? "") });
      if (!kind || kind === "action") visit(resolveRef(schemas, ref), keys, [...followed, ref]);
    }
    const { allOf, anyOf, oneOf, then, else: otherwise, properties, items, additionalProperties } = schema;
    for (const part of [allOf, anyOf, oneOf, then, otherwise].flat()) visit(part, keys, followed);
    for (const [key, property] of Object.entries(properties ?? {})) visit(property, [...keys, key], followed);
    for (const memberSchema of [items, additionalProperties]) visit(memberSchema, [...keys, null], followed);
  };
  visit(component, [], []);
  return { slots: [...slots.values()], enumKeys };
}
