import { isObject, member, pointerKeys } from "../json.ts";
import type { Validation } from "../validate/validate-reply.ts";
import type { Expectations } from "./prompt.ts";
import { shownContent } from "./shown-content.ts";

/**
 * What a valid reply lacks of its prompt's expectations, a line each.
 *
 * - `components`: at least so many of each are shown. `properties`: each pattern fits a component that is shown.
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
  return [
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

/** Whether a value has all that a pattern has: an object may have more members, and a list more items at its end. */
function fits(pattern: unknown, value: unknown): boolean {
  if (typeof pattern !== "object" || pattern === null) return pattern === value;
  if (Array.isArray(pattern) ? !Array.isArray(value) : !isObject(value)) return false;
  return Object.entries(pattern).every(([key, part]) => fits(part, member(value, key)));
}
