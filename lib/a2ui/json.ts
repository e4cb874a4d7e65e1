export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns a member of an object or list, ignoring inherited ones such as `constructor`. */
export function member(value: unknown, key: string): unknown {
  return typeof value === "object" && value !== null && Object.hasOwn(value, key)
    ? (value as JsonObject)[key]
    : undefined;
}

/** Drops an object's null members. A table that is exported as JSON has a null for each empty cell. */
export function withoutNulls(value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).filter(([, inner]) => inner !== null)) : value;
}

/** Escapes a key as one step of a JSON Pointer, with its leading slash. */
export function pointerStep(key: string): string {
  return "/" + (key.includes("~") || key.includes("/") ? key.replaceAll("~", "~0").replaceAll("/", "~1") : key);
}

/** Splits an absolute or relative JSON Pointer into keys. As in A2UI's clients, `/` means the whole value. */
export function pointerKeys(pointer: string): string[] {
  const keys = pointer.split("/").filter((key) => key !== "");
  return pointer.includes("~") ? keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~")) : keys;
}

/** Describes a value from a reply briefly enough for a one-line message. */
export function quote(value: unknown): string {
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "a list" : "an object";
  return JSON.stringify(typeof value === "string" && value.length > 80 ? value.slice(0, 80) + "…" : value) ?? "nothing";
}
