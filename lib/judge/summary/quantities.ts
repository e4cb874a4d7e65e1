// Defines, for gates and comparisons, the figures that are not the mean of a `Score`, such as F1 and the error rate.
import type { Measure } from "../../stats/kind.ts";
import { setStatistics } from "../../stats/math/categories.ts";
import { type Confusion, LabelledPairs } from "../../stats/math/confusion.ts";
import { type Proportion, rateEstimator } from "../../stats/math/proportion.ts";
import { hasCandidates, meanOrNull, withoutNulls } from "../../stats/per-id.ts";
import { type Quantity, rate, total } from "../../stats/quantities.ts";
import { overItems, type Statistic, TOTAL, totalOverIds } from "../../stats/statistics.ts";
import type { AnswerFormat } from "../answers/format.ts";
import { canonicalAnswer, flipRate, hasVerdict, isParsed, isRefusal, labelOf } from "./answers.ts";
import { underlyingCalls } from "./by-id.ts";
import { NO_VALUE } from "./field-stats.ts";
import { hasFailed, isMissing, type JudgeItem } from "./item.ts";
import { Calibration } from "./quality.ts";
import { type FieldView, fieldView } from "./scores.ts";

interface JudgeQuantity extends Quantity<JudgeItem> {
  /** Whether a reply has the value that this figure needs. Absent for figures about the calls themselves. */
  isRead?(verdict: JudgeItem): boolean;
  /** For a per-class figure, returns the positive label, or null for the mean over all labels. */
  positive?(): string | null;
}

interface QuantityOptions {
  /** Returns the run's positive label. It may throw, so it is called only for figures that need it. */
  positive(): string | null;
  lowerIsBetter?: boolean;
}

export const ifAnswered = (test: (call: JudgeItem) => boolean) => (call: JudgeItem) => call.error ? null : test(call);

/** Leaves out a missing prediction, for which no call was made. */
export const unlessMissing = (test: (call: JudgeItem) => boolean) => (call: JudgeItem) =>
  isMissing(call) ? null : test(call);

/** Returns a call's cost, or NaN if it was answered at an unknown cost, which makes any sum unknown too. */
export const callCost = ({ cost_usd, error }: JudgeItem) => cost_usd ?? (error ? 0 : NaN);

/** Whether a reply lacks a value. Null for an error or a missing prediction, since neither is the judge's failure. */
export const lacksValue = ifAnswered((reply) => !isParsed(reply));

type CallRate = (calls: readonly JudgeItem[]) => Proportion | null;

/** Builds the statistic for a rate over calls, of which the ids may have different numbers. */
const pooledRate = (rateOf: CallRate): Statistic<JudgeItem> => (ids) => {
  // With several candidates per id, each id weighs 1. Otherwise each call, or pair of calls, does.
  const weighsIds = hasCandidates(ids.flatMap(({ items }) => items));
  const rates = ids.map(({ items }) => rateOf(underlyingCalls(items)));
  const weights = rates.map((idRate) => weighsIds ? Number(idRate !== null) : idRate?.n ?? 0);
  return (counts) => {
    let hits = 0;
    let trials = 0;
    for (let i = 0; i < rates.length; i++) {
      hits += counts[i] * weights[i] * (rates[i]?.value ?? 0);
      trials += counts[i] * weights[i];
    }
    return hits / trials;
  };
};

export const POOLED_NULL_RATE = pooledRate((calls) => rateEstimator(calls)(lacksValue)) as Statistic;

/** The figures that count every call, for typed and untyped answers alike. */
export const CALL_QUANTITIES: JudgeQuantity[] = [
  rate("null_rate", "lower", lacksValue),
  rate("parse_rate", "higher", ifAnswered(isParsed)),
  rate("refusal_rate", "lower", ifAnswered(isRefusal)),
  rate("truncation_rate", "lower", ifAnswered(({ truncated }) => truncated)),
  {
    ...rate<JudgeItem>("flip_rate", "lower", (call) => call.swapped !== undefined && isParsed(call) || null),
    statistic: pooledRate(flipRate),
  },
  rate("success_rate", "higher", unlessMissing(({ error }) => !error)),
  rate("error_rate", "lower", unlessMissing(hasFailed)),
  total("total", null, () => true),
  total("errors", "lower", hasFailed),
  total("missing", "lower", isMissing),
  { ...total("cost_usd", "lower", callCost), span: 1 },
];

/** Returns {@link CALL_QUANTITIES} and, for a rubric, each field's share of replies with no value. */
export function callQuantities(format?: AnswerFormat): JudgeQuantity[] {
  const views = format?.isRubric ? format.fields.map((_, index) => fieldView(format, index)) : [];
  const nullRate = ({ nameOf, valueOf }: FieldView) =>
    rate<JudgeItem>(nameOf("null_rate"), "lower", ifAnswered((reply) => valueOf(reply) === null));
  return [...CALL_QUANTITIES, ...views.map(nullRate)];
}

/** Adapts a figure about calls to verdicts that may each combine several calls. */
export function overVerdicts(quantity: JudgeQuantity): JudgeQuantity {
  const of = (verdict: JudgeItem) => {
    const values = underlyingCalls([verdict]).map((call) => quantity.of(call));
    return quantity.statistic === TOTAL ? withoutNulls(values).reduce((a, b) => a + b, 0) : meanOrNull(values);
  };
  return { ...quantity, of };
}

