import { splitFences } from "../base/split-fences.ts";
import { withoutThinking } from "../base/thinking.ts";
import { decide } from "./answers/decide.ts";
import { type JsonBlock, jsonBlocks } from "./answers/json-blocks.ts";
import { usualVerdicts } from "./answers/read-answer.ts";
import { isContested, YES_OR_NO } from "./answers/read-value.ts";
import { isRefusal } from "./answers/refusal.ts";
import { JSON_MARK, splitReply } from "./answers/reply.ts";
import { findAnswerObject } from "./find-object.ts";

/** The verdict read from a model's reply. */
export type Verdict = {
  /** The answer as text; other JSON values are serialised. `"unknown"` if the reply has no verdict. */
  answer: string;
  /** The `answer` as it was parsed from JSON; null in the other parse modes. */
  answer_value: unknown;
  /** From 0 to 1; 0 if absent or out of range. */
  confidence: number;
  /** The reply's `rationale` or `reasoning`; empty if it has neither. */
  rationale: string;
  /** `json`: from an object with an `answer`. `fallback`: from a labelled or leading yes or no. */
  parse_mode: "json" | "fallback" | "none";
  /** Whether the model declined the task. */
  refused: boolean;
};

export const NO_VERDICT: Verdict = {
  answer: "unknown",
  answer_value: null,
  confidence: 0,
  rationale: "",
  parse_mode: "none",
  refused: false,
};

const LEADING_ANSWER = /^[\s*_#>"'`“‘([-]*(yes|no)(?![\p{L}\d]|-\p{L})/iu;
/** Matches phrases that start with yes or no but are not an answer, such as `No doubt`. */
const IDIOM =
  /^\W*(?:no (?:doubt|one|matter|idea|wonder|way to)\b|(?:yes|no)[*_ ]*(?:[?/]|if\b|(?:or|and) (?:yes|no)\b))/i;
const LACKS_IMAGE =
  /^\W*no (?:image|screenshot|picture|attachment|file)s? (?:\w+ ){0,4}(?:provided|attached|uploaded|shared|included|received|given|supplied|sent)\b/i;

/**
 * Reads the verdict in a model's reply, in linear time. Use `parseAnswer` for a typed answer.
 *
 * @example
 * ```ts
 * import { parseVerdict } from "uieval";
 * parseVerdict('{"answer": "yes", "confidence": 0.9}').confidence; // 0.9
 * ```
 */
export function parseVerdict(reply: string): Verdict {
  const text = withoutThinking(reply);
  const object = answerObject(text);
  if (object) {
    return {
      answer: asText(object.answer),
      answer_value: object.answer,
      confidence: readConfidence(object.confidence),
      rationale: asText(object.rationale || (object.reasoning ?? "")),
      parse_mode: "json",
      refused: false,
    };
  }
  const opening = LEADING_ANSWER.exec(text);
  const word = opening?.[1].toLowerCase();
  const rest = text.slice(opening?.[0].length);
  const isPhrase = [IDIOM, LACKS_IMAGE].some((phrase) => phrase.test(text.slice(0, 80)));
  const leading = isPhrase ? undefined : word;
  const refused = isRefusal(text, leading && rest);
  const answer = yesOrNo(text, leading);
  return answer ? { ...NO_VERDICT, answer, parse_mode: "fallback", refused } : { ...NO_VERDICT, refused };
}

type JsonObject = Record<string, unknown>;

/** Returns the first object with an `answer`, preferring objects in a `json` or unlabelled code fence. */
function answerObject(text: string): JsonObject | undefined {
  if (!text.includes("{")) return undefined;
  const blocks = jsonBlocks(text);
  const answers = blocks.filter(hasAnswer);
  if (answers.length === 0) return nestedAnswer(text, blocks);
  const fenced = answers.length === 1 ? [] : splitFences(text)
    .flatMap((segment) => segment.language === "json" || segment.language === "" ? jsonBlocks(segment.text) : []);
  return (fenced.find(hasAnswer) ?? answers[0]).value as JsonObject;
}

function hasAnswer({ value }: JsonBlock): boolean {
  return value !== undefined && Object.hasOwn(value, "answer");
}

/** Returns a nested answer, as in `{"result": {"answer": "yes"}}`, unless the outer object may hold another answer. */
function nestedAnswer(text: string, blocks: readonly JsonBlock[]): JsonObject | undefined {
  const span = findAnswerObject(text);
  if (!span) return undefined;
  const [start, end] = span;
  const outer = blocks.find((block) => block.start <= start && start < block.end) ?? { start, end, value: undefined };
  const around = `${text.slice(outer.start, start)} ${text.slice(end, outer.end)}`;
  // The lost part of a broken outer object may have held the verdict. Stray brackets and quotes are harmless.
  const mayHoldAnother = outer.value ? /"(?:answer|verdict|overall|final)\w*"\s*:\s*[^\s{[]/ : /["'][a-z]{3}/i;
  return mayHoldAnother.test(around) ? undefined : JSON.parse(text.slice(start, end));
}

/** Reads a labelled or marked yes or no. Falls back to the `leading` word only if the reply has no such verdict. */
function yesOrNo(text: string, leading: string | undefined): string | null {
  const reply = splitReply(text, false);
  // JSON with a key other than `answer` can only be read with a type.
  if (!leading && reply.prose.includes(JSON_MARK) && !/yes|no/.test(reply.prose)) return null;
  const verdicts = usualVerdicts(reply, YES_OR_NO);
  if (verdicts.length > 0) return decide(verdicts) as string | null;
  if (!leading) return null;
  const rest = reply.prose.slice(reply.prose.indexOf(leading) + leading.length);
  return isContested(leading, rest, YES_OR_NO.options) ? null : leading;
}

function asText(value: unknown): string {
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

function readConfidence(value: unknown): number {
  const number = typeof value === "string" || typeof value === "number" ? Number(value) : NaN;
  return number > 0 && number <= 1 ? number : 0;
}
