import { counted, listNames } from "../../base/text.ts";
import { clusterOf } from "../../stats/fields.ts";
import { bootstrap } from "../../stats/math/bootstrap.ts";
import { setStatistics } from "../../stats/math/categories.ts";
import type { Estimate } from "../../stats/math/jackknife.ts";
import { estimateMean } from "../../stats/math/mean.ts";
import { type Proportion, rateEstimator } from "../../stats/math/proportion.ts";
import { idWeights, sampleOf } from "../../stats/per-id.ts";
import { type AnswerFormat, typeText } from "../answers/format.ts";
import { underlyingCalls } from "./by-id.ts";
import { isMissing, type JudgeItem } from "./item.ts";
import { judgeQuality, type Quality } from "./quality.ts";
import { fieldScores, type FieldView, fieldView, type Score } from "./scores.ts";

export interface LabelOptions {
  /** The positive class for F1. For verdicts without labels, the answer whose share should be high. */
  positiveLabel?: string;
  /** Whether a lower number is the better answer. */
  lowerIsBetter?: boolean;
}

/** The statistics of a typed answer or a rubric's field. Each id counts once, whatever its calls and candidates. */
export interface FieldStats extends Partial<Quality> {
  type: string;
  /** The share of replies that gave no value. Errors and missing predictions are left out. */
  null_rate: Proportion | null;
  /** The number of ids, how many of them have no value, and how many of those are due to a tied vote. */
  ids: number;
  ids_without_value: number;
  ties: number;
  mean?: Estimate | null;
  /** Only if predictions are missing: the mean with each missing prediction at the worst end of the scale. */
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

/** Computes the statistics of the field at `index`. There must be one verdict for each id or candidate. */
export function fieldStats(
  verdicts: readonly JudgeItem[],
  format: AnswerFormat,
  index: number,
  { positive, lowerIsBetter }: { positive: string | null; lowerIsBetter?: boolean },
): FieldStats {
  const { type } = format.fields[index];
  const view = fieldView(format, index);
  const scores = fieldScores(format, index);
  const rate = rateEstimator(verdicts);
  const share = ({ of }: Score) => rate((verdict) => of(verdict) === null ? null : of(verdict) === 1);
  const named = (statistic: Score["statistic"]) => scores.find((score) => score.statistic === statistic)!;
  const mean = ({ of, range }: Score) => estimateMean(verdicts, of, range);
  const countIds = (test: (verdict: JudgeItem) => boolean) => new Set(verdicts.filter(test).map(sampleOf)).size;
  const hasValue = (verdict: JudgeItem) => view.valueOf(verdict) !== null;
  const ids = countIds(() => true);
  const common = {
    type: typeText(type),
    null_rate: rateEstimator(underlyingCalls(verdicts))((call) => call.error ? null : !hasValue(call)),
    ids,
    ids_without_value: ids - countIds(hasValue),
    ties: countIds((verdict) => [verdict, ...verdict.calls ?? []].some(hasValue)) - countIds(hasValue),
    answers: scores.filter(({ option }) => option).flatMap((score) => {
      const proportion = share(score);
      return proportion ? { answer: score.option!, ...proportion } : [];
    }),
    accuracy: share(named("accuracy")),
  };
  if (type.kind === "number") {
    const value = named("value");
    const worst = lowerIsBetter ? type.max : type.min;
    const filled = { ...value, of: (verdict: JudgeItem) => isMissing(verdict) ? worst : value.of(verdict) };
    const missing = verdicts.some(isMissing) && { mean_with_missing: mean(filled) };
    return { ...common, mean: mean(value), ...missing, mae: mean(named("mae")) };
  }
  const labelled = verdicts.filter((verdict) => view.labelOf(verdict) !== null);
  if (type.kind === "choice") {
    return { ...common, ...judgeQuality(asUntyped(labelled, view), view.positiveIn(positive)) };
  }
  return { ...common, ...labelSetStats(labelled.filter(hasValue), view) };
}

/** Estimates F1 and Jaccard for sets of labels, from verdicts that have both a value and a label. */
function labelSetStats(verdicts: JudgeItem[], { valueOf, labelOf }: FieldView) {
  const statistics = setStatistics(verdicts.map(valueOf) as string[][], verdicts.map(labelOf) as string[][]);
  const { weights, ids: n } = idWeights(verdicts);
  const weighted = (counts: Uint8Array) =>
    statistics(n < verdicts.length ? weights.map((weight, i) => weight * counts[i]) : counts);
  const estimates = Object.entries(bootstrap(weighted, verdicts.map(clusterOf), () => 0));
  return Object.fromEntries(estimates.map(([name, estimate]) => [name, estimate && { ...estimate, n }]));
}

/** Copies a choice field's value and label into `answer` and `meta.label`, so that untyped statistics apply. */
export function asUntyped(verdicts: readonly JudgeItem[], { valueOf, labelOf }: FieldView): JudgeItem[] {
  return verdicts.map((item) => ({
    ...item,
    answer: valueOf(item) as string ?? NO_VALUE,
    meta: { label: labelOf(item) },
  }));
}

export const NO_VALUE = "(no value)";

/** Returns warnings about labels that could make the figures misleading. */
export function labelCaveats(items: readonly JudgeItem[], format: AnswerFormat): string[] {
  return format.fields.flatMap(({ name, type }, index) => {
    const findIds = (test: (item: JudgeItem) => boolean) => [...new Set(items.filter(test).map(({ id }) => id))];
    const { valueOf, labelOf } = fieldView(format, index);
    const isEmpty = (value: unknown) => Array.isArray(value) && value.length === 0;
    const invalid = findIds(({ labels }) => labels?.[index] === null);
    const empty = findIds((item) => isEmpty(valueOf(item)) && isEmpty(labelOf(item)));
    const notes = [
      invalid.length &&
      `Skipped ${counted(invalid.length, "label")} outside ${typeText(type)}: ${listNames(invalid, 5)}`,
      empty.length &&
      `Both sets are empty for ${counted(empty.length, "id")}, so Jaccard is 0 there, as in scikit-learn`,
    ];
    return notes.filter(Boolean).map((note) => (name === null ? "" : `${name}: `) + note);
  });
}
