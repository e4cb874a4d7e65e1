import { Buffer } from "node:buffer";
import { parse } from "node:path";
import { z } from "zod";
import { ValidationError } from "../base/errors.ts";
import { inputBytes, inputName, MAX_TEXT_BYTES, readText } from "../base/input.ts";
import { parseJsonItem, readJsonLines, userId } from "../base/json-lines.ts";
import { isObject, member } from "./json.ts";
import { V0_8_KINDS } from "./validate/choose-protocol.ts";
import { MESSAGE_KINDS } from "./versions/protocols.ts";

/** A line's name. The store's records, as `stats export` gives them, call it `id`. */
export function nameIn(line: unknown): unknown {
  return member(line, "name") ?? member(line, "id");
}

/** A line of the file that `validate` and `render` read. */
export const namedReply = z.preprocess(
  (line) => isObject(line) && (line.name ?? null) === null ? { ...line, name: nameIn(line) } : line,
  z.object({ name: userId, reply: z.string(), surfaces: z.array(userId).nullish().transform((ids) => ids ?? []) }),
);

export interface NamedReply {
  name: string;
  reply: string;
  /** The ids of surfaces that exist before the reply. */
  surfaces?: string[];
}

/** Reads lines `{name, reply}`, whose names must differ, or else one reply's text or messages, named for the file. */
export async function readReplies(path: string): Promise<NamedReply[]> {
  const { holds, bytes } = await openReplies(path);
  if (holds !== "lines") return [await readOneReply(path, bytes)];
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

/** `lines` of replies, one reply's `messages` with whatever is around them, or `text` that has neither. */
type Content = "lines" | "messages" | "text";

/** JSON that is given by mistake, with what to say of it. */
const MISTAKES = {
  catalog: "this JSON holds no A2UI messages. It looks like a catalog, which goes after --catalog",
  document: "this JSON holds no A2UI messages",
  indented: "this JSON is spread over several lines. Write each {name, reply} on one line, or all of them in a list",
};
type Mistake = { mistake: keyof typeof MISTAKES };

/**
 * Reads only as far as it takes to tell what a file holds, since a client on a pipe may be waiting for an answer.
 *
 * @throws {ValidationError} For a JSON document that is neither messages nor replies.
 */
export async function openReplies(path: string): Promise<{ holds: Content; bytes: AsyncIterable<Uint8Array> }> {
  const source = inputBytes(path);
  const read: Uint8Array[] = [];
  let [start, holds]: [string, Content | Mistake | undefined] = ["", undefined];
  for (let lookedAt = 0; holds === undefined;) {
    const { value: chunk, done } = await source.next();
    if (!done) read.push(Buffer.from(chunk));
    start += done ? "" : Buffer.from(chunk).toString("latin1");
    const isAll = done || start.length > MAX_TEXT_BYTES;
    // Looking again after every chunk of a long line would take quadratic time.
    if (!isAll && start.length < 2 * lookedAt && !chunk.includes(10)) continue;
    lookedAt = start.length;
    holds = contentOf(start.trimStart(), { isAll, isPipe: path === "-" });
  }
  if (typeof holds === "object") {
    await source.return(undefined);
    throw new ValidationError(`${inputName(path)}: ${MISTAKES[holds.mistake]}`);
  }
  return {
    holds,
    bytes: (async function* () {
      yield* read;
      yield* source;
    })(),
  };
}

const KINDS = new Set([...MESSAGE_KINDS, ...V0_8_KINDS]);
/** Within a line's `reply`, the keys of messages are escaped. */
const TELLING_KEY = new RegExp(`"(reply|${[...KINDS].join("|")})"\\s*:`);
const SIGNS_OF_CATALOG = [/^\{/, /"(catalogId|\$id)"\s*:/, /"(components|functions)"\s*:\s*\{/];
/** How much of a file is searched for such a key. */
const SEARCHED_BYTES = 2 ** 20;

function contentOf(
  start: string,
  { isAll, isPipe }: { isAll: boolean; isPipe: boolean },
): Content | Mistake | undefined {
  const end = start.search(/[\r\n]/);
  if (end < 0 && !isAll) return undefined;
  const first = parseJsonItem("", end < 0 ? start : start.slice(0, end), z.unknown());
  if (member(first.raw, "reply") !== undefined) return "lines";
  const key = TELLING_KEY.exec(start)?.[1];
  const isIndented = /^\{\s*[\r\n]/.test(start);
  if (key === "reply") return isIndented ? { mistake: "indented" } : "lines";
  if (key) return "messages";
  if (/^\{\s*"version"\s*:/.test(start) || Array.isArray(member(first.raw, "messages"))) return "messages";
  const goesOn = /^(```|[[{]\s*[\r\n])/.test(start);
  if (!isAll && start.length < SEARCHED_BYTES && (goesOn || !isPipe)) return undefined;
  if (SIGNS_OF_CATALOG.every((sign) => sign.test(start))) return { mistake: "catalog" };
  if (isIndented) return { mistake: "document" };
  return /^[[{]/.test(start) ? "lines" : "text";
}
