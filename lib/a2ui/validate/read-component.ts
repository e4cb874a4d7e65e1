import type { Catalog } from "../catalog/catalog.ts";
import type { Layout, Slot } from "../catalog/find-slots.ts";
import type { Place } from "../diagnostics.ts";
import { isObject, type JsonObject, member, pointerStep } from "../json.ts";

/** A component, with what it refers to. Each `pointer` is relative to the component. */
export interface Component {
  id: string;
  json: JsonObject;
  place: Place;
  catalog: Catalog;
  /** Undefined if the catalog has no such component. */
  layout?: Layout;
  /** If `template` is set, the child is repeated for each item of the list at that path. */
  children: { id: string; pointer: string; template?: string }[];
  /** A binding is `untyped` if it is in a property whose schema has none of the protocol's types. */
  bindings: { path: string; pointer: string; untyped?: boolean }[];
  calls: { name: string; json: JsonObject; pointer: string }[];
  /** The names of the events that the component sends. */
  actions: string[];
  /** The objects in dynamic or untyped properties that are neither bindings nor calls. */
  literals: { json: JsonObject; pointer: string }[];
  /** The strings in untyped properties, any of which may be the id of a child. */
  mentions: { id: string; pointer: string }[];
}

/** Collects a component's references. Values of the wrong shape are skipped, since the schema reports them. */
export function readComponent(id: string, json: JsonObject, place: Place, catalog: Catalog): Component {
  const layout = catalog.layoutOf(json.component);
  const component: Component = {
    id,
    json,
    place,
    catalog,
    layout,
    children: [],
    bindings: [],
    calls: [],
    actions: [],
    literals: [],
    mentions: [],
  };
  if (!layout) return component;
  const { slots, typed } = layout;
  for (const key of Object.keys(json)) {
    const value = json[key];
    for (const slot of slots.get(key) ?? []) readSlot(component, slot, value, 1, slot.firstStep);
    if (typed && !typed.has(key)) readUntyped(component, key, value, pointerStep(key));
  }
  for (const slot of slots.get(null) ?? []) readSlot(component, slot, json, 0, "");
  return component;
}

/** Follows a slot's keys, starting at the index `depth`, and reads each value that they lead to. */
function readSlot(component: Component, slot: Slot, value: unknown, depth: number, pointer: string): void {
  if (depth === slot.keys.length) return READERS[slot.kind](component, value, pointer);
  if (typeof value !== "object" || value === null) return;
  const key = slot.keys[depth];
  for (const name of key === null ? Object.keys(value) : [key]) {
    const inner = member(value, name);
    if (inner !== undefined) readSlot(component, slot, inner, depth + 1, pointer + pointerStep(name));
  }
}

const READERS: Record<Slot["kind"], (component: Component, value: unknown, pointer: string) => void> = {
  child(component, id, pointer) {
    if (typeof id === "string") component.children.push({ id, pointer, template: undefined });
  },
  children(component, list, pointer) {
    if (Array.isArray(list)) {
      for (let i = 0; i < list.length; i++) READERS.child(component, list[i], `${pointer}/${i}`);
    } else if (isTemplate(list)) {
      component.children.push({ id: list.componentId, pointer: `${pointer}/componentId`, template: list.path });
      component.bindings.push({ path: list.path, pointer: `${pointer}/path` });
    }
  },
  dynamic(component, value, pointer) {
    if (typeof value !== "object" || value === null) return;
    const { keys, reservesKeys } = component.catalog.protocol;
    const { [keys.call]: name, [keys.path]: path, args } = value as JsonObject;
    if (typeof name === "string") {
      component.calls.push({ name, json: value as JsonObject, pointer });
      for (const [key, argument] of Object.entries(isObject(args) ? args : {})) {
        const at = `${pointer}/args${pointerStep(key)}`;
        if (Array.isArray(argument)) argument.forEach((item, i) => READERS.dynamic(component, item, `${at}/${i}`));
        else READERS.dynamic(component, argument, at);
      }
    } else if (typeof path === "string") component.bindings.push({ path, pointer: `${pointer}/${keys.path}` });
    else if (reservesKeys) {
      if (isObject(value)) component.literals.push({ json: value, pointer });
      for (const [key, inner] of Object.entries(value)) READERS.dynamic(component, inner, pointer + pointerStep(key));
    }
  },
  action(component, action) {
    const name = member(member(action, "event"), "name");
    if (typeof name === "string") component.actions.push(name);
  },
};

function isTemplate(value: unknown): value is { componentId: string; path: string } {
  return isObject(value) && typeof value.componentId === "string" && typeof value.path === "string";
}

const CHILD_KEY = /^(child|children|componentId)$|[a-z](Child|Children)$/;
const WORDING_KEY = /^(text|title|label|description|name|icon|url|path|value|key|id|type|variant|size|color|style)$/i;

/**
 * Guesses from its name and shape what an untyped property refers to, as the SDK does. It looks for children only if
 * the component's schema has no property for them.
 */
function readUntyped(component: Component, key: string, value: unknown, pointer: string): void {
  const { catalog: { protocol }, layout } = component;
  const mayBeChild = !layout!.hasChildSlots;
  if (typeof value === "string" && mayBeChild) {
    if (CHILD_KEY.test(key)) READERS.child(component, value, pointer);
    else if (!WORDING_KEY.test(key)) component.mentions.push({ id: value, pointer });
  } else if (Array.isArray(value)) value.forEach((item, i) => readUntyped(component, key, item, `${pointer}/${i}`));
  else if (mayBeChild && isTemplate(value)) READERS.children(component, value, pointer);
  else if (isObject(value)) {
    const { path, call } = protocol.keys;
    if (protocol.reservesKeys && (path in value || call in value)) return READERS.dynamic(component, value, pointer);
    if (protocol.reservesKeys) component.literals.push({ json: value, pointer });
    if (typeof value[call] === "string") component.calls.push({ name: value[call], json: value, pointer });
    if (typeof value[path] === "string" && Object.keys(value).length === 1) {
      component.bindings.push({ path: value[path], pointer: `${pointer}/${path}`, untyped: true });
    }
    READERS.action(component, value, pointer);
    for (const [name, inner] of Object.entries(value)) readUntyped(component, name, inner, pointer + pointerStep(name));
  }
}
