import { groupBy } from "../../base/group-by.ts";
import { compareIds } from "../../run/identity.ts";
import { type Proportion, rateEstimator } from "../../stats/math/proportion.ts";
import { answerText, canonicalAnswer } from "../answers/canonical.ts";
import { NO_VERDICT } from "../parse-verdict.ts";
import { type JudgeItem, sampleIn } from "./item.ts";

export { answerText, canonicalAnswer };

/** Returns a request's `label` in canonical form, or null if it has none. */
export function labelOf(meta: Record<string, unknown>): string | null {
  return canonicalAnswer(meta.label ?? "") || null;
}

/** Whether a verdict matches its label; null for an error or without a label. An unparsed reply is wrong. */
export function isCorrect(verdict: { answer: string; meta: Record<string, unknown>; error: unknown }): boolean | null {
  const label = labelOf(verdict.meta);
  return verdict.error || label === null ? null : canonicalAnswer(verdict.answer) === label;
}

/** Returns each canonical answer with its count, most common first. */
export function countAnswers(verdicts: readonly { answer: string; error: unknown }[]): [string, number][] {
  const groups = groupBy(verdicts.filter(({ error }) => !error), ({ answer }) => canonicalAnswer(answer));
  return [...groups].map(([answer, { length }]): [string, number] => [answer, length])
    .sort(([a, m], [b, n]) => n - m || compareIds(a, b));
}

type Reply = Pick<JudgeItem, "parse_mode" | "value" | "refused">;

/** Whether a reply has a verdict or, for typed answers, a value for every field. */
export function isParsed({ parse_mode, value }: Reply): boolean {
  if (value === undefined) return parse_mode !== "none";
  return value !== null && (typeof value !== "object" || !Object.values(value).includes(null));
}

/** Whether the model declined. A reply with a value is not a refusal, even if it says that it cannot do something. */
export function isRefusal({ refused, value = null }: Reply): boolean {
  return refused && value === null;
}

const NO_ANSWERS = ["", "null", NO_VERDICT.answer];

/** Whether a reply has anything to count: a value for at least one field or, for untyped answers, a verdict. */
export function hasVerdict(verdict: JudgeItem): boolean {
  const { error, format, value = null, answer } = verdict;
  if (error) return false;
  if (!format) return isParsed(verdict) && !isRefusal(verdict) && !NO_ANSWERS.includes(canonicalAnswer(answer));
  return value !== null && (!format.isRubric || Object.values(value).some((fieldValue) => fieldValue !== null));
}

/** Under `--swap`, the share of pairs whose answer changed with the image order. Only fully answered pairs count. */
export function flipRate(verdicts: readonly JudgeItem[]): Proportion | null {
  const answered = verdicts.filter((call) => call.swapped !== undefined && !call.error && isParsed(call));
  const reading = ({ answer, value = answer }: JudgeItem) => canonicalAnswer(value);
  // Calls 2k and 2k + 1 are the two orders of one repeat.
  const groups = groupBy(answered, ({ model, id, repeat }) => JSON.stringify([model, id, repeat >> 1]));
  const pairs = [...groups.values()].filter((calls) => calls.length > 1)
    .map(([a, b]) => ({
      id: a.id,
      sample: a.sample ?? sampleIn(a),
      cluster: a.cluster,
      flipped: reading(a) !== reading(b),
    }));
  return rateEstimator(pairs)(({ flipped }) => flipped);
}
