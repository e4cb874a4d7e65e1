import { groupBy } from "../../base/group-by.ts";
import { compareIds } from "../../samples/names.ts";

const SYNONYMS = new Map([["true", "yes"], ["false", "no"]]);

/** An answer or a label of any JSON type, as it was written. */
export function answerText(answer: unknown): string {
  return typeof answer === "string" ? answer : JSON.stringify(answer);
}

/** The form in which answers and labels are matched: trimmed, in lower case, with true as yes and false as no. */
export function canonicalAnswer(answer: unknown): string {
  const text = answerText(answer).trim().toLowerCase();
  return SYNONYMS.get(text) ?? text;
}

/** A request's `label`, in canonical form; null if it has none. */
export function labelOf(meta: Record<string, unknown>): string | null {
  return canonicalAnswer(meta.label ?? "") || null;
}

/** Whether a verdict matches its label; null if it has none, or is an error. An unparsed reply is wrong. */
export function isCorrect(verdict: { answer: string; meta: Record<string, unknown>; error: unknown }): boolean | null {
  const label = labelOf(verdict.meta);
  return verdict.error || label === null ? null : canonicalAnswer(verdict.answer) === label;
}

/** The canonical answers of some verdicts, with their counts, commonest first. */
export function countAnswers(verdicts: readonly { answer: string; error: unknown }[]): [string, number][] {
  const groups = groupBy(verdicts.filter(({ error }) => !error), ({ answer }) => canonicalAnswer(answer));
  return [...groups].map(([answer, { length }]): [string, number] => [answer, length])
    .sort(([a, m], [b, n]) => n - m || compareIds(a, b));
}
