import { Buffer } from "node:buffer";
import { parse } from "node:path";
import { Readable } from "node:stream";
import { z } from "zod";
import { ValidationError } from "../base/errors.ts";
import { inputName, readText } from "../base/input.ts";
import { parseJsonItem, readJsonLines, userId } from "../base/json-lines.ts";
import { isObject, member } from "./json.ts";

/** A line's name. The store's records, as `stats export` gives them, call it `id`. */
export function nameIn(line: unknown): unknown {
  return member(line, "name") ?? member(line, "id");
}

/** A line of the file that `validate` and `render` read. */
export const namedReply = z.preprocess(
  (line) => isObject(line) ? { ...line, name: nameIn(line) } : line,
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
  const text = await readText(path);
  if (text.trim() === "") throw new ValidationError(`${inputName(path)} is empty`);
  const name = parse(inputName(path)).name;
  // The official examples keep a name and a description beside their messages.
  const example = parseJsonItem(
    path,
    text,
    z.looseObject({ messages: z.array(z.unknown()), reply: z.never().optional() }),
  );
  if (example.error === undefined) return [{ name, reply: JSON.stringify(example.value.messages) }];
  if (!holdsLines(text)) return [{ name, reply: text }];
  const lines = await readJsonLines(path, namedReply, Readable.from([Buffer.from(text)]));
  refuseRepeatedNames(lines);
  return lines.map(({ value }) => value);
}

export function refuseRepeatedNames(lines: { where: string; value: { name: string } }[]): void {
  const seen = new Map<string, string>();
  for (const { where, value: { name } } of lines) {
    const first = seen.get(name);
    if (first) throw new ValidationError(`${where}: the name ${JSON.stringify(name)} is already used at ${first}`);
    seen.set(name, where);
  }
}

/** Whether a text opens with JSON and is not a stream of messages, whose keys a line's `reply` would have escaped. */
function holdsLines(text: string): boolean {
  const firstKey = /"(reply|createSurface|updateComponents|updateDataModel|deleteSurface)"\s*:/.exec(text)?.[1];
  return /^\s*[[{]/.test(text) && (firstKey ?? "reply") === "reply";
}
