import { withoutThinking } from "../base/thinking.ts";
import { findObject } from "./find-object.ts";

/** What a reply's text says. */
export type Verdict = {
  /** Always text: a value of another type is given as JSON. "unknown" if the reply has no verdict. */
  answer: string;
  /** The `answer` as it was parsed from JSON; null in the other parse modes. */
  answer_value: unknown;
  /** From 0 to 1; 0 if absent or out of range. */
  confidence: number;
  rationale: string;
  /** `json`: from an object with an `answer`. `fallback`: from a leading yes or no. */
  parse_mode: "json" | "fallback" | "none";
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
const SPEAKER = String
  .raw`(?:\b(?:I|we)(?:['’](?:m|re)| am| are)? (?:\w+ )?|\b(?:model|assistant|AI),? (?:is )?|\b(?:sorry|unfortunately)\W{1,3}(?:but )?|[.!] |^)`;
const CANNOT = String.raw`${SPEAKER}(?:can['’]t|can ?not|unable to|not able to|won['’]t be able to) (?:\w+ly )?`;
const DECLINES_HELP = new RegExp(`${CANNOT}(?:help(?! but| noticing)|assist)`, "i");
/** After a yes or no, words such as "I can't identify any overlap" are the finding, not a refusal. */
const DECLINES_TASK = new RegExp(
  `${CANNOT}(?:comply|fulfil|provide|answer|analy[sz]e|evaluate|assess|judge|process|view|do (?:that|this))`,
  "i",
);

/** Reads the verdict in a model's reply, in time linear in its length. */
export function parseVerdict(reply: string): Verdict {
  const text = withoutThinking(reply);
  const object = findObject(text, (key) => key === "answer")?.object;
  if (object) {
    return {
      answer: asText(object.answer),
      answer_value: object.answer,
      confidence: confidenceOf(object.confidence),
      rationale: asText(object.rationale || (object.reasoning ?? "")),
      parse_mode: "json",
      refused: false,
    };
  }
  const leading = LEADING_ANSWER.exec(text)?.[1].toLowerCase();
  const prose = text.trim().replace(/\s+/g, " ");
  if (leading) return { ...NO_VERDICT, answer: leading, parse_mode: "fallback", refused: DECLINES_HELP.test(prose) };
  return { ...NO_VERDICT, refused: DECLINES_HELP.test(prose) || DECLINES_TASK.test(prose) };
}

function asText(value: unknown): string {
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

function confidenceOf(value: unknown): number {
  const number = typeof value === "string" || typeof value === "number" ? Number(value) : NaN;
  return number > 0 && number <= 1 ? number : 0;
}
