import { counted, nameSome } from "../../base/text.ts";
import { clusterOf } from "../../stats/fields.ts";
import { bootstrap } from "../../stats/math/bootstrap.ts";
import { setStatistics } from "../../stats/math/categories.ts";
import type { Estimate } from "../../stats/math/jackknife.ts";
import { meanOf } from "../../stats/math/mean.ts";
import { type Proportion, ratesOf } from "../../stats/math/proportion.ts";
import { idWeights, perId, withoutNulls } from "../../stats/per-id.ts";
import { type AnswerFormat, typeText } from "../answers/format.ts";
import { callsOf } from "./by-id.ts";
import { isMissing, type JudgeItem } from "./item.ts";
import { judgeQuality, type Quality } from "./quality.ts";
import { type FieldView, labelledPairs, type Score, scoresOf, viewOf } from "./scores.ts";

export interface LabelOptions {
  /** The label that F1 is about; or, for verdicts without labels, the answer of which more is better. */
  positiveLabel?: string;
  /** Whether a lower number is the better answer. */
  lowerIsBetter?: boolean;
}

/** One typed answer, or one field of a rubric. Each id counts once, with its calls and its candidates combined. */
export interface FieldStats extends Partial<Quality> {
  type: string;
  /** The share of all calls that gave no value. */
  null_rate: Proportion | null;
  /** All ids, those without a value, and of these the ones whose votes were tied. */
  ids: number;
  ids_without_value: number;
  ties: number;
  mean?: Estimate | null;
  /** Only where predictions are missing: the mean with each of them at the scale's worst. */
  mean_with_missing?: Estimate | null;
  /** The share of each choice or label. */
  answers: (Proportion & { answer: string })[];
  /** The share of labelled ids whose value equals the label. */
  accuracy: Proportion | null;
  /** The mean absolute difference from the labels. */
  mae?: Estimate | null;
  f1_micro?: Estimate | null;
  f1_macro?: Estimate | null;
  jaccard?: Estimate | null;
}

/** @param verdicts one for each id, or for each of its candidates */
export function fieldStats(
  verdicts: readonly JudgeItem[],
  format: AnswerFormat,
  index: number,
  { positive, lowerIsBetter }: { positive: string | null; lowerIsBetter?: boolean },
): FieldStats {
  const [{ type }, view, scores] = [format.fields[index], viewOf(format, index), scoresOf(format, index)];
  const rate = ratesOf(verdicts);
  const share = ({ of }: Score) => rate((verdict) => of(verdict) === null ? null : of(verdict) === 1);
  const named = (statistic: Score["statistic"]) => scores.find((score) => score.statistic === statistic)!;
  const mean = ({ of, range }: Score) => meanOf(verdicts, of, range);
  const ids = perId(verdicts);
  const countIdsWithout = (hasValue: (verdict: JudgeItem) => boolean) =>
    ids.items.length - withoutNulls(ids.collapse(verdicts.map((one) => hasValue(one) ? 1 : null))).length;
  const hasValue = (one: JudgeItem) => view.valueOf(one) !== null;
  const without = countIdsWithout(hasValue);
  const common = {
    type: typeText(type),
    null_rate: ratesOf(callsOf(verdicts))((call) => view.valueOf(call) === null),
    ids: ids.items.length,
    ids_without_value: without,
    ties: without - countIdsWithout((one) => hasValue(one) || Boolean(one.calls?.some(hasValue))),
    answers: scores.filter(({ option }) => option).flatMap((score) => {
      const own = share(score);
      return own ? { answer: score.option!, ...own } : [];
    }),
    accuracy: share(named("accuracy")),
  };
  if (type.kind === "number") {
    const [value, worst] = [named("value"), lowerIsBetter ? type.max : type.min];
    const filled = { ...value, of: (verdict: JudgeItem) => isMissing(verdict) ? worst : value.of(verdict) };
    const missing = verdicts.some(isMissing) && { mean_with_missing: mean(filled) };
    return { ...common, mean: mean(value), ...missing, mae: mean(named("mae")) };
  }
  if (type.kind === "choice") {
    const own = type.options.some((option) => option.toLowerCase() === positive) ? positive : null;
    return { ...common, ...judgeQuality(asText(verdicts.filter((one) => view.labelOf(one) !== null), view), own) };
  }
  const { both, values, labels } = labelledPairs<string[]>(verdicts, view);
  const [statistics, { weights, ids: n }] = [setStatistics(values, labels), idWeights(both)];
  const weighted = (counts: Uint8Array) =>
    statistics(n < both.length ? weights.map((one, i) => one * counts[i]) : counts);
  const estimates = Object.entries(bootstrap(weighted, both.map(clusterOf), () => 0));
  return {
    ...common,
    ...Object.fromEntries(estimates.map(([name, estimate]) => [name, estimate && { ...estimate, n }])),
  };
}

/** Verdicts whose answer and label are a field's choices, for what is measured on plain text too. */
export function asText(verdicts: readonly JudgeItem[], { valueOf, labelOf }: FieldView): JudgeItem[] {
  return verdicts.map((one) => ({ ...one, answer: valueOf(one) as string ?? NO_VALUE, meta: { label: labelOf(one) } }));
}

export const NO_VALUE = "(no value)";

/** What would make the figures against labels mislead. */
export function labelCaveats(items: readonly JudgeItem[], format: AnswerFormat): string[] {
  return format.fields.flatMap(({ name, type }, index) => {
    const idsOf = (test: (item: JudgeItem) => boolean) => [...new Set(items.filter(test).map(({ id }) => id))];
    const { valueOf, labelOf } = viewOf(format, index);
    const isEmpty = (value: unknown) => Array.isArray(value) && value.length === 0;
    const unfit = idsOf(({ labels }) => labels?.[index] === null);
    const empty = idsOf((item) => isEmpty(valueOf(item)) && isEmpty(labelOf(item)));
    const prefix = name === null ? "" : `${name}: `;
    return [
      unfit.length > 0
        ? `${prefix}No figure counts ${counted(unfit.length, "label")} outside ${typeText(type)}: ${nameSome(unfit, 5)}`
        : [],
      empty.length > 0
        ? `${prefix}Jaccard is 0 where both sets are empty, as in scikit-learn, which is so for ${
          counted(empty.length, "id")
        }`
        : [],
    ].flat();
  });
}
