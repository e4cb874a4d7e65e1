import { groupBy } from "../../base/group-by.ts";
import { compareIds } from "../../run/identity.ts";
import { type Proportion, ratesOf } from "../../stats/math/proportion.ts";
import { answerText, canonicalAnswer } from "../answers/canonical.ts";
import { type JudgeItem, sampleIn } from "./item.ts";

export { answerText, canonicalAnswer };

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

type Reply = Pick<JudgeItem, "parse_mode" | "value" | "refused">;

/** Whether a reply has a verdict; where a type was given, a value for every field. */
export function isParsed({ parse_mode, value }: Reply): boolean {
  if (value === undefined) return parse_mode !== "none";
  return value !== null && (typeof value !== "object" || !Object.values(value).includes(null));
}

/** A reply that gives a value is no refusal, whatever else it says that it can't do. */
export function isRefusal({ refused, value = null }: Reply): boolean {
  return refused && value === null;
}

/**
 * Under `--swap`, the share of pairs of calls whose answer changed with the order of the images. A pair counts only if
 * both calls gave an answer. Null if none did.
 */
export function flipRate(verdicts: readonly JudgeItem[]): Proportion | null {
  const answered = verdicts.filter((v) => v.swapped !== undefined && !v.error && isParsed(v));
  const said = ({ answer, value = answer }: JudgeItem) => canonicalAnswer(value);
  const pairs = [...groupBy(answered, ({ model, id, repeat }) => JSON.stringify([model, id, repeat >> 1])).values()]
    .flatMap(([a, b]) =>
      b ? { id: a.id, sample: a.sample ?? sampleIn(a), cluster: a.cluster, flipped: said(a) !== said(b) } : []
    );
  return ratesOf(pairs)(({ flipped }) => flipped);
}
