import { bare, readStatedValue, YES_OR_NO } from "./read-value.ts";

/** An answer or a label of any JSON type, as it was written. */
export function answerText(answer: unknown): string {
  return typeof answer === "string" ? answer : JSON.stringify(answer);
}

/** A run has few distinct answers, and each figure asks for them all again. */
const KNOWN = new Map<string, string>();
const MAX_KNOWN = 10_000;
const MAX_KNOWN_CHARS = 300;

/**
 * The form in which answers and labels without a type are matched. Case, emphasis, a full stop and the order of a list of
 * names don't count. True is yes and false is no, and so is a sentence that opens with one, as `Yes, it is clipped` does.
 */
export function canonicalAnswer(answer: unknown): string {
  const text = answerText(answer);
  let canonical = KNOWN.get(text);
  if (canonical !== undefined) return canonical;
  canonical = canonicalList(text) ?? canonicalText(text);
  if (KNOWN.size === MAX_KNOWN) KNOWN.clear();
  if (text.length <= MAX_KNOWN_CHARS) KNOWN.set(text, canonical);
  return canonical;
}

function canonicalText(text: string): string {
  const plain = text.trim().toLowerCase();
  // `$` is emphasis only in a pair, as in LaTeX: `$5` is not `5`.
  const isPrice = plain.split("$", 3).length === 2;
  return readStatedValue(plain, YES_OR_NO) as string | null ??
    (isPrice ? plain.replace(/\.$/, "") : bare(plain) || plain);
}

/** A list of numbers, such as a box's corners, keeps its order. */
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
