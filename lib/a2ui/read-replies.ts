import { Buffer } from "node:buffer";
import { parse } from "node:path";
import { z } from "zod";
import { ValidationError } from "../base/errors.ts";
import { inputBytes, inputName, MAX_TEXT_BYTES, readText } from "../base/input.ts";
import { parseJsonItem, readJsonLines, userId } from "../base/json-lines.ts";
import { isObject, member } from "./json.ts";
import { V0_8_KINDS } from "./validate/choose-protocol.ts";
import { MESSAGE_KINDS } from "./versions/protocols.ts";

/** Returns a line's name. The records that `stats export` prints call it `id`. */
export function nameIn(line: unknown): unknown {
  return member(line, "name") ?? member(line, "id");
}

/** A line of the file that `validate` and `render` read. */
export const namedReply = z.preprocess(
  (line) => isObject(line) && (line.name ?? null) === null ? { ...line, name: nameIn(line) } : line,
  z.object({ name: userId, reply: z.string(), surfaces: z.array(userId).nullish().transform((ids) => ids ?? []) }),
);

/** A model's reply, with a name to identify it. */
export interface NamedReply {
  name: string;
  /** The model's whole text. */
  reply: string;
  /** The ids of surfaces that exist before the reply. @default [] */
  surfaces?: string[];
}

/** Reads JSONL of `{name, reply}` with distinct names, or else a single reply, which is named after the file. */
export async function readReplies(path: string): Promise<NamedReply[]> {
  const { format, bytes } = await openReplies(path);
  if (format !== "lines") return [await readOneReply(path, bytes)];
  const lines = await readJsonLines(path, namedReply, bytes);
  refuseRepeatedNames(lines);
  return lines.map(({ value }) => value);
}

export async function readOneReply(path: string, bytes: AsyncIterable<Uint8Array>): Promise<NamedReply> {
  const text = await readText(path, { bytes });
  if (text.trim() === "") throw new ValidationError(`${inputName(path)} is empty`);
  // The official examples keep a name and a description beside their messages.
  const example = parseJsonItem(path, text, z.looseObject({ messages: z.array(z.unknown()) }));
  return {
    name: parse(inputName(path)).name,
    reply: example.error === undefined ? JSON.stringify(example.value.messages) : text,
  };
}

export function refuseRepeatedNames(lines: { where: string; value: { name: string } }[]): void {
  const seen = new Map<string, string>();
  for (const { where, value: { name } } of lines) {
    const first = seen.get(name);
    if (first) throw new ValidationError(`${where}: the name ${JSON.stringify(name)} is already used at ${first}`);
    seen.set(name, where);
  }
}

/** `lines` is JSONL of replies, `messages` is a single reply with any prose around it, and `text` is neither. */
type Format = "lines" | "messages" | "text";

/** The error for each kind of JSON that users pass by mistake. */
const MISTAKES = {
  catalog: "this JSON holds no A2UI messages. It looks like a catalog, which goes after --catalog",
  document: "this JSON holds no A2UI messages",
  indented: "this JSON is spread over several lines. Write each {name, reply} on one line, or all of them in a list",
};
type Mistake = { mistake: keyof typeof MISTAKES };

/**
 * Opens a file and detects its format. It reads no more than it must, since a client on a pipe may await an answer.
 *
 * @throws {ValidationError} For a JSON document that is neither messages nor replies.
 */
export async function openReplies(path: string): Promise<{ format: Format; bytes: AsyncIterable<Uint8Array> }> {
  const source = inputBytes(path);
  const chunks: Uint8Array[] = [];
  let start = "";
  let format: Format | Mistake | undefined;
  for (let inspectedLength = 0; format === undefined;) {
    const { value: chunk, done } = await source.next();
    if (!done) chunks.push(Buffer.from(chunk));
    start += done ? "" : Buffer.from(chunk).toString("latin1");
    const isFinal = done || start.length > MAX_TEXT_BYTES;
    // Inspecting a long line again after every chunk would take quadratic time.
    if (!isFinal && start.length < 2 * inspectedLength && !chunk.includes(NEWLINE)) continue;
    inspectedLength = start.length;
    format = detectFormat(start.trimStart(), { isFinal, isPipe: path === "-" });
  }
  if (typeof format === "object") {
    await source.return(undefined);
    throw new ValidationError(`${inputName(path)}: ${MISTAKES[format.mistake]}`);
  }
  async function* allBytes() {
    yield* chunks;
    yield* source;
  }
  return { format, bytes: allBytes() };
}

const NEWLINE = 10;
/** Matches a key that shows the format. Message keys inside a line's `reply` don't match, as their quotes are escaped. */
const FORMAT_KEY = new RegExp(`"(reply|${[...MESSAGE_KINDS, ...V0_8_KINDS].join("|")})"\\s*:`);
const CATALOG_PATTERNS = [/^\{/, /"(catalogId|\$id)"\s*:/, /"(components|functions)"\s*:\s*\{/];
const MAX_SEARCHED_BYTES = 2 ** 20;

/** Detects a file's format from its start. Returns undefined if it needs more text; `isFinal` says there is no more. */
function detectFormat(
  start: string,
  { isFinal, isPipe }: { isFinal: boolean; isPipe: boolean },
): Format | Mistake | undefined {
  const end = start.search(/[\r\n]/);
  if (end < 0 && !isFinal) return undefined;
  const first = parseJsonItem("", end < 0 ? start : start.slice(0, end), z.unknown());
  if (member(first.raw, "reply") !== undefined) return "lines";
  const key = FORMAT_KEY.exec(start)?.[1];
  const isIndented = /^\{\s*[\r\n]/.test(start);
  if (key === "reply") return isIndented ? { mistake: "indented" } : "lines";
  if (key) return "messages";
  if (/^\{\s*"version"\s*:/.test(start) || Array.isArray(member(first.raw, "messages"))) return "messages";
  const isMultiline = /^(```|[[{]\s*[\r\n])/.test(start);
  if (!isFinal && start.length < MAX_SEARCHED_BYTES && (isMultiline || !isPipe)) return undefined;
  if (CATALOG_PATTERNS.every((pattern) => pattern.test(start))) return { mistake: "catalog" };
  if (isIndented) return { mistake: "document" };
  return /^[[{]/.test(start) ? "lines" : "text";
}
