import { normalise, readStatedValue, YES_OR_NO } from "./read-value.ts";

/** Returns an answer or label as text. A value that is not a string is written as JSON. */
export function answerText(answer: unknown): string {
  return typeof answer === "string" ? answer : JSON.stringify(answer);
}

/** A run has few distinct answers, and every statistic converts them all again. */
const CACHE = new Map<string, string>();
const MAX_CACHE_SIZE = 10_000;
const MAX_CACHED_CHARS = 300;

/**
 * Normalises an untyped answer or label for comparison, ignoring case, emphasis, a final full stop and list order.
 * `true` and `false` become `yes` and `no`, as do sentences that start with either, such as `Yes, it is clipped`.
 */
export function canonicalAnswer(answer: unknown): string {
  const text = answerText(answer);
  let canonical = CACHE.get(text);
  if (canonical !== undefined) return canonical;
  canonical = canonicalList(text) ?? canonicalText(text);
  if (CACHE.size === MAX_CACHE_SIZE) CACHE.clear();
  if (text.length <= MAX_CACHED_CHARS) CACHE.set(text, canonical);
  return canonical;
}

function canonicalText(text: string): string {
  const plain = text.trim().toLowerCase();
  // `$` is emphasis only in a pair, as in LaTeX: `$5` is not `5`.
  const isPrice = plain.split("$", 3).length === 2;
  return readStatedValue(plain, YES_OR_NO) as string | null ??
    (isPrice ? plain.replace(/\.$/, "") : normalise(plain) || plain);
}

/** Sorts a JSON list of strings. Returns undefined for other text, so a list of numbers keeps its order. */
function canonicalList(text: string): string | undefined {
  if (!/^\s*\[\s*["\]]/.test(text)) return undefined;
  try {
    const list: unknown[] = JSON.parse(text);
    if (!list.every((name) => typeof name === "string")) return undefined;
    return JSON.stringify([...new Set(list.map(canonicalText))].sort());
  } catch {
    return undefined;
  }
}
