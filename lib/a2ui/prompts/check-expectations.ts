import { isObject, type JsonObject, member, pointerKeys, pointerStep } from "../json.ts";
import { resolvePath } from "../validate/data-model.ts";
import type { Component } from "../validate/read-component.ts";
import { reachable, type Surface } from "../validate/surface.ts";
import type { Validation } from "../validate/validate-reply.ts";
import { COMPONENT_KEYS } from "../versions/protocol.ts";
import type { Expectations } from "./prompt.ts";

/**
 * What a valid reply lacks of its prompt's expectations, a line each.
 *
 * - `components`: at least so many of each are shown. `properties`: each pattern fits a component that is shown.
 * - `forbidden_components`: the reply sends none of these, shown or not.
 * - `functions`, `bindings`, `actions`, `text`: what is shown calls, binds, sends or says each of these.
 * - `data`: a live surface ends with this value at this path; null asks for none.
 * - `messages`: each pattern fits a message.
 */
export function checkExpectations(expect: Expectations, { messages, surfaces }: Validation): string[] {
  const shown = shownContent(surfaces);
  const json = JSON.stringify;
  const lacking = <T>(wanted: T[] | undefined, has: (item: T) => boolean, say: (item: T) => string) =>
    (wanted ?? []).filter((item) => !has(item)).map(say);
  const count = (name: string) => shown.components.filter(({ component }) => component === name).length;
  const sent = new Set(messages.flatMap(componentsIn).map((component) => member(component, "component")));
  return [
    ...lacking(expect.forbidden_components, (name) => !sent.has(name), (name) => `${name} is forbidden, and is used`),
    ...lacking(
      Object.entries(expect.components ?? {}),
      ([name, least]) => count(name) >= least,
      ([name, least]) => `expected at least ${least} ${name}, found ${count(name)}`,
    ),
    ...lacking(
      expect.properties,
      (pattern) => shown.components.some((component) => fits(pattern, component)),
      (pattern) => `no component has ${json(pattern)}`,
    ),
    ...lacking(expect.functions, (name) => shown.functions.has(name), (name) => `the function ${name} is not called`),
    ...lacking(expect.bindings, (path) => shown.bindings.has(path), (path) => `nothing is bound to ${path}`),
    ...lacking(expect.actions, (name) => shown.actions.has(name), (name) => `nothing sends the event ${name}`),
    ...lacking(expect.text, (text) => shown.text.includes(text.toLowerCase()), (text) => `${json(text)} is not shown`),
    ...lacking(
      Object.entries(expect.data ?? {}),
      ([path, value]) => surfaces.some(({ data }) => fits(value, data.get(pointerKeys(path)) ?? null)),
      ([path, value]) => value === null ? `${path} still holds a value` : `${path} does not hold ${json(value)}`,
    ),
    ...lacking(
      expect.messages,
      (pattern) => messages.some((message) => fits(pattern, message)),
      (pattern) => `no message has ${json(pattern)}`,
    ),
  ];
}

function componentsIn(message: unknown): unknown[] {
  return ["createSurface", "updateComponents"].flatMap((kind) => member(member(message, kind), "components") ?? []);
}

const RESPELLED_KEY = new RegExp(`^(@?)(${["path", "call", ...COMPONENT_KEYS].join("|")})$`);

/**
 * Whether a value has all that a pattern has: an object may have more members, and a list more items at its end. A
 * key that 1.0 writes with "@" fits in either spelling, so that one pattern serves every version.
 */
function fits(pattern: unknown, value: unknown): boolean {
  if (typeof pattern !== "object" || pattern === null) return pattern === value;
  if (Array.isArray(pattern) ? !Array.isArray(value) : !isObject(value)) return false;
  const respelled = (key: string) => key.replace(RESPELLED_KEY, (_, at, word) => at ? word : `@${word}`);
  return Object.entries(pattern).every(([key, part]) =>
    fits(part, member(value, Object.hasOwn(value as object, key) ? key : respelled(key)))
  );
}

/** What the live surfaces put before a user. Orphans, and data that nothing is bound to, are not part of it. */
export interface ShownContent {
  components: JsonObject[];
  functions: Set<string>;
  /** Absolute paths, with `*` for each item of a template's list. */
  bindings: Set<string>;
  actions: Set<string>;
  /** Every literal and bound value, in lower case, a line each. */
  text: string;
}

/** Within `formatString`, a path or a function's name: after `${`, or as a named argument, which needs no `${`. */
const INTERPOLATION = /(?:\$\{|[(,]\s*\w+\s*:)\s*([^\s${}(),:'"]+)\s*(?=([(),}]))/g;
/** The properties of the official components that hold no words for the user. */
const WIRING = [
  ..."id component child children trigger content action variant".split(" "),
  ...["catalogId", "metadata", "path", "call"].flatMap((key) => [key, `@${key}`]),
];

function shownContent(surfaces: Surface[]): ShownContent {
  const shown = { components: [] as JsonObject[], functions: new Set<string>(), actions: new Set<string>() };
  const bindings = new Set<string>();
  const words: string[] = [];
  for (const surface of surfaces) {
    for (const [component, scope] of reachable(surface, rootsOf(surface))) {
      shown.components.push(component.json);
      for (const action of component.actions) shown.actions.add(action);
      collectWords(component.json, WIRING, words);
      const { functions, paths } = usesOf(component);
      for (const name of functions) shown.functions.add(name);
      for (const keys of paths.map((path) => resolvePath(path, scope))) {
        const pointer = keys.map((key) => pointerStep(key ?? "*")).join("");
        const isTemplate = component.children.some(({ template }) => template !== undefined);
        if (!bindings.has(pointer) && !isTemplate) collectWords(surface.data.getEach(keys), [], words);
        bindings.add(pointer);
      }
    }
  }
  return { ...shown, bindings, text: words.join("\n").toLowerCase() };
}

/** On a surface from before the reply, whatever no new component holds may hang from an old one. */
function rootsOf({ origin, components }: Surface): string[] {
  if (origin === "created") return ["root"];
  const held = new Set([...components.values()].flatMap(({ children }) => children.map(({ id }) => id)));
  return [...components.keys()].filter((id) => !held.has(id));
}

function usesOf({ bindings, calls }: Component): { functions: string[]; paths: string[] } {
  const functions = calls.map(({ name }) => name);
  const paths = bindings.map(({ path }) => path);
  for (const { name: call, json } of calls) {
    const template = member(json.args, "value");
    if (call !== "formatString" || typeof template !== "string") continue;
    for (const [, name, next] of template.matchAll(INTERPOLATION)) (next === "(" ? functions : paths).push(name);
  }
  return { functions, paths };
}

function collectWords(value: unknown, skippedKeys: string[], words: string[]): void {
  if (typeof value === "string" || typeof value === "number") words.push(String(value));
  if (!isObject(value) && !Array.isArray(value)) return;
  for (const [key, inner] of Object.entries(value)) {
    if (!skippedKeys.includes(key)) collectWords(inner, skippedKeys, words);
  }
}
