import { below, type Diagnostics, type Place } from "../diagnostics.ts";
import { isObject, pointerStep, quote } from "../json.ts";
import type { Protocol } from "../versions/protocol.ts";
import type { Component } from "./read-component.ts";
import type { Surface } from "./surface.ts";

/** The SDK's limit on a tree of components, which `--strict` adds. */
export const MAX_TREE_DEPTH = 50;

/**
 * Checks a message against the limits on nested JSON and calls. It counts as the SDK does: the message is level 1, a
 * call without `args` adds no level of calls, and an action's `functionCall` adds one.
 */
export function checkNesting(message: unknown, place: Place, protocol: Protocol, diagnostics: Diagnostics): void {
  const { json: maxLevel, calls: maxCalls = Infinity } = protocol.nestingLimits;
  const callKey = protocol.keys.call;
  const find = (value: unknown, level: number, calls: number): { pointer: string; problem: string } | undefined => {
    if (level > maxLevel) {
      return { pointer: "", problem: `JSON is nested deeper than the limit of ${maxLevel} levels` };
    }
    if (typeof value !== "object" || value === null) return undefined;
    const members = value as Record<string, unknown>;
    const callArgsKey = callKey in value && "args" in value ? "args" : undefined;
    const nestingKey = isObject(members.functionCall) ? "functionCall" : callArgsKey;
    if (nestingKey && calls >= maxCalls) {
      return { pointer: "", problem: `calls are nested deeper than the limit of ${maxCalls}` };
    }
    for (const key in members) {
      const excess = find(members[key], level + 1, key === nestingKey ? calls + 1 : calls);
      if (excess) return { ...excess, pointer: pointerStep(key) + excess.pointer };
    }
    return undefined;
  };
  const excess = find(message, 1, 0);
  if (excess) diagnostics.error(below(place, excess.pointer), "too_deep", excess.problem);
}

/** Checks the tree's depth. The root is level 0, a shared child counts at its deepest position, and cycles are ignored. */
export function checkTreeDepth({ components }: Surface, diagnostics: Diagnostics): void {
  if (components.size <= MAX_TREE_DEPTH + 1) return;
  const parentsLeft = new Map<string, number>();
  for (const { children } of components.values()) {
    for (const { id } of children) parentsLeft.set(id, (parentsLeft.get(id) ?? 0) + 1);
  }
  let level: Component[] = [...components.values()].filter(({ id }) => !parentsLeft.has(id));
  for (let depth = 0; depth <= MAX_TREE_DEPTH; depth++) {
    level = level.flatMap(({ children }) => children).flatMap(({ id }) => {
      parentsLeft.set(id, parentsLeft.get(id)! - 1);
      return parentsLeft.get(id) === 0 ? components.get(id) ?? [] : [];
    });
  }
  if (level.length === 0) return;
  const [{ id, place }] = level;
  diagnostics.error(place, "too_deep", `${quote(id)} lies deeper than the limit of ${MAX_TREE_DEPTH} levels`);
}
