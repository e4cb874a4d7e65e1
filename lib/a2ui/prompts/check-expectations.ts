import { isObject, type JsonObject, member, pointerKeys, pointerStep } from "../json.ts";
import { resolvePath } from "../validate/data-model.ts";
import type { Component } from "../validate/read-component.ts";
import { reachable, type Surface } from "../validate/surface.ts";
import type { Validation } from "../validate/validate-reply.ts";
import { COMPONENT_KEYS } from "../versions/protocol.ts";
import type { Expectations } from "./prompt.ts";

/**
 * Checks a valid reply against its prompt's expectations, and returns one line for each that it does not meet.
 *
 * - `components`: at least this many of each are shown. `properties`: each pattern matches a shown component.
 * - `forbidden_components`: the reply sends none of these, shown or not.
 * - `functions`, `bindings`, `actions`, `text`: the shown components call, bind, send or display each of these.
 * - `data`: a live surface ends with this value at this path. Null means that the path must have no value.
 * - `messages`: each pattern matches a message.
 */
export function checkExpectations(expect: Expectations, { messages, surfaces }: Validation): string[] {
  const shown = shownContent(surfaces);
  const json = JSON.stringify;
  const unmet = <T>(items: T[] | undefined, isMet: (item: T) => boolean, describe: (item: T) => string) =>
    (items ?? []).filter((item) => !isMet(item)).map(describe);
  const count = (name: string) => shown.components.filter(({ component }) => component === name).length;
  const sent = new Set(messages.flatMap(componentsIn).map((component) => member(component, "component")));
  return [
    ...unmet(expect.forbidden_components, (name) => !sent.has(name), (name) => `${name} is forbidden, and is used`),
    ...unmet(
      Object.entries(expect.components ?? {}),
      ([name, minimum]) => count(name) >= minimum,
      ([name, minimum]) => `expected at least ${minimum} ${name}, found ${count(name)}`,
    ),
    ...unmet(
      expect.properties,
      (pattern) => shown.components.some((component) => matches(pattern, component)),
      (pattern) => `no component has ${json(pattern)}`,
    ),
    ...unmet(expect.functions, (name) => shown.functions.has(name), (name) => `the function ${name} is not called`),
    ...unmet(expect.bindings, (path) => shown.bindings.has(path), (path) => `nothing is bound to ${path}`),
    ...unmet(expect.actions, (name) => shown.actions.has(name), (name) => `nothing sends the event ${name}`),
    ...unmet(expect.text, (text) => shown.text.includes(text.toLowerCase()), (text) => `${json(text)} is not shown`),
    ...unmet(
      Object.entries(expect.data ?? {}),
      ([path, value]) => surfaces.some(({ data }) => matches(value, data.get(pointerKeys(path)) ?? null)),
      ([path, value]) => value === null ? `${path} still holds a value` : `${path} does not hold ${json(value)}`,
    ),
    ...unmet(
      expect.messages,
      (pattern) => messages.some((message) => matches(pattern, message)),
      (pattern) => `no message has ${json(pattern)}`,
    ),
  ];
}

function componentsIn(message: unknown): unknown[] {
  return ["createSurface", "updateComponents"].flatMap((kind) => member(member(message, kind), "components") ?? []);
}

const RESPELLED_KEY = new RegExp(`^(@?)(${["path", "call", ...COMPONENT_KEYS].join("|")})$`);

/**
 * Whether a value contains everything in a pattern. An object may have extra members, and a list extra items at its
 * end. A key that 1.0 writes with "@" matches in either spelling, so that one pattern serves every version.
 */
function matches(pattern: unknown, value: unknown): boolean {
  if (typeof pattern !== "object" || pattern === null) return pattern === value;
  if (Array.isArray(pattern) ? !Array.isArray(value) : !isObject(value)) return false;
  const respelled = (key: string) => key.replace(RESPELLED_KEY, (_, at, word) => at ? word : `@${word}`);
  return Object.entries(pattern).every(([key, part]) =>
    matches(part, member(value, Object.hasOwn(value as object, key) ? key : respelled(key)))
  );
}

/** What a user would see on the live surfaces. It excludes orphans, and data that nothing is bound to. */
interface ShownContent {
  components: JsonObject[];
  functions: Set<string>;
  /** Absolute paths, with `*` for each item of a template's list. */
  bindings: Set<string>;
  actions: Set<string>;
  /** Every literal and bound value, in lower case, one to a line. */
  text: string;
}

/** Matches a path or a function's name in a `formatString` template: after `${`, or as a named argument's value. */
const INTERPOLATION = /(?:\$\{|[(,]\s*\w+\s*:)\s*([^\s${}(),:'"]+)\s*(?=([(),}]))/g;
/** The properties of the official components that hold no visible text. */
const NON_TEXT_KEYS = [
  ..."id component child children trigger content action variant".split(" "),
  ...["catalogId", "metadata", "path", "call"].flatMap((key) => [key, `@${key}`]),
];

function shownContent(surfaces: Surface[]): ShownContent {
  const shown = { components: [] as JsonObject[], functions: new Set<string>(), actions: new Set<string>() };
  const bindings = new Set<string>();
  const words: string[] = [];
  for (const surface of surfaces) {
    for (const [component, scope] of reachable(surface, findRoots(surface))) {
      shown.components.push(component.json);
      for (const action of component.actions) shown.actions.add(action);
      collectWords(component.json, NON_TEXT_KEYS, words);
      const { functions, paths } = findFunctionsAndPaths(component);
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

/** On a surface that existed before the reply, any component without a parent may be the child of an unseen one. */
function findRoots({ origin, components }: Surface): string[] {
  if (origin === "created") return ["root"];
  const childIds = new Set([...components.values()].flatMap(({ children }) => children.map(({ id }) => id)));
  return [...components.keys()].filter((id) => !childIds.has(id));
}

function findFunctionsAndPaths({ bindings, calls }: Component): { functions: string[]; paths: string[] } {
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
