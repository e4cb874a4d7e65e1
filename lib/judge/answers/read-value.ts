import type { Value, ValueType } from "../../stats/values.ts";

const WRAPPING = /[\s*_`"'“”‘’$]/;
const DIGITS = String.raw`(?:\d+(?:\.\d+)?|\.\d+)`;
const GAP = "[ *_]{0,8}";
const NUMBER = new RegExp(
  String.raw`^([+-]?${DIGITS})(?:${GAP}(?:(%)|(?:/|\(?out of)${GAP}(${DIGITS})\)?))?(?:${GAP}(?:stars?|points?))?$`,
);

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
