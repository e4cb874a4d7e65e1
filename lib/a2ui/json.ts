export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** An object's or list's own member, so that a name such as `constructor` finds nothing. */
export function member(value: unknown, key: string): unknown {
  return typeof value === "object" && value !== null && Object.hasOwn(value, key)
    ? (value as JsonObject)[key]
    : undefined;
}

/** An object without its null members, which a table saved as JSON has wherever a row has no value. */
export function withoutNulls(value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).filter(([, each]) => each !== null)) : value;
}

/** A key as one step of a JSON Pointer, with its leading slash. */
export function pointerStep(key: string): string {
  return "/" + (key.includes("~") || key.includes("/") ? key.replaceAll("~", "~0").replaceAll("/", "~1") : key);
}

/** The keys that a JSON Pointer, absolute or relative, steps through. As in A2UI's clients, `/` is the whole value. */
export function pointerKeys(pointer: string): string[] {
  const keys: string[] = [];
  for (let start = 0, end; start < pointer.length; start = end + 1) {
    if ((end = pointer.indexOf("/", start)) < 0) end = pointer.length;
    if (end > start) keys.push(pointer.slice(start, end));
  }
  return pointer.includes("~") ? keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~")) : keys;
}

/** A model's value, short enough for a one-line message. */
export function quote(value: unknown): string {
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "a list" : "an object";
  return JSON.stringify(typeof value === "string" && value.length > 80 ? value.slice(0, 80) + "…" : value) ?? "nothing";
}
