import type { Value, ValueType } from "../../stats/values.ts";
import { undoesChoice } from "./opening.ts";

const WRAPPING = /[\s*_`"'“”‘’$\u200b-\u200f\u2060]/;
const DIGITS = String.raw`(?:\d+(?:\.\d+)?|\.\d+)`;
const GAP = "[ *_]{0,8}";
const NUMBER = new RegExp(
  String.raw`^([+-]?${DIGITS})(?:${GAP}(?:(%)|(?:/|\(?out of)${GAP}(${DIGITS})\)?))?(?:${GAP}(?:stars?|points?))?$`,
);

export const YES_OR_NO = { kind: "choice", options: ["yes", "no"] } as const satisfies ValueType;

/** Lower-cases a text and strips surrounding spaces, emphasis and quotes, and a final full stop. */
export function normalise(text: string): string {
  const inner = unwrap(text.toLowerCase());
  return /[.。]$/.test(inner) ? unwrap(inner.slice(0, -1)) : inner;
}

function unwrap(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && WRAPPING.test(text[start])) start++;
  while (end > start && WRAPPING.test(text[end - 1])) end--;
  return text.slice(start, end);
}

/** Converts a JSON value, or text that is only a value, to the given type. Returns null if it does not fit. */
export function readValue(raw: unknown, type: ValueType): Value | null {
  if (type.kind === "number") {
    const number = typeof raw === "string" ? parseNumber(raw, type.max) : raw;
    return typeof number === "number" && number >= type.min && number <= type.max ? number + 0 : null;
  }
  if (type.kind === "choice") return matchOption(raw, type.options);
  const names = typeof raw === "string" ? splitList(raw, type.options) : [raw].flat();
  if (names.length === 1 && typeof names[0] === "string" && normalise(names[0]) === "none") return [];
  const labels = new Set(names.map((name) => matchOption(name, type.options)));
  return labels.has(null) ? null : type.options.filter((label) => labels.has(label));
}

/** A remark after the value, as in `4 (good)`, `4 - good` or `4. The layout is close.` */
const REMARK = /^(.{1,100}?)(?: \(| [-–—] |[.;,][*_]* )(.*)$/s;
const HEDGE = /\b(?:or|to|of|not|maybe|perhaps|half|zero|one|two|three|four|five|six|seven|eight|nine|ten)\b/;

/** Like {@link readValue}, but allows a remark after the value. For the content of a field, label or marker. */
export function readStatedValue(raw: unknown, type: ValueType): Value | null {
  const whole = readValue(raw, type);
  if (whole !== null || typeof raw !== "string" || type.kind === "labels") return whole;
  const text = raw.trim().toLowerCase();
  const [, head, remark = ""] = REMARK.exec(text) ?? [];
  const remarkWords = remark.replace(/[^\p{L}\p{N}]+/gu, " ").trim();
  const startsWithHedge = HEDGE.test(remarkWords.split(" ", 2).join(" "));
  // A remark that mentions another number may qualify the value.
  if (type.kind === "number") return /\d/.test(remark) || startsWithHedge ? null : readValue(head, type);
  const choice = openingChoice(text, type.options) ?? matchOption(head, type.options);
  if (choice !== null && head !== undefined && undoesChoice(choice, text.slice(head.length))) return null;
  const isHedged = startsWithHedge || matchOption(remarkWords, type.options) !== null;
  return isHedged && type.options.some((other) => other !== choice && namesOption(remarkWords, other)) ? null : choice;
}

const BEFORE_OPENING = /^[\s*_#>"'`“‘([-]*/;
/** Punctuation or the end of a line. A hyphen, an apostrophe, a slash or a question mark does not end a choice. */
const ENDS_CHOICE = /^[*_"'`”’)\]]*(?:[ \t]*(?:$|[\r\n!;:—–…。，！]|[.,](?![\p{L}\p{N}]))| -+ |,(?=\p{L}{2}))/u;
const NO_BEFORE_CLAUSE =
  /^ (?:\(|(?:it|its|the|there|they|this|that|these|those|i|we|because|since|but|nothing|none|not|all|both|everything)\b)|^[*_"”)\]]+ /;
/** `Yes` needs no punctuation after it, nor does `No` before a clause. The `No` of `No text is clipped` is a phrase. */
const ENDS_WORD = new Map([
  ["yes", /^(?![\p{L}\p{N}]|-\p{L}|[*_ ]*(?:[?/]|if\b|(?:or|and) no\b))/u],
  ["no", NO_BEFORE_CLAUSE],
]);

/** Returns the choice that a lower-case text starts with, as in `yes, the title is clipped`, or null. */
export function openingChoice(text: string, options: readonly string[]): string | null {
  const first = optionAtStart(text, options, ENDS_WORD);
  // `1. The header` starts a numbered list.
  if (!first || /^\d+$/.test(first.option) && /^[.)] /.test(first.rest)) return null;
  return isContested(first.option, first.rest, options) ? null : first.option;
}

/** Matches the places where a second answer may start. */
const BEFORE_ANSWER =
  /\n|[.!?;] |\b(?:answer|verdict) (?:is|(?:should|would|must) be) |\b(?:so|therefore|thus|hence|actually|i meant?|make that),? /;

/** Whether the text after a leading choice cancels it or offers another, as in `A: tidy` and then `B: cluttered`. */
export function isContested(option: string, rest: string, options: readonly string[]): boolean {
  if (undoesChoice(option, rest)) return true;
  const others = options.filter((other) => other !== option);
  const next = rest.replace(/^[^\p{L}\p{N}]*(?:(?:or|and|wait|maybe|actually)\b[ ,]*)?/u, "");
  return others.some((other) => next.startsWith(`${normalise(other)} and `)) ||
    [next, ...rest.split(BEFORE_ANSWER).slice(1)].some((piece) => optionAtStart(piece, others));
}

function optionAtStart(text: string, options: readonly string[], endings?: ReadonlyMap<string, RegExp>) {
  const start = text.slice(BEFORE_OPENING.exec(text)![0].length);
  const option = options.filter((candidate) => {
    const name = normalise(candidate);
    const after = start.slice(name.length, name.length + 40);
    return start.startsWith(name) && (ENDS_CHOICE.test(after) || endings?.get(name)?.test(after));
  }).sort((a, b) => b.length - a.length).at(0);
  return option === undefined ? undefined : { option, rest: start.slice(normalise(option).length) };
}

/** Whether a lower-case text contains an option as whole words. */
export function namesOption(text: string, option: string): boolean {
  const spaced = (words: string) => ` ${words.replace(/[^\p{L}\p{N}]+/gu, " ").trim()} `;
  return spaced(text).includes(spaced(normalise(option)));
}

function parseNumber(text: string, max: number): number | null {
  const [, digits, percent, outOf] = NUMBER.exec(normalise(text).replace("−", "-")) ?? [];
  const scaleMax = percent ? 100 : Number(outOf ?? max);
  return digits !== undefined && scaleMax === max ? Number(digits) : null;
}

const SYNONYMS = new Map([["true", "yes"], ["false", "no"]]);
const OPTIONS_BY_KEY = new WeakMap<readonly string[], Map<string, string>>();

function matchOption(raw: unknown, options: readonly string[]): string | null {
  if (typeof raw === "object" || raw === undefined) return null;
  if (!OPTIONS_BY_KEY.has(options)) {
    OPTIONS_BY_KEY.set(options, new Map(options.map((option) => [normalise(option), option])));
  }
  const keys = OPTIONS_BY_KEY.get(options)!;
  const key = normalise(String(raw));
  return keys.get(key) ?? keys.get(SYNONYMS.get(key) ?? "") ?? null;
}

/** Splits `a, b`, `a and b`, `["a", "b"]` or a bulleted list into names. Empty text gives one empty name. */
function splitList(text: string, options: readonly string[]): string[] {
  const whole = normalise(text);
  const inner = /^\[.*\]$|^\{.*\}$/s.test(whole) ? whole.slice(1, -1) : whole;
  if (inner !== whole && inner.trim() === "") return [];
  const split = (part: string, separator: RegExp) => matchOption(part, options) ? [part] : part.split(separator);
  const names = split(inner, /[,;|\n]/).map((name) => name.trim().replace(/^(?:[-•]|and) /, "")).filter(Boolean)
    .flatMap((name) => split(name, / and /));
  return names.length > 0 ? names : [""];
}
