import type { Value, ValueType } from "../../stats/values.ts";
import type { Name } from "./names.ts";
import { bare, namesOption } from "./read-value.ts";

/** Something in a reply that has the form of a verdict. */
export interface Candidate {
  form: "json" | "marker" | "line";
  /** Where it stands in the reply's prose, with its label. */
  start: number;
  end: number;
  /** Null if it is ambiguous, out of range or not of the type. */
  value: Value | null;
  /** By its name or its form. `doubtful`: it never decides, but nothing decides against it unless marked as overall. */
  rank: Name["rank"] | "doubtful";
  /** A later candidate that shares one of these takes its place: `marker`, or a line's label. */
  series: string[];
  /** Whether it holds words or a placeholder, and nothing like a value. A later verdict then takes its place. */
  isBlank?: boolean;
}

/** A candidate, with what its surroundings say of it. */
export interface Verdict extends Pick<Candidate, "value" | "series"> {
  scope: "overall" | "plain" | "doubtful" | "part";
  /** For a part's score: the heading of its section. */
  heading?: string;
  /** Verdicts with the same number are about the same thing, so that a later one may correct an earlier. */
  passage: number;
  /** Whether the model has changed its mind, in so many words, since the verdict before. */
  isRevision: boolean;
}

const NUMBER_WORD = /\d|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten)\b/;

/** A word or two, and a number. */
const SHAPES = [/^[\p{L}_/-]+(?:,? [\p{L}_/-]+)?$/u, /^\d+$/];

/** Whether a text that could not be read has nothing in it that may be meant as a value. */
export function isBlank(text: string, type: ValueType): boolean {
  const words = text.trim().toLowerCase();
  if (words === "" || /^[*_\s]*<[^<>]{1,60}>/.test(words)) return true;
  if (type.kind === "number") return !NUMBER_WORD.test(words);
  if (type.options.some((option) => option.length > 1 && namesOption(words, option))) return false;
  // `C` is an answer out of range among A and B. A number, or a sentence, answers some other question.
  return !SHAPES.some((shape) => shape.test(bare(words)) && type.options.some((option) => shape.test(bare(option))));
}

/** Whether an unreadable value answers another question, as `Score: 4` does beside a choice, or `Verdict: good` beside a number. */
export function isAside({ noun, rank }: Name, text: string, type: ValueType): boolean {
  if (noun === "score" || noun === "rating") return type.kind !== "number";
  if (noun === "") return type.kind !== "number" || rank !== "overall" || isBlank(text, type);
  return noun === "verdict" && isBlank(text, type);
}
