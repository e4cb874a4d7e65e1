import { below, type Diagnostics, isEarlier } from "../diagnostics.ts";
import { quote } from "../json.ts";
import { type DataPath, pointerProblem, resolvePath } from "./data-model.ts";
import { checkTreeDepth } from "./depth-limits.ts";
import type { Component } from "./read-component.ts";
import { adoptMentioned, reachable, type Surface } from "./surface.ts";

/**
 * Checks that a surface's components form a tree, which can be known only once the surface is deleted or the reply
 * ends. Missing and unused components are reported only if the surface is `complete`, meaning that all its components
 * are known. Returns the components that are reachable from the root, with their scopes.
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
  adoptMentioned(surface);
  const scopes = reachable(surface);
  // A parent that is no longer reachable still names its children, but does not count as their parent.
  const parents = hasRoot && complete ? scopes : new Set(surface.components.values());
  if (complete) checkReferences(surface, diagnostics);
  checkCycles(surface, diagnostics);
  checkSharing(surface, parents.keys(), diagnostics);
  if (strict) checkTreeDepth(surface, diagnostics);
  checkWeights(surface, parents.keys(), diagnostics);
  for (const component of surface.components.values()) {
    const { id, place } = component;
    checkBindings(surface, component, scopes.get(component), diagnostics);
    if (hasRoot && complete && !scopes.has(component) && !isEarlier(place)) {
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

/** A depth-first search with an explicit stack, since a chain of components can be far deeper than the call stack. */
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
  const forbidWeight = (id: string) => {
    const component = components.get(id);
    if (typeof component?.json.weight === "number" && component.catalog.hasWeight) misplaced.add(component);
  };
  forbidWeight("root");
  for (const { json, children } of parents) {
    if (json.component === "Row" || json.component === "Column") continue;
    for (const { id } of children) forbidWeight(id);
  }
  for (const { place } of misplaced) {
    diagnostics.error(below(place, "/weight"), "misplaced_weight", "only a child of a Row or Column has a weight");
  }
}

/** `scope` is undefined for an unreachable component. It may be meant for a template, so relative paths are allowed. */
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