/** Returns the figures about verdicts, such as F1 and kappa. */
export function verdictQuantities(format: AnswerFormat | undefined, options: QuantityOptions): JudgeQuantity[] {
  if (format) return format.fields.flatMap((_, index) => fieldQuantities(format, index, options));
  const reader: ClassReader = {
    nameOf: (statistic) => statistic,
    labelOf: ({ error, meta }) => error ? null : labelOf(meta),
    answerOf: ({ answer }) => canonicalAnswer(answer),
    positive: options.positive,
  };
  return classQuantities(reader).map((quantity) => ({ ...quantity, isRead: hasVerdict }));
}

function fieldQuantities(format: AnswerFormat, index: number, options: QuantityOptions): JudgeQuantity[] {
  const { type } = format.fields[index];
  const view = fieldView(format, index);
  const isRead = (verdict: JudgeItem) => view.valueOf(verdict) !== null;
  const withIdCounts = (quantities: JudgeQuantity[]) =>
    quantities.map((quantity): JudgeQuantity => ({ ...quantity, isRead })).concat(idCounts(view));
  if (type.kind === "number") {
    const worst = options.lowerIsBetter ? type.max : type.min;
    return withIdCounts([{
      name: view.nameOf("mean_with_missing"),
      better: options.lowerIsBetter ? "lower" : "higher",
      span: type.max - type.min,
      of: (verdict) => isMissing(verdict) ? worst : view.valueOf(verdict) as number | null,
    }]);
  }
  if (type.kind === "labels") return withIdCounts(labelSetQuantities(view));
  return withIdCounts(classQuantities({
    nameOf: view.nameOf,
    labelOf: (verdict) => view.labelOf(verdict) === null ? null : canonicalAnswer(view.labelOf(verdict)),
    answerOf: (verdict) => canonicalAnswer(view.valueOf(verdict) ?? NO_VALUE),
    positive: () => view.positiveIn(options.positive()),
  }));
}

/** Reads a verdict's answer and label as classes. */
interface ClassReader extends Pick<FieldView, "nameOf">, Pick<QuantityOptions, "positive"> {
  labelOf(verdict: JudgeItem): string | null;
  answerOf(verdict: JudgeItem): string;
}

function classQuantities({ nameOf, labelOf, answerOf, positive }: ClassReader): JudgeQuantity[] {
  const isCorrect = (verdict: JudgeItem) => labelOf(verdict) === null ? null : labelOf(verdict) === answerOf(verdict);
  type MatrixMeasure = (confusion: Confusion, positive: number | null) => number;
  const fromMatrix = (name: string, measure: MatrixMeasure, isPerClass = false) => ({
    ...rate<JudgeItem>(nameOf(name), "higher", isCorrect),
    ...isPerClass && { positive },
    statistic: overItems<JudgeItem>((verdicts) => {
      const pairs = new LabelledPairs(verdicts.map((verdict) => labelOf(verdict)!), verdicts.map(answerOf));
      const positiveClass = isPerClass ? pairs.classOf(positive()) : null;
      return (weights) => measure(pairs.confusion(weights), positiveClass);
    }),
  });
  const calibrationError = overItems<JudgeItem>((verdicts) => {
    const forecasts = verdicts.map((verdict) => ({ confidence: verdict.confidence, correct: isCorrect(verdict)! }));
    return (weights) => {
      const calibration = new Calibration();
      for (let i = 0; i < forecasts.length; i++) if (weights[i] > 0) calibration.add(forecasts[i], weights[i]);
      return calibration.error();
    };
  });
  return [
    fromMatrix("balanced_accuracy", (confusion) => confusion.balancedAccuracy()),
    { ...fromMatrix("f1", (confusion, label) => confusion.f1(label), true), isShare: false },
    fromMatrix("precision", (confusion, label) => confusion.precision(label), true),
    fromMatrix("recall", (confusion, label) => confusion.recall(label), true),
    { ...fromMatrix("kappa", (confusion) => confusion.kappa()), isShare: false, maxDifference: 2 },
    {
      ...rate<JudgeItem>(nameOf("calibration_error"), "lower", (item) => item.confidence > 0 ? isCorrect(item) : null),
      isShare: false,
      statistic: calibrationError,
    },
  ];
}

function labelSetQuantities({ nameOf, valueOf, labelOf }: FieldView): JudgeQuantity[] {
  return (["f1_micro", "f1_macro"] as const).map((name) => ({
    name: nameOf(name),
    better: "higher",
    span: 1,
    of: (verdict) => valueOf(verdict) === null || labelOf(verdict) === null ? null : 1,
    statistic: overItems((verdicts) => {
      const statistics = setStatistics(verdicts.map(valueOf) as string[][], verdicts.map(labelOf) as string[][]);
      return (weights) => statistics(weights)[name];
    }),
  }));
}

function idCounts({ nameOf, valueOf }: FieldView): JudgeQuantity[] {
  const lackValue = (verdicts: readonly JudgeItem[]) => verdicts.every((verdict) => valueOf(verdict) === null);
  const count = (name: string, better: Measure["better"], test: (verdicts: JudgeItem[]) => boolean) => ({
    ...total<JudgeItem>(nameOf(name), better, () => true),
    statistic: totalOverIds<JudgeItem>(({ items }) => Number(test(items))),
  });
  return [
    count("ids", null, () => true),
    count("ids_without_value", "lower", lackValue),
    count("ties", "lower", (verdicts) => lackValue(verdicts) && !lackValue(underlyingCalls(verdicts))),
  ];
}
