const SYNONYMS = new Map([["true", "yes"], ["false", "no"]]);

/** The form in which answers and labels are matched: trimmed, in lower case, with true as yes and false as no. */
export function canonicalAnswer(answer: unknown): string {
  const text = (typeof answer === "string" ? answer : JSON.stringify(answer)).trim().toLowerCase();
  return SYNONYMS.get(text) ?? text;
}

/** A request's `label`, in canonical form; null if it has none. */
export function labelOf(meta: Record<string, unknown>): string | null {
  return canonicalAnswer(meta.label ?? "") || null;
}
