import type { Value, ValueType } from "../../stats/values.ts";
import { undoesChoice } from "./opening.ts";

const WRAPPING = /[\s*_`"'“”‘’$\u200b-\u200f\u2060]/;
const DIGITS = String.raw`(?:\d+(?:\.\d+)?|\.\d+)`;
const GAP = "[ *_]{0,8}";
const NUMBER = new RegExp(
  String.raw`^([+-]?${DIGITS})(?:${GAP}(?:(%)|(?:/|\(?out of)${GAP}(${DIGITS})\)?))?(?:${GAP}(?:stars?|points?))?$`,
);

export const YES_OR_NO = { kind: "choice", options: ["yes", "no"] } as const satisfies ValueType;

/** A text in lower case, less the spaces, emphasis and quotes around it, and a full stop. */
export function bare(text: string): string {
  const inner = unwrapped(text.toLowerCase());
  return /[.。]$/.test(inner) ? unwrapped(inner.slice(0, -1)) : inner;
}

function unwrapped(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && WRAPPING.test(text[start])) start++;
  while (end > start && WRAPPING.test(text[end - 1])) end--;
  return text.slice(start, end);
}

/** A JSON value, or a text that holds nothing else, as a value of this type. Null if it is not one. */
export function readValue(given: unknown, type: ValueType): Value | null {
  if (type.kind === "number") {
    const number = typeof given === "string" ? numberIn(given, type.max) : given;
    return typeof number === "number" && number >= type.min && number <= type.max ? number + 0 : null;
  }
  if (type.kind === "choice") return optionNamed(given, type.options);
  const names = Array.isArray(given) ? given : typeof given === "string" ? listIn(given, type.options) : [given];
  if (names.length === 1 && typeof names[0] === "string" && bare(names[0]) === "none") return [];
  const labels = new Set(names.map((name) => optionNamed(name, type.options)));
  return labels.has(null) ? null : type.options.filter((label) => labels.has(label));
}

/** A remark after the value, as in `4 (good)`, `4 - good` or `4. The layout is close.` */
const REMARK = /^(.{1,100}?)(?: \(| [-–—] |[.;,][*_]* )(.*)$/s;
const HEDGE = /\b(?:or|to|of|not|maybe|perhaps|half|zero|one|two|three|four|five|six|seven|eight|nine|ten)\b/;

/** The same for what a field, a label or a marker holds, where a remark may follow the value. */
export function readStatedValue(given: unknown, type: ValueType): Value | null {
  const whole = readValue(given, type);
  if (whole !== null || typeof given !== "string" || type.kind === "labels") return whole;
  const text = given.trim().toLowerCase();
  const [, head, remark = ""] = REMARK.exec(text) ?? [];
  if (type.kind === "choice") {
    const choice = openingChoice(text, type.options) ?? optionNamed(head, type.options);
    if (choice !== null && head !== undefined && undoesChoice(choice, text.slice(head.length))) return null;
    const rest = remark.replace(/[^\p{L}\p{N}]+/gu, " ").trim();
    const isHedged = HEDGE.test(rest.split(" ", 2).join(" ")) || optionNamed(rest, type.options) !== null;
    return isHedged && type.options.some((other) => other !== choice && namesOption(rest, other)) ? null : choice;
  }
  // A remark that names another number may qualify this one.
  const firstWords = remark.replace(/[^\p{L}\p{N}]+/gu, " ").trim().split(" ", 2).join(" ");
  return /\d/.test(remark) || HEDGE.test(firstWords) ? null : readValue(head, type);
}

const BEFORE_OPENING = /^[\s*_#>"'`“‘([-]*/;
/** Punctuation or the end of a line. A hyphen, an apostrophe, a slash or a question mark does not end a choice. */
const ENDS_CHOICE = /^[*_"'`”’)\]]*(?:[ \t]*(?:$|[\r\n!;:—–…。，！]|[.,](?![\p{L}\p{N}]))| -+ |,(?=\p{L}{2}))/u;
const NO_BEFORE_CLAUSE =
  /^ (?:\(|(?:it|its|the|there|they|this|that|these|those|i|we|because|since|but|nothing|none|not|all|both|everything)\b)|^[*_"”)\]]+ /;
/** `Yes` needs no punctuation, nor does a `No` that a clause follows. The `No` of `No text is clipped` is no answer. */
const ENDS_WORD = new Map([
  ["yes", /^(?![\p{L}\p{N}]|-\p{L}|[*_ ]*(?:[?/]|if\b|(?:or|and) no\b))/u],
  ["no", NO_BEFORE_CLAUSE],
]);

/** The choice that a text in lower case opens with, as `Yes, the title is clipped.` does. Null if it opens with none. */
export function openingChoice(text: string, options: readonly string[]): string | null {
  const first = optionAtStart(text, options, ENDS_WORD);
  // `1. The header` opens a numbered list.
  if (!first || /^\d+$/.test(first.option) && /^[.)] /.test(first.rest)) return null;
  return isContested(first.option, first.rest, options) ? null : first.option;
}

/** Where another answer may start. */
const BEFORE_ANSWER =
  /\n|[.!?;] |\b(?:answer|verdict) (?:is|(?:should|would|must) be) |\b(?:so|therefore|thus|hence|actually|i meant?|make that),? /;

/** Whether the text after an opening choice undoes it, or gives another in the same way, as in `A: tidy` and `B: cluttered`. */
export function isContested(option: string, rest: string, options: readonly string[]): boolean {
  if (undoesChoice(option, rest)) return true;
  const others = options.filter((other) => other !== option);
  const next = rest.replace(/^[^\p{L}\p{N}]*(?:(?:or|and|wait|maybe|actually)\b[ ,]*)?/u, "");
  return others.some((other) => next.startsWith(`${bare(other)} and `)) ||
    [next, ...rest.split(BEFORE_ANSWER).slice(1)].some((piece) => optionAtStart(piece, others));
}

function optionAtStart(text: string, options: readonly string[], endings?: ReadonlyMap<string, RegExp>) {
  const start = text.slice(BEFORE_OPENING.exec(text)![0].length);
  const option = options.filter((candidate) => {
    const name = bare(candidate);
    const after = start.slice(name.length, name.length + 40);
    return start.startsWith(name) && (ENDS_CHOICE.test(after) || endings?.get(name)?.test(after));
  }).sort((a, b) => b.length - a.length).at(0);
  return option === undefined ? undefined : { option, rest: start.slice(bare(option).length) };
}

/** Whether a text in lower case has an option as words of its own. */
export function namesOption(text: string, option: string): boolean {
  const spaced = (words: string) => ` ${words.replace(/[^\p{L}\p{N}]+/gu, " ").trim()} `;
  return spaced(text).includes(spaced(bare(option)));
}

function numberIn(text: string, max: number): number | null {
  const [, digits, percent, outOf] = NUMBER.exec(bare(text).replace("−", "-")) ?? [];
  return digits !== undefined && Number(percent ? 100 : outOf ?? max) === max ? Number(digits) : null;
}

const SYNONYMS = new Map([["true", "yes"], ["false", "no"]]);
const KEYS = new WeakMap<readonly string[], Map<string, string>>();

function optionNamed(given: unknown, options: readonly string[]): string | null {
  if (typeof given === "object" || given === undefined) return null;
  const keys = KEYS.get(options) ?? KEYS.set(options, new Map(options.map((one) => [bare(one), one]))).get(options)!;
  const key = bare(String(given));
  return keys.get(key) ?? keys.get(SYNONYMS.get(key) ?? "") ?? null;
}

/** The names in `a, b`, `a and b`, `["a", "b"]` or a list with bullets. An empty text gives one empty name. */
function listIn(text: string, options: readonly string[]): string[] {
  const whole = bare(text);
  const inner = /^\[.*\]$|^\{.*\}$/s.test(whole) ? whole.slice(1, -1) : whole;
  if (inner !== whole && inner.trim() === "") return [];
  const split = (part: string, separator: RegExp) => optionNamed(part, options) ? [part] : part.split(separator);
  const names = split(inner, /[,;|\n]/).map((name) => name.trim().replace(/^(?:[-•]|and) /, "")).filter(Boolean)
    .flatMap((name) => split(name, / and /));
  return names.length > 0 ? names : [""];
}
