import { below, type Diagnostics, isEarlier, type Place } from "../../diagnostics.ts";
import { member, quote } from "../../json.ts";
import type { DataPath } from "../../validate/data-model.ts";
import type { Component } from "../../validate/read-component.ts";
import type { Surface } from "../../validate/surface.ts";

/** An identifier as Unicode Standard Annex 31 defines it. */
const IDENTIFIER = /^[\p{XID_Start}_]\p{XID_Continue}*$/u;

/** Checks the rules of v1.0 that its schemas don't express. What only the SDK refuses is a warning, unless `strict`. */
export function checkSurface(
  surface: Surface,
  scopes: Map<Component, DataPath>,
  diagnostics: Diagnostics,
  strict: boolean,
): void {
  let hasCustomComponent = false;
  // A reply is not failed for a problem in an earlier turn.
  const level = (place: Place) => strict && !isEarlier(place) ? "error" : "warn";
  for (const component of surface.components.values()) {
    const { id, place, calls } = component;
    hasCustomComponent ||= !component.catalog.isOfficial;
    // The schemas and the specification allow any id, but the official packages accept only identifiers.
    if (!IDENTIFIER.test(id)) {
      const message = `the official SDK and renderer refuse the id ${quote(id)}: use letters, digits and underscores`;
      diagnostics[level(place)](below(place, "/id"), "bad_id", message);
    }
    for (const { name, pointer } of calls) {
      if (name === "@index" && scopes.get(component)?.length === 0) {
        diagnostics.error(below(place, pointer), "misplaced_index", "@index works only inside a template");
      }
    }
  }
  const lacksCatalog = ({ json, calls }: Component) =>
    !json["@catalogId"] || calls.some(({ name, json }) => !json.catalogId && !name.startsWith("@"));
  const uncatalogued = surface.catalog === undefined && [...surface.components.values()].find(lacksCatalog);
  if (uncatalogued) {
    const message =
      "a renderer will refuse this: the surface has no catalogId, so each component needs an @catalogId, and each call a catalogId";
    diagnostics[level(uncatalogued.place)](uncatalogued.place, "no_catalog", message);
  }
  // The official components have no `allowedParents` or `allowedChildren`.
  if (hasCustomComponent) checkComposition(surface, scopes, diagnostics);
}

function checkComposition(surface: Surface, scopes: Map<Component, DataPath>, diagnostics: Diagnostics): void {
  const root = surface.components.get("root");
  if (root) checkParent(root, "Surface", diagnostics);
  for (const parent of surface.origin === "created" ? scopes.keys() : surface.components.values()) {
    const allowed = allowedNames(parent, "allowedChildren");
    for (const { id, pointer } of parent.children) {
      const child = surface.components.get(id);
      if (!child) continue;
      checkParent(child, parent.json.component, diagnostics);
      if (!allowed || allowed.includes(child.json.component)) continue;
      const message = `${parent.json.component} holds only ${allowed.join(", ")}, not ${quote(child.json.component)}`;
      diagnostics.error(below(parent.place, pointer), "unallowed_child", message);
    }
  }
}

function checkParent(child: Component, parent: unknown, diagnostics: Diagnostics): void {
  const allowed = allowedNames(child, "allowedParents");
  if (!allowed || allowed.includes(parent)) return;
  const message = `${child.json.component} goes only in ${allowed.join(", ")}, not in ${quote(parent)}`;
  diagnostics.error(child.place, "unallowed_parent", message);
}

/** Returns a component's list of allowed parents or children. As in the SDK, an empty list means no restriction. */
function allowedNames({ layout }: Component, keyword: string): unknown[] | undefined {
  const names = layout?.definition[keyword];
  return Array.isArray(names) && names.length > 0 ? names : undefined;
}

export function mayCall(definition: unknown, caller: "agent" | "renderer"): boolean {
  return [`${caller}Only`, "rendererOrAgent"].includes(String(member(definition, "allowedCallers") ?? "rendererOnly"));
}
