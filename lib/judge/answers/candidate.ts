import type { Value, ValueType } from "../../stats/values.ts";
import type { Name } from "./names.ts";
import { namesOption, normalise } from "./read-value.ts";

/** A piece of a reply that looks like a verdict: a JSON member, a marker such as `[[4]]`, or a labelled line. */
export interface Candidate {
  form: "json" | "marker" | "line";
  /** Offsets in the reply's prose. The span includes the label. */
  start: number;
  end: number;
  /** Null if the value is ambiguous, out of range or of the wrong type. */
  value: Value | null;
  /** A `doubtful` candidate never decides the answer, but only an overall verdict may contradict it. */
  rank: Name["rank"] | "doubtful";
  /** `marker` or a line's label. A later candidate in the same series corrects this candidate. */
  series: string[];
  /** True if the text is only words or a placeholder. A blank candidate is dropped if a real verdict follows. */
  isBlank?: boolean;
}

/** A candidate after its context has shown whether it is about the whole UI or one part. */
export interface ScopedVerdict extends Pick<Candidate, "value" | "series"> {
  scope: "overall" | "plain" | "doubtful" | "part";
  /** The section's heading, if this is the score of a part. */
  heading?: string;
  /** Verdicts with the same passage number have the same subject, so a later verdict may correct an earlier one. */
  passage: number;
  /** Whether the model said that it changed its mind since the previous verdict. */
  isRevision: boolean;
}

const NUMBER_WORD = /\d|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten)\b/;

/** The shapes that an option may have: one or two words, or a number. */
const SHAPES = [/^[\p{L}_/-]+(?:,? [\p{L}_/-]+)?$/u, /^\d+$/];

/** Whether unreadable text contains nothing that the model could have meant as a value. */
export function isBlank(text: string, type: ValueType): boolean {
  const words = text.trim().toLowerCase();
  if (words === "" || /^[*_\s]*<[^<>]{1,60}>/.test(words)) return true;
  if (type.kind === "number") return !NUMBER_WORD.test(words);
  if (type.options.some((option) => option.length > 1 && namesOption(words, option))) return false;
  // With options A and B, `C` has their shape and is an invalid answer. A number or a sentence is no answer at all.
  return !SHAPES.some((shape) =>
    shape.test(normalise(words)) && type.options.some((option) => shape.test(normalise(option)))
  );
}

/** Whether an unreadable value is about another question, such as `Score: 4` when a choice is expected. */
export function answersOtherQuestion({ noun, rank }: Name, text: string, type: ValueType): boolean {
  if (noun === "score" || noun === "rating") return type.kind !== "number";
  if (noun === "") return type.kind !== "number" || rank !== "overall" || isBlank(text, type);
  return noun === "verdict" && isBlank(text, type);
}
