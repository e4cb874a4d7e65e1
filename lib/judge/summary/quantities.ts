// The figures of a judge's summary that are no score's mean, for gates and comparisons.
import type { Measure } from "../../stats/kind.ts";
import { setStatistics } from "../../stats/math/categories.ts";
import { type Confusion, LabelledPairs } from "../../stats/math/confusion.ts";
import { hasCandidates, meanOrNull, withoutNulls } from "../../stats/per-id.ts";
import { type Quantity, rate, total } from "../../stats/quantities.ts";
import { overItems, type Statistic, TOTAL, totalOverIds } from "../../stats/statistics.ts";
import type { AnswerFormat } from "../answers/format.ts";
import { NO_VERDICT } from "../parse-verdict.ts";
import { canonicalAnswer, flipRate, isParsed, isRefusal, labelOf } from "./answers.ts";
import { callsOf } from "./by-id.ts";
import { NO_VALUE } from "./field-stats.ts";
import { hasFailed, isMissing, type JudgeItem } from "./item.ts";
import { Calibration } from "./quality.ts";
import { type FieldView, viewOf } from "./scores.ts";

export interface JudgeQuantity extends Quantity<JudgeItem> {
  /** Whether a reply gave what this is about. Absent for one that is about the calls, whatever they gave. */
  isRead?(verdict: JudgeItem): boolean;
  /** For one that is about a class: its label, or null for the mean over the labels. */
  positive?(): string | null;
}

export interface QuantityOptions {
  /** Gives the run's positive label. It is called only for a figure that needs it. */
  positive(): string | null;
  lowerIsBetter?: boolean;
}

const NO_ANSWERS = ["", "null", NO_VERDICT.answer];

/** Whether a reply says anything that can be counted: a value for some field or, without a type, a verdict. */
export function hasVerdict(verdict: JudgeItem): boolean {
  const { error, format, value = null, answer } = verdict;
  if (error) return false;
  if (!format) return isParsed(verdict) && !isRefusal(verdict) && !NO_ANSWERS.includes(canonicalAnswer(answer));
  return value !== null && (!format.isRubric || Object.values(value).some((own) => own !== null));
}

const ofAnswered = (test: (call: JudgeItem) => boolean) => (call: JudgeItem) => call.error ? null : test(call);

const FLIP_RATE: Statistic<JudgeItem> = (ids) => {
  const isShared = hasCandidates(ids.flatMap(({ items }) => items));
  const rates = ids.map(({ items }) => flipRate(callsOf(items)));
  const weights = rates.map((found) => !found ? 0 : isShared ? 1 : found.n);
  return (counts) => {
    let [flipped, pairs] = [0, 0];
    for (let i = 0; i < rates.length; i++) {
      flipped += counts[i] * weights[i] * (rates[i]?.value ?? 0);
      pairs += counts[i] * weights[i];
    }
    return flipped / pairs;
  };
};

/** The figures that count every call, with or without a type. */
export const OF_CALLS: JudgeQuantity[] = [
  rate("null_rate", "lower", (call) => !isParsed(call)),
  rate("parse_rate", "higher", ofAnswered(isParsed)),
  rate("refusal_rate", "lower", ofAnswered(isRefusal)),
  rate("truncation_rate", "lower", ofAnswered(({ truncated }) => truncated)),
  {
    ...rate<JudgeItem>("flip_rate", "lower", (call) => call.swapped !== undefined && isParsed(call) || null),
    statistic: FLIP_RATE,
  },
  rate("success_rate", "higher", ({ error }) => !error),
  rate("error_rate", "lower", hasFailed),
  total("total", null, () => true),
  total("errors", "lower", hasFailed),
  total("missing", "lower", isMissing),
  // One answered call of unknown cost leaves the sum unknown.
  { ...total<JudgeItem>("cost_usd", "lower", ({ cost_usd, error }) => cost_usd ?? (error ? 0 : NaN)), span: 1 },
];

/** The share of calls with no value, for each field of a rubric. */
export function fieldNullRates(format?: AnswerFormat): JudgeQuantity[] {
  return (format?.isRubric ? format.fields : []).map((_, index) => {
    const { nameOf, valueOf } = viewOf(format!, index);
    return rate(nameOf("null_rate"), "lower", (call) => valueOf(call) === null);
  });
}

