import { readText } from "../../base/input.ts";
import { type JsonLine, jsonLineBatches, userId } from "../../base/json-lines.ts";
import { type NamedReply, namedReply, nameIn, openReplies, readOneReply } from "../read-replies.ts";
import { type ValidateOptions, validateReply, type Validation } from "./validate-reply.ts";

/** A line that `validate` prints. `messages` is the number of messages in the reply. */
export type Validated =
  | { name: string; messages: number } & Pick<Validation, "protocol" | "valid" | "errors" | "warnings">
  | { name: string | null; error: string };

/** Validates JSONL of `{name, reply}` in batches, as the lines arrive, or else a file that is a single reply. */
export async function* validateFile(path: string, options: ValidateOptions): AsyncGenerator<Validated[]> {
  const { format, bytes } = await openReplies(path);
  if (format === "messages") return yield [validateNamed(await readOneReply(path, bytes), options)];
  if (format === "text" && path !== "-") {
    // The file has no replies, and an error for each line would not help. It is read only to report a wrong encoding.
    await readText(path, { bytes });
    return;
  }
  for await (const lines of jsonLineBatches(path, namedReply, bytes)) {
    yield lines.map((line) => validateLine(line, options));
  }
}

function validateLine(line: JsonLine<NamedReply>, options: ValidateOptions): Validated {
  if (line.error === undefined) return validateNamed(line.value, options);
  return { name: userId.safeParse(nameIn(line.raw)).data ?? null, error: `${line.where}: ${line.error}` };
}

function validateNamed({ name, reply, surfaces }: NamedReply, options: ValidateOptions): Validated {
  const { messages, protocol, valid, errors, warnings } = validateReply(reply, { ...options, surfaces });
  return { name, protocol, messages: messages.length, valid, errors, warnings };
}
