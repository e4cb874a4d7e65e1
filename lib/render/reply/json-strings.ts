// Finds code inside JSON, as in a tool call or a structured reply.
import { asPath } from "./file-names.ts";
import { matchAt } from "./markers.ts";

const MAX_DEPTH = 12;

/** A JSON string that may be code. */
export interface JsonString {
  text: string;
  /** The field's name in lower case, which may name a language. */
  key: string;
  path?: string;
}

/** Returns the end of the JSON value at `start`. A truncated value ends at the next fence or the end of the text. */
export function jsonEnd(text: string, start: number): number {
  const marks = /\\[^]|["{}[\]]|\n```/g;
  let depth = 0;
  let isInString = false;
  for (let at = start, match; (match = matchAt(marks, text, at));) {
    const [mark] = match;
    at = marks.lastIndex;
    if (mark === "\n```") return match.index;
    if (mark === '"') isInString = !isInString;
    else if (!isInString && mark.length === 1) depth += "{[".includes(mark) ? 1 : -1;
    if (depth === 0 && !isInString) return at;
  }
  return text.length;
}

/** Lists the strings of a JSON text, each with the file name next to it. Invalid JSON is never repaired. */
export function jsonStrings(json: string): Iterable<JsonString> {
  try {
    return stringsIn(JSON.parse(json), "", undefined, 0);
  } catch {
    return [];
  }
}

function* stringsIn(value: unknown, key: string, path: string | undefined, depth: number): Iterable<JsonString> {
  if (typeof value === "string" && /[<{(=]/.test(value)) yield { text: value, key: key.toLowerCase(), path };
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return;
  if (Array.isArray(value)) {
    for (const item of value) yield* stringsIn(item, key, path, depth + 1);
    return;
  }
  const fields = Object.entries(value);
  const pathFields = fields.filter(([name]) => /path|file|name/i.test(name));
  const named = pathFields.map(([, field]) => typeof field === "string" && asPath(field)).find(Boolean) || path;
  for (const [name, field] of fields) {
    if (!/^(think|thought|reason|explanation|description|commentary)/i.test(name)) {
      yield* stringsIn(field, name, asPath(name) ?? named, depth + 1);
    }
  }
}
