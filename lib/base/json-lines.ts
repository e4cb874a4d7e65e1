import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { reasonOf, ValidationError } from "./errors.ts";
import { decodeUtf8, inputBytes, inputName, type Line, lineBatches, MAX_TEXT_BYTES } from "./input.ts";
import { listNames, truncate } from "./text.ts";

export const MAX_JSON_DEPTH = 256;

/** Matches a first line that opens a JSON array. Other lines are parsed at once, as a piped client may be waiting. */
const OPENS_ARRAY_OF_OBJECTS = /^\[\s*($|[{\]])/;

/** One item of a user's file. `where` locates it for messages, and `raw` is its parsed JSON if that was valid. */
export type JsonLine<T> =
  & { where: string; line?: number; raw?: unknown }
  & ({ value: T; error?: undefined } | { error: string });

/** The schema of an id in a user's file: a string, or a number that converts to a string without losing digits. */
export const userId = z.union([
  z.string().min(1),
  z.number().refine((id) => Math.abs(id) <= Number.MAX_SAFE_INTEGER, "too large to keep its digits: put it in quotes"),
], { error: ({ input }) => input === undefined ? "missing" : "expected text or a number" }).transform(String);

/**
 * Streams the items of a JSONL file (stdin for `-`), each as soon as its line ends. The file may also be one JSON
 * array. Blank lines are skipped. An invalid item is yielded as an error, and reading continues. Pass `bytes` if the
 * file is already open.
 */
export async function* streamJsonLines<T>(
  path: string,
  schema: z.ZodType<T>,
  bytes?: AsyncIterable<Uint8Array>,
): AsyncGenerator<JsonLine<T>> {
  for await (const batch of jsonLineBatches(path, schema, bytes)) yield* batch;
}

/** Like {@link streamJsonLines}, but yields batches. */
export async function* jsonLineBatches<T>(
  path: string,
  schema: z.ZodType<T>,
  bytes: AsyncIterable<Uint8Array> = inputBytes(path),
): AsyncGenerator<JsonLine<T>[]> {
  const name = inputName(path);
  let mayOpenArray = true;
  let arrayText: string | undefined;
  for await (const lines of lineBatches(withLineFeeds(bytes), MAX_TEXT_BYTES)) {
    const items: JsonLine<T>[] = [];
    for (const line of lines) {
      const where = `${name}, line ${line.number}`;
      const { text, error } = decodeLine(line);
      if (arrayText !== undefined) {
        if (text === undefined) throw new ValidationError(`${where}: ${error}`);
        if ((arrayText += "\n" + text).length <= MAX_TEXT_BYTES) continue;
        throw new ValidationError(
          `${name} is one JSON array of over ${MAX_TEXT_BYTES / 2 ** 20} MB: write it as JSONL`,
        );
      }
      if (text === "") continue;
      if (text === undefined) items.push({ where, line: line.number, error });
      else if (mayOpenArray && OPENS_ARRAY_OF_OBJECTS.test(text)) arrayText = text;
      else items.push(Object.assign(parseJsonItem(where, text, schema), { line: line.number }));
      mayOpenArray = false;
    }
    if (items.length > 0) yield items;
  }
  if (arrayText !== undefined) yield [...arrayItems(name, arrayText, schema)];
}

/** Reads a whole file like {@link streamJsonLines}, but throws a ValidationError at the first invalid item. */
export async function readJsonLines<T>(
  path: string,
  schema: z.ZodType<T>,
  bytes?: AsyncIterable<Uint8Array>,
): Promise<{ where: string; value: T }[]> {
  const items = [];
  for await (const item of streamJsonLines(path, schema, bytes)) {
    if (item.error !== undefined) throw new ValidationError(`${item.where}: ${item.error}`);
    items.push({ where: item.where, value: item.value });
  }
  return items;
}

/** Resolves a path listed in the file `listedIn`, against that file's folder first and then the working folder. */
export function resolveListedPath(path: string, listedIn: string): string {
  const beside = resolve(listedIn === "-" ? "." : dirname(listedIn), path);
  return existsSync(beside) || !existsSync(path) ? beside : resolve(path);
}

/** Matches a JSON string, or a bare word that Python's `json` writes for a non-finite number. */
const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity/g;

/** Parses one JSON text and checks it against a schema. Python's `NaN` and `Infinity` become null. */
export function parseJsonItem<T>(where: string, text: string, schema: z.ZodType<T>): JsonLine<T> {
  let raw: unknown;
  try {
    raw = parseAsPython(text);
  } catch (error) {
    return { where, error: `not valid JSON (${reasonOf(error)})` };
  }
  return checkItem(where, raw, schema);
}

/** Tries plain JSON first, because base64 often contains `NaN`, and long strings can overflow the regex's stack. */
function parseAsPython(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return JSON.parse(text.replace(STRING_OR_NON_FINITE, (token) => token[0] === '"' ? token : "null"));
  }
}

export function checkItem<T>(where: string, raw: unknown, schema: z.ZodType<T>): JsonLine<T> {
  if (nestsDeeper(raw, MAX_JSON_DEPTH)) return { where, error: `nested deeper than ${MAX_JSON_DEPTH} levels` };
  const result = schema.safeParse(raw, { error: ({ input }) => input === undefined ? "missing" : undefined });
  if (result.success) return { where, raw, value: result.data };
  const issues = result.error.issues.slice(0, 3);
  const problems = issues.map(({ path, message }) => path.length > 0 ? `${path.join(".")}: ${message}` : message);
  const lacksId = issues.some(({ path }) => path.join() === "id") && Object(raw).id === undefined;
  const fields = lacksId ? Object.keys(Object(raw)).map((name) => truncate(name, 40)) : [];
  return {
    where,
    raw,
    error: problems.join("; ") + (fields.length > 0 ? `. Its fields are ${listNames(fields)}` : ""),
  };
}

/** Converts CR and CRLF line endings to LF. This is safe because a JSON string cannot contain a raw CR. */
async function* withLineFeeds(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let endedInCr = false;
  for await (const chunk of chunks) {
    const rest: Uint8Array = endedInCr && chunk[0] === 10 ? chunk.subarray(1) : chunk;
    endedInCr = chunk.at(-1) === 13;
    yield rest.includes(13)
      ? Buffer.from(Buffer.from(rest).toString("latin1").replace(/\r\n?/g, "\n"), "latin1")
      : rest;
  }
}

function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => nestsDeeper(child, levels - 1));
}

function decodeLine({ bytes }: Line): { text: string; error?: undefined } | { text?: undefined; error: string } {
  if (bytes === null) return { error: `over the limit of ${MAX_TEXT_BYTES / 2 ** 20} MB a line` };
  const text = decodeUtf8(bytes);
  return text === null ? { error: "not UTF-8: save the file again as UTF-8" } : { text: text.trim() };
}

function* arrayItems<T>(name: string, text: string, schema: z.ZodType<T>): Generator<JsonLine<T>> {
  const array = parseJsonItem(name, text, z.array(z.unknown()));
  if (array.error !== undefined) yield array;
  else for (const [i, raw] of array.value.entries()) yield checkItem(`${name}, item ${i + 1}`, raw, schema);
}
