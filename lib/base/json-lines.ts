import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { reasonOf, ValidationError } from "./errors.ts";
import { decodeUtf8, inputBytes, inputName, type Line, lineBatches, MAX_TEXT_BYTES } from "./input.ts";
import { clipped, nameSome } from "./text.ts";

export const MAX_JSON_DEPTH = 256;

/** Any other first line is judged alone, since a client on a pipe may be waiting for its answer. */
const OPENS_ARRAY_OF_OBJECTS = /^\[\s*($|[{\]])/;

/** One item of a user's file. `where` names it for messages; `raw` is its JSON, if it parsed. */
export type JsonLine<T> =
  & { where: string; line?: number; raw?: unknown }
  & ({ value: T; error?: undefined } | { error: string });

/** An id in a user's file: text, or a number that turns into text without loss. */
export const userId = z.union([
  z.string().min(1),
  z.number().refine((id) => Math.abs(id) <= Number.MAX_SAFE_INTEGER, "too large to keep its digits: put it in quotes"),
], { error: ({ input }) => input === undefined ? "missing" : "expected text or a number" }).transform(String);

/**
 * Streams the items of a JSONL file, or of stdin for `-`, each as soon as its line ends. Blank lines are skipped, and
 * the file may instead be one JSON array. A bad item is yielded as an error, and reading goes on. `bytes` are the
 * file's, where they have been read already.
 */
export async function* streamJsonLines<T>(
  path: string,
  schema: z.ZodType<T>,
  bytes?: AsyncIterable<Uint8Array>,
): AsyncGenerator<JsonLine<T>> {
  for await (const batch of jsonLineBatches(path, schema, bytes)) yield* batch;
}

/** As {@link streamJsonLines}, but with all the items that have arrived at once, each with its `line`. Only the lines that are `wanted` are read. */
export async function* jsonLineBatches<T>(
  path: string,
  schema: z.ZodType<T>,
  bytes: AsyncIterable<Uint8Array> = inputBytes(path),
  wanted?: (line: number) => boolean,
): AsyncGenerator<JsonLine<T>[]> {
  const name = inputName(path);
  let first = wanted === undefined;
  let array: string | undefined;
  for await (const lines of lineBatches(withLineFeeds(bytes), MAX_TEXT_BYTES)) {
    const items: JsonLine<T>[] = [];
    for (const line of lines) {
      if (wanted?.(line.number) === false) continue;
      const where = `${name}, line ${line.number}`;
      const { text, error } = textOf(line);
      if (array !== undefined) {
        if (text === undefined) throw new ValidationError(`${where}: ${error}`);
        if ((array += "\n" + text).length <= MAX_TEXT_BYTES) continue;
        throw new ValidationError(
          `${name} is one JSON array of over ${MAX_TEXT_BYTES / 2 ** 20} MB: write it as JSONL`,
        );
      }
      if (text === "") continue;
      if (text === undefined) items.push({ where, line: line.number, error });
      else if (first && OPENS_ARRAY_OF_OBJECTS.test(text)) array = text;
      else items.push(Object.assign(parseJsonItem(where, text, schema), { line: line.number }));
      first = false;
    }
    if (items.length > 0) yield items;
  }
  if (array !== undefined) yield [...arrayItems(name, array, schema)];
}

/** Reads a whole file as {@link streamJsonLines} does, but throws a ValidationError at the first bad item. */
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

/** Resolves a path named in the file `listedIn`: against that file's folder if it exists there, else the working one. */
export function resolveListedPath(path: string, listedIn: string): string {
  const beside = resolve(listedIn === "-" ? "." : dirname(listedIn), path);
  return existsSync(beside) || !existsSync(path) ? beside : resolve(path);
}

/** A string, or one of the bare words that Python's `json` writes for a number that is not finite. */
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

/** Plain JSON is tried first, as base64 is full of `NaN`, and a long string's escapes overflow the pattern's stack. */
function parseAsPython(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return JSON.parse(text.replace(STRING_OR_NON_FINITE, (token) => token[0] === '"' ? token : "null"));
  }
}

/** Checks a parsed value against a schema. */
export function checkItem<T>(where: string, raw: unknown, schema: z.ZodType<T>): JsonLine<T> {
  if (nestsDeeper(raw, MAX_JSON_DEPTH)) return { where, error: `nested deeper than ${MAX_JSON_DEPTH} levels` };
  const result = schema.safeParse(raw, { error: ({ input }) => input === undefined ? "missing" : undefined });
  if (result.success) return { where, raw, value: result.data };
  const problems = result.error.issues.slice(0, 3).map(({ path, message }) =>
    path.length > 0 ? `${path.join(".")}: ${message}` : message
  );
  const fields = problems.includes("id: missing") ? Object.keys(raw as object).map((name) => clipped(name, 40)) : [];
  return { where, raw, error: problems.join("; ") + (fields.length > 0 ? `. Its fields are ${nameSome(fields)}` : "") };
}

/** Ends lines that end in a lone CR, as old Macs saved them. No JSON string can hold one. */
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

function textOf({ bytes }: Line): { text: string; error?: undefined } | { text?: undefined; error: string } {
  if (bytes === null) return { error: `over the limit of ${MAX_TEXT_BYTES / 2 ** 20} MB a line` };
  const text = decodeUtf8(bytes);
  return text === null ? { error: "not UTF-8: save the file again as UTF-8" } : { text: text.trim() };
}

function* arrayItems<T>(name: string, text: string, schema: z.ZodType<T>): Generator<JsonLine<T>> {
  const array = parseJsonItem(name, text, z.array(z.unknown()));
  if (array.error !== undefined) yield array;
  else for (const [i, raw] of array.value.entries()) yield checkItem(`${name}, item ${i + 1}`, raw, schema);
}
