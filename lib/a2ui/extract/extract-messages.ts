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
  /** Every complete top-level JSON value, with lists and `{messages}` wrappers flattened. */
  messages: unknown[];
  diagnostics: Diagnostics;
}

/**
 * Extracts the messages from a model's reply. It reads `json`, `jsonl` and unlabelled code fences, and `<a2ui-json>`
 * tags anywhere. If those hold nothing, it reads the text outside the fences. Broken JSON is an error, and is never
 * repaired or skipped. A reply with no message is an error too.
 */
export function extractMessages(reply: string): Extraction {
  const framed = emptyExtraction(); // From fences and tags.
  const bare = emptyExtraction(); // From the text around them.
  if (Buffer.byteLength(reply) > MAX_REPLY_BYTES) {
    bare.diagnostics.error(WHOLE_REPLY, "too_large", `the reply is over the limit of ${MAX_REPLY_BYTES / 2 ** 20} MB`);
    return bare;
  }
  let skippedLanguage: string | undefined;
  for (const segment of splitFences(withoutThinking(reply))) {
    const { language, text } = segment;
    const isOtherLanguage = Boolean(language) && !JSON_LANGUAGES.includes(language!);
    if (isOtherLanguage && !/<a2ui-json>/i.test(text)) {
      if (startsWithJson(text)) skippedLanguage ??= language!;
      continue;
    }
    const lineAt = lineCounter(segment);
    // An unlabelled fence may hold a sketch or a command instead of JSON.
    const declared = language === "" ? startsWithJson(text) : language !== null && !isOtherLanguage;
    for (const finding of scanValues(text, declared)) {
      if (isOtherLanguage && !finding.declared) continue;
      const target = finding.declared || language !== null ? framed : bare;
      if (!target.diagnostics.full) addFinding(finding, lineAt, target);
      if (framed.diagnostics.full) return framed;
    }
  }
  const extraction = [framed, bare].find(({ messages, diagnostics }) =>
    messages.length + diagnostics.errors.length > 0
  );
  if (extraction) return extraction;
  const hint = skippedLanguage ? `: a block labelled ${quote(skippedLanguage)} is not read` : "";
  framed.diagnostics.error(WHOLE_REPLY, "no_messages", `the reply holds no A2UI message${hint}`);
  return framed;
}

function addFinding(finding: Finding, lineAt: (offset: number) => number, { messages, diagnostics }: Extraction): void {
  const located = (problem: string) => `line ${lineAt(finding.offset)}: ${problem}`;
  if (finding.kind === "stray_text") return diagnostics.warn(WHOLE_REPLY, finding.kind, located(finding.problem));
  if (finding.kind !== "json" && finding.kind !== "parsed") {
    return diagnostics.error(WHOLE_REPLY, finding.kind, located(finding.problem));
  }
  try {
    const value = finding.kind === "json" ? JSON.parse(finding.json) : finding.value;
    for (const message of unwrap(value)) messages.push(message);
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

/** Returns a function that converts an offset to a line number. The offsets must be passed in increasing order. */
function lineCounter({ text, line }: Segment): (offset: number) => number {
  let counted = 0;
  return (offset) => {
    for (; counted < offset; counted++) if (text[counted] === "\n") line++;
    return line;
  };
}
