import type { Catalog } from "../catalog/catalog.ts";
import type { Protocol } from "../versions/protocol.ts";
import { DataModel, type DataPath, resolvePath } from "./data-model.ts";
import type { Component } from "./read-component.ts";

/** What a reply has built on one surface. */
export interface Surface {
  id: string;
  protocol: Protocol;
  /** Null if the reply named an unknown catalog. Undefined if it named none, so each component and call must name one. */
  catalog?: Catalog | null;
  /** An `earlier` surface existed before the reply, with unknown content. A `missing` one was used but never created. */
  origin: "created" | "earlier" | "missing";
  components: Map<string, Component>;
  data: DataModel;
  /** The messages that were addressed to the surface, valid or not, in order. */
  messages: unknown[];
}

export function emptySurface(
  id: string,
  protocol: Protocol,
  catalog: Surface["catalog"],
  origin: Surface["origin"],
): Surface {
  const data = new DataModel({ partial: origin !== "created" });
  return { id, protocol, catalog, origin, components: new Map(), data, messages: [] };
}

/**
 * Returns the components that are reachable from `roots`, each with the scope that its relative paths start from. The
 * scope is empty outside templates. A shared child takes the scope of the parent that is closest to a root.
 */
export function reachable({ components }: Surface, roots: string[] = ["root"]): Map<Component, DataPath> {
  const scopes = new Map<Component, DataPath>();
  for (const id of roots) if (components.has(id)) scopes.set(components.get(id)!, []);
  // A Map's iterator also visits the entries added during the loop, which makes this a breadth-first search.
  for (const [{ children }, scope] of scopes) {
    for (const { id, template } of children) {
      const child = components.get(id);
      if (!child || scopes.has(child)) continue;
      scopes.set(child, template === undefined ? scope : [...resolvePath(template, scope), null]);
    }
  }
  return scopes;
}

/** Gives a parent to each orphan whose id appears in an untyped property of a reachable component. */
export function adoptMentioned({ components, origin }: Surface): void {
  const all = [...components.values()];
  if (all.every(({ mentions }) => mentions.length === 0)) return;
  const placedIds = new Set(["root", ...all.flatMap(({ children }) => children.map(({ id }) => id))]);
  const parents = new Set(origin === "created" ? all.filter(({ id }) => id === "root") : all);
  for (const parent of parents) {
    placedIds.add(parent.id);
    for (const mention of parent.mentions) {
      if (placedIds.has(mention.id) || !components.has(mention.id)) continue;
      placedIds.add(mention.id);
      parent.children.push(mention);
    }
    for (const { id } of parent.children) if (components.has(id)) parents.add(components.get(id)!);
  }
}
