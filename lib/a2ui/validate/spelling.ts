import type { SchemaError } from "../catalog/explain-errors.ts";
import { below, type Diagnostics } from "../diagnostics.ts";
import { isObject, member, pointerKeys, pointerStep, quote } from "../json.ts";
import type { Protocol } from "../versions/protocol.ts";
import type { Component } from "./read-component.ts";

/** Returns an error's message, plus a hint if the faulty value uses the spelling of another version or snapshot. */
export function withSpelling({ pointer, code, message }: SchemaError, checked: unknown, protocol: Protocol): string {
  const keys = pointerKeys(pointer);
  const value = keys.reduce(member, checked);
  const isTemplate = member(value, "componentId") !== undefined;
  const words = [
    ...isObject(value) ? Object.keys(value).filter((key) => !(isTemplate && key === "path")) : [],
    ...code === "unknown_property" ? keys.slice(-1).filter((key) => key.startsWith("@")) : [],
  ];
  const hint = componentHint(code, keys, checked, protocol) ?? words.map(protocol.misspelling).find(Boolean);
  return hint ? `${message}; ${hint}` : message;
}

/** Returns a hint for an error that is caused by the spelling of one of a component's top-level keys. */
function componentHint(code: string, keys: string[], checked: unknown, protocol: Protocol): string | undefined {
  if (!isObject(checked) || !("component" in checked)) return undefined;
  if (code === "unknown_property" && keys.length === 1) return protocol.componentMisspelling(keys[0], checked);
  // If the key that names the component's catalog is misspelled, the component is looked up in the surface's catalog.
  const namesCatalog = code === "unknown_component" && "catalogId" in checked;
  return namesCatalog ? protocol.componentMisspelling("catalogId", checked) : undefined;
}

/** Checks the objects that a schema treats as plain data, for reserved keys and for misspelled bindings and calls. */
export function checkLiterals({ literals, place, catalog }: Component, diagnostics: Diagnostics): void {
  const { misspelling } = catalog.protocol;
  for (const { json, pointer } of literals) {
    const keys = Object.keys(json);
    const reserved = keys.find((key) => /^@(?!@)/.test(key));
    if (reserved !== undefined) {
      const hint = misspelling(reserved) ?? `for a key of your own, write ${quote("@" + reserved)}`;
      const message = `${quote(reserved)} is reserved; ${hint}`;
      diagnostics.error(below(place, pointer + pointerStep(reserved)), "unknown_property", message);
    } else if (["path", "call", "args,call"].includes(keys.sort().join())) {
      const message = `this is read as plain data; ${misspelling(keys.at(-1)!)}`;
      diagnostics.warn(below(place, pointer), "other_spelling", message);
    }
  }
}
