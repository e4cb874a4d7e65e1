import { below, type Diagnostics, isEarlier } from "../diagnostics.ts";
import { quote } from "../json.ts";
import { type DataPath, pointerProblem, resolvePath } from "./data-model.ts";
import { checkTreeDepth } from "./depth-limits.ts";
import type { Component } from "./read-component.ts";
import { adoptMentioned, reachable, type Surface } from "./surface.ts";

/**
 * Checks what can be known only once a surface is deleted or the reply ends: that its components form a tree. Unless
 * they are known to be `complete`, none is reported as missing or unused. Gives those that the root holds.
 */
export function checkSurface(
  surface: Surface,
  diagnostics: Diagnostics,
  { complete, strict }: { complete: boolean; strict: boolean },
): Map<Component, DataPath> {
  const [first] = surface.components.values();
  if (!first) return new Map();
  const hasRoot = surface.components.has("root");
  if (!hasRoot && complete) {
    const place = { ...first.place, pointer: first.place.pointer.replace(/\/\d+$/, "") };
    diagnostics.error(place, "missing_root", `surface ${quote(surface.id)} has no component with the id "root"`);
  }
  let [hasMentions, hasWeights, references] = [false, false, 0];
  surface.components.forEach(({ mentions, json, children }) => {
    hasMentions ||= mentions !== undefined;
    hasWeights ||= json.weight !== undefined;
    references += children.length;
  });
  if (hasMentions) adoptMentioned(surface);
  const scopes = reachable(surface);
  // A parent that has been replaced still names its children, but no longer holds them.
  const parents = hasRoot && complete ? scopes : new Set(surface.components.values());
  // Reaching n components from the root takes n - 1 references. With none to spare, none dangles, loops or is shared.
  const isPlainTree = !hasMentions && scopes.size === surface.components.size && references === scopes.size - 1;
  if (!isPlainTree) {
    if (complete) checkReferences(surface, diagnostics);
    checkCycles(surface, diagnostics);
    checkSharing(surface, parents.keys(), diagnostics);
  }
  if (strict) checkTreeDepth(surface, diagnostics);
  if (hasWeights) checkWeights(surface, parents.keys(), diagnostics);
  for (const component of surface.components.values()) {
    const { id, place } = component;
    if (component.bindings.length > 0) checkBindings(surface, component, scopes.get(component), diagnostics);
    if (!isPlainTree && hasRoot && complete && !scopes.has(component) && !isEarlier(place)) {
      diagnostics[strict ? "error" : "warn"](place, "orphan", `${quote(id)} cannot be reached from the root`);
    }
  }
  surface.protocol.checkSurface?.(surface, scopes, diagnostics, strict);
  return scopes;
}

function checkReferences({ components }: Surface, diagnostics: Diagnostics): void {
  for (const { children, place } of components.values()) {
    for (const { id, pointer } of children) {
      if (components.has(id)) continue;
      diagnostics.error(below(place, pointer), "dangling_reference", `no component has the id ${quote(id)}`);
    }
  }
}

/** A depth-first search on a stack of its own, since a chain of components can be far longer than the call stack. */
function checkCycles({ components }: Surface, diagnostics: Diagnostics): void {
  const states = new Map<Component, "open" | "done">();
  for (const start of components.values()) {
    if (states.has(start)) continue;
    const stack = [{ component: start, next: 0 }];
    while (stack.length > 0) {
      const top = stack[stack.length - 1];
      const reference = top.component.children[top.next++];
      states.set(top.component, reference ? "open" : "done");
      if (!reference) stack.pop();
      const child = reference && components.get(reference.id);
      if (child && !states.has(child)) stack.push({ component: child, next: 0 });
      else if (child && states.get(child) === "open") {
        diagnostics.error(below(top.component.place, reference.pointer), "cycle", `${quote(child.id)} contains itself`);
      }
    }
  }
}

function checkSharing({ components }: Surface, parents: Iterable<Component>, diagnostics: Diagnostics): void {
  const placed = new Set<string>();
  for (const { children, place } of parents) {
    for (const { id, pointer } of children) {
      if (placed.has(id)) {
        diagnostics.warn(below(place, pointer), "shared_child", `${quote(id)} has more than one place`);
      } else if (components.has(id)) placed.add(id);
    }
  }
}

function checkWeights({ components }: Surface, parents: Iterable<Component>, diagnostics: Diagnostics): void {
  const misplaced = new Set<Component>();
  const allowNone = (id: string) => {
    const component = components.get(id);
    if (typeof component?.json.weight === "number" && component.catalog.hasWeight) misplaced.add(component);
  };
  allowNone("root");
  for (const { json, children } of parents) {
    if (json.component === "Row" || json.component === "Column") continue;
    for (const { id } of children) allowNone(id);
  }
  for (const { place } of misplaced) {
    diagnostics.error(below(place, "/weight"), "misplaced_weight", "only a child of a Row or Column has a weight");
  }
}

/** With no `scope`, the component is not under the root, and may or may not be meant for a template. */
function checkBindings(
  { data }: Surface,
  component: Component,
  scope: DataPath | undefined,
  diagnostics: Diagnostics,
): void {
  for (const { path, pointer, untyped = false } of component.bindings) {
    const problem = pointerProblem(path, { relative: untyped || scope?.length !== 0 }) ??
      (scope && !untyped && data.listProblem(resolvePath(path, scope)));
    if (problem) diagnostics.error(below(component.place, pointer), "bad_path", problem);
  }
}
