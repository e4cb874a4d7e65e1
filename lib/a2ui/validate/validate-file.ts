import { jsonLineBatches, userId } from "../../base/json-lines.ts";
import { type NamedReply, namedReply, nameIn, openReplies, readOneReply } from "../read-replies.ts";
import { type ValidateOptions, validateReply, type Validation } from "./validate-reply.ts";

/** A line that `validate` prints. `messages` is their number. */
export type Validated =
  | { name: string; messages: number } & Pick<Validation, "protocol" | "valid" | "errors" | "warnings">
  | { name: string | null; error: string };

/** Validates a file of lines `{name, reply}` as they arrive, a batch at a time; or a file that is one reply. */
export async function* validateFile(path: string, options: ValidateOptions): AsyncGenerator<Validated[]> {
  const { catalog, protocol: required, strict } = options;
  const validate = ({ name, reply, surfaces }: NamedReply): Validated => {
    const { messages, protocol, valid, errors, warnings } = validateReply(reply, {
      surfaces,
      catalog,
      protocol: required,
      strict,
    });
    return { name, protocol, messages: messages.length, valid, errors, warnings };
  };
  const { holds, bytes } = await openReplies(path);
  if (holds === "messages") return yield [validate(await readOneReply(path, bytes))];
  for await (const lines of jsonLineBatches(path, namedReply, bytes)) {
    yield lines.map((line) =>
      line.error === undefined
        ? validate(line.value)
        : { name: userId.safeParse(nameIn(line.raw)).data ?? null, error: `${line.where}: ${line.error}` }
    );
  }
}