/** A figure of calls, for verdicts that may each stand for several. */
export function overVerdicts(quantity: JudgeQuantity): JudgeQuantity {
  const of = (verdict: JudgeItem) => {
    const values = callsOf([verdict]).map((call) => quantity.of(call));
    return quantity.statistic === TOTAL ? withoutNulls(values).reduce((a, b) => a + b, 0) : meanOrNull(values);
  };
  return { ...quantity, of };
}

/** The figures of verdicts that are not the mean of a `Score`. */
export function verdictQuantities(format: AnswerFormat | undefined, options: QuantityOptions): JudgeQuantity[] {
  if (format) return format.fields.flatMap((_, index) => fieldQuantities(format, index, options));
  const reading: Reading = {
    nameOf: (statistic) => statistic,
    labelOf: ({ error, meta }) => error ? null : labelOf(meta),
    answerOf: ({ answer }) => canonicalAnswer(answer),
    positive: options.positive,
  };
  return qualityOf(reading).map((quantity) => ({ ...quantity, isRead: hasVerdict }));
}

function fieldQuantities(format: AnswerFormat, index: number, options: QuantityOptions): JudgeQuantity[] {
  const [{ type }, view] = [format.fields[index], viewOf(format, index)];
  const isRead = (verdict: JudgeItem) => view.valueOf(verdict) !== null;
  const ofValues = (quantities: JudgeQuantity[]) => [
    ...quantities.map((quantity) => ({ ...quantity, isRead })),
    ...idCounts(view),
  ];
  if (type.kind === "number") {
    const worst = options.lowerIsBetter ? type.max : type.min;
    return ofValues([{
      name: view.nameOf("mean_with_missing"),
      better: options.lowerIsBetter ? "lower" : "higher",
      span: type.max - type.min,
      of: (verdict) => isMissing(verdict) ? worst : view.valueOf(verdict) as number | null,
    }]);
  }
  if (type.kind === "labels") return ofValues(setScores(view));
  return ofValues(qualityOf({
    nameOf: view.nameOf,
    labelOf: (verdict) => view.labelOf(verdict) === null ? null : canonicalAnswer(view.labelOf(verdict)),
    answerOf: (verdict) => canonicalAnswer(view.valueOf(verdict) ?? NO_VALUE),
    positive() {
      const positive = options.positive();
      return type.options.some((option) => option.toLowerCase() === positive) ? positive : null;
    },
  }));
}

/** How answers and labels are read as classes. */
interface Reading extends Pick<FieldView, "nameOf">, Pick<QuantityOptions, "positive"> {
  labelOf(verdict: JudgeItem): string | null;
  answerOf(verdict: JudgeItem): string;
}

function qualityOf({ nameOf, labelOf, answerOf, positive }: Reading): JudgeQuantity[] {
  const isCorrect = (verdict: JudgeItem) => labelOf(verdict) === null ? null : labelOf(verdict) === answerOf(verdict);
  const ofMatrix = (
    name: string,
    measure: (confusion: Confusion, positive: number | null) => number,
    isOfClass = false,
  ) => ({
    ...rate<JudgeItem>(nameOf(name), "higher", isCorrect),
    ...isOfClass && { positive },
    statistic: overItems<JudgeItem>((verdicts) => {
      const pairs = new LabelledPairs(verdicts.map((verdict) => labelOf(verdict)!), verdicts.map(answerOf));
      const positiveClass = isOfClass ? pairs.classOf(positive()) : null;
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
    ofMatrix("balanced_accuracy", (confusion) => confusion.balancedAccuracy()),
    { ...ofMatrix("f1", (confusion, label) => confusion.f1(label), true), isShare: false },
    ofMatrix("precision", (confusion, label) => confusion.precision(label), true),
    ofMatrix("recall", (confusion, label) => confusion.recall(label), true),
    { ...ofMatrix("kappa", (confusion) => confusion.kappa()), isShare: false, maxDifference: 2 },
    {
      ...rate<JudgeItem>(nameOf("calibration_error"), "lower", (one) => one.confidence > 0 ? isCorrect(one) : null),
      isShare: false,
      statistic: calibrationError,
    },
  ];
}

function setScores({ nameOf, valueOf, labelOf }: FieldView): JudgeQuantity[] {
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
    count("ties", "lower", (verdicts) => lackValue(verdicts) && !lackValue(callsOf(verdicts))),
  ];
}
