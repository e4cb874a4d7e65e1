import { readText } from "../../base/input.ts";
import { type JsonLine, jsonLineBatches, userId } from "../../base/json-lines.ts";
import type { Shard } from "../../run/shard.ts";
import { type NamedReply, namedReply, nameIn, openReplies, readOneReply } from "../read-replies.ts";
import { type ValidateOptions, validateReply, type Validation } from "./validate-reply.ts";

/** A line that `validate` prints. `messages` is their number. */
export type Validated =
  | { name: string; messages: number } & Pick<Validation, "protocol" | "valid" | "errors" | "warnings">
  | { name: string | null; error: string };

/** Validates a file of lines `{name, reply}` as they arrive, a batch at a time; or a file that is one reply. */
export async function* validateFile(path: string, options: ValidateOptions): AsyncGenerator<Validated[]> {
  const { holds, bytes } = await openReplies(path);
  if (holds === "messages") return yield [validateOne(await readOneReply(path, bytes), options)];
  if (holds === "text" && path !== "-") {
    // Reading it names a wrong encoding. Otherwise it holds nothing to answer, and an error for each line would not help.
    await readText(path, { bytes });
    return;
  }
  for await (const lines of jsonLineBatches(path, namedReply, bytes)) {
    yield lines.map((line) => validateLine(line, options));
  }
}

/** The same for a shard's lines alone, each with its number. */
export async function* validateShard(
  path: string,
  { index, count }: Shard,
  options: ValidateOptions,
): AsyncGenerator<[line: number, result: Validated][]> {
  for await (const lines of jsonLineBatches(path, namedReply, undefined, (line) => line % count === index)) {
    yield lines.map((line) => [line.line!, validateLine(line, options)]);
  }
}

function validateLine(line: JsonLine<NamedReply>, options: ValidateOptions): Validated {
  if (line.error === undefined) return validateOne(line.value, options);
  return { name: userId.safeParse(nameIn(line.raw)).data ?? null, error: `${line.where}: ${line.error}` };
}

function validateOne(
  { name, reply, surfaces }: NamedReply,
  { catalog, protocol: required, strict }: ValidateOptions,
): Validated {
  const { messages, protocol, valid, errors, warnings } = validateReply(reply, {
    surfaces,
    catalog,
    protocol: required,
    strict,
  });
  return { name, protocol, messages: messages.length, valid, errors, warnings };
}
