import { Buffer } from "node:buffer";
import { reasonOf } from "../../base/errors.ts";
import { type Segment, splitFences } from "../../base/split-fences.ts";
import { withoutThinking } from "../../base/thinking.ts";
import { Diagnostics, WHOLE_REPLY } from "../diagnostics.ts";
import { isObject, quote } from "../json.ts";
import { type Finding, scanValues, startsWithJson } from "./scan-values.ts";

export const MAX_REPLY_BYTES = 16 * 2 ** 20;

const JSON_LANGUAGES = ["json", "jsonl"];

export interface Extraction {
  /** Every whole top-level value, with lists and `{messages}` wrappers opened. */
  messages: unknown[];
  diagnostics: Diagnostics;
}

/**
 * Takes the messages out of a model's reply: from `json`, `jsonl` and unlabelled fences and `<a2ui-json>` tags, in any fence; or, if
 * those hold nothing, from the prose. Broken JSON is an error, never repaired or skipped; so is finding no message.
 */
export function extractMessages(reply: string): Extraction {
  const [framed, bare] = [emptyExtraction(), emptyExtraction()];
  if (3 * reply.length > MAX_REPLY_BYTES && Buffer.byteLength(reply) > MAX_REPLY_BYTES) {
    bare.diagnostics.error(WHOLE_REPLY, "too_large", `the reply is over the limit of ${MAX_REPLY_BYTES / 2 ** 20} MB`);
    return bare;
  }
  let passedOver: string | undefined;
  for (const segment of splitFences(withoutThinking(reply))) {
    const { language, text } = segment;
    const isForeign = Boolean(language) && !JSON_LANGUAGES.includes(language!);
    if (isForeign && !/<a2ui-json>/i.test(text)) {
      if (startsWithJson(text)) passedOver ??= language!;
      continue;
    }
    const lineAt = lineCounter(segment);
    // An unlabelled fence may hold a sketch or a command instead.
    const declared = language === "" ? startsWithJson(text) : language !== null && !isForeign;
    for (const found of scanValues(text, declared)) {
      if (isForeign && !found.declared) continue;
      const target = found.declared || language !== null ? framed : bare;
      if (!target.diagnostics.full) take(found, lineAt, target);
      if (framed.diagnostics.full) return framed;
    }
  }
  const extraction = [framed, bare].find(({ messages, diagnostics }) =>
    messages.length + diagnostics.errors.length > 0
  );
  if (extraction) return extraction;
  const hint = passedOver ? `: a block labelled ${quote(passedOver)} is not read` : "";
  framed.diagnostics.error(WHOLE_REPLY, "no_messages", `the reply holds no A2UI message${hint}`);
  return framed;
}

function take(found: Finding, lineAt: (offset: number) => number, { messages, diagnostics }: Extraction): void {
  const located = (problem: string) => `line ${lineAt(found.offset)}: ${problem}`;
  if (found.kind === "stray_text") return diagnostics.warn(WHOLE_REPLY, found.kind, located(found.problem));
  if (found.kind !== "json" && found.kind !== "parsed") {
    return diagnostics.error(WHOLE_REPLY, found.kind, located(found.problem));
  }
  try {
    for (const message of unwrap(found.kind === "json" ? JSON.parse(found.json) : found.value)) messages.push(message);
  } catch (error) {
    diagnostics.error(WHOLE_REPLY, "bad_json", located(`not valid JSON (${reasonOf(error).slice(0, 100)})`));
  }
}

function emptyExtraction(): Extraction {
  return { messages: [], diagnostics: new Diagnostics() };
}

function unwrap(value: unknown): unknown[] {
  if (isObject(value) && Array.isArray(value.messages) && Object.keys(value).length === 1) return value.messages;
  return Array.isArray(value) ? value : [value];
}

/** Gives the line of each of a rising series of offsets. */
function lineCounter({ text, line }: Segment): (offset: number) => number {
  let counted = 0;
  return (offset) => {
    for (; counted < offset; counted++) if (text[counted] === "\n") line++;
    return line;
  };
}
