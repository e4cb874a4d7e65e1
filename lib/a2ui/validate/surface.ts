import type { Catalog } from "../catalog/catalog.ts";
import type { Protocol } from "../versions/protocol.ts";
import { DataModel, type DataPath, resolvePath } from "./data-model.ts";
import type { Component } from "./read-component.ts";

/** What a reply has built on one surface. */
export interface Surface {
  id: string;
  protocol: Protocol;
  /** Null if the reply named one that is not known. None if it leaves each component and call to name its own. */
  catalog?: Catalog | null;
  /** `earlier` surfaces hold components and data that the reply does not show; `missing` ones were never created. */
  origin: "created" | "earlier" | "missing";
  components: Map<string, Component>;
  data: DataModel;
  /** The valid or invalid messages that were addressed to it, in order. */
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
 * The components that can be reached from `roots`, each with the scope of its relative paths: empty outside templates.
 * A shared child has the scope of its nearest parent.
 */
export function reachable({ components }: Surface, roots: string[] = ["root"]): Map<Component, DataPath> {
  const scopes = new Map<Component, DataPath>();
  for (const id of roots) if (components.has(id)) scopes.set(components.get(id)!, []);
  const queue = [...scopes.keys()];
  for (let i = 0; i < queue.length; i++) {
    const { children } = queue[i];
    if (children.length === 0) continue;
    const scope = scopes.get(queue[i])!;
    for (const { id, template } of children) {
      const child = components.get(id);
      if (!child || scopes.has(child)) continue;
      scopes.set(child, template === undefined ? scope : [...resolvePath(template, scope), null]);
      queue.push(child);
    }
  }
  return scopes;
}

/** Makes children of the components that nothing holds, but that an untyped property of a shown component names. */
export function adoptMentioned({ components, origin }: Surface): void {
  const all = [...components.values()];
  const held = new Set(["root", ...all.flatMap(({ children }) => children.map(({ id }) => id))]);
  const parents = new Set(origin === "created" ? all.filter(({ id }) => id === "root") : all);
  for (const parent of parents) {
    held.add(parent.id);
    for (const mention of parent.mentions ?? []) {
      if (held.has(mention.id) || !components.has(mention.id)) continue;
      held.add(mention.id);
      parent.children.push(mention);
    }
    for (const { id } of parent.children) if (components.has(id)) parents.add(components.get(id)!);
  }
}
