import { asNumber, type Measure } from "../../stats/kind.ts";
import type { Interval } from "../../stats/math/proportion.ts";
import { isSameValue, jaccard, type Value } from "../../stats/values.ts";
import type { AnswerFormat } from "../answers/format.ts";
import { canonicalAnswer, isCorrect } from "./answers.ts";
import type { JudgeItem } from "./item.ts";

/** A number for each verdict, whose mean over ids is summarised, gated and compared. */
export interface Score {
  /** The name in gates and comparisons: `value`, `answer.A` or `accuracy`. A rubric's are like `value.layout`. */
  name: string;
  statistic: "value" | "answer" | "accuracy" | "mae" | "jaccard";
  /** The name of the rubric's field, if there is a rubric. */
  field?: string;
  /** For `answer`: the choice or label whose share this score measures. */
  option?: string;
  range: Interval;
  better: Measure["better"];
  /** True if the score rates the judge against labels, and false if it rates the judged UI. */
  ratesJudge: boolean;
  of(verdict: JudgeItem): number | null;
}

/** Reads one field of a format from verdicts. */
export interface FieldView {
  valueOf(verdict: JudgeItem): Value | null;
  labelOf(verdict: JudgeItem): Value | null;
  /** Returns a statistic's name for this field, such as `accuracy` or `accuracy.layout`. */
  nameOf(statistic: string): string;
  /** Returns the run's positive label if it is one of this field's options, else null. */
  positiveIn(positive: string | null): string | null;
}

export function fieldView({ fields }: AnswerFormat, index: number): FieldView {
  const { name, type } = fields[index];
  const options = type.kind === "number" ? [] : type.options;
  return {
    valueOf: ({ value }) => (name === null ? value as Value : (value as Record<string, Value> | null)?.[name]) ?? null,
    labelOf: ({ labels, error }) => error ? null : labels?.[index] ?? null,
    nameOf: (statistic) => name === null ? statistic : `${statistic}.${name}`,
    positiveIn: (positive) => options.some((option) => option.toLowerCase() === positive) ? positive : null,
  };
}

/** Lists a field's scores. A reply with no value is wrong for `accuracy`, and is left out of the other scores. */
export function fieldScores(format: AnswerFormat, index: number): Score[] {
  const { type } = format.fields[index];
  const field = format.fields[index].name ?? undefined;
  const { valueOf, labelOf, nameOf } = fieldView(format, index);
  const score = (statistic: Score["statistic"], range: Interval, better: Score["better"], of: Score["of"]): Score => {
    const ratesJudge = !["value", "answer"].includes(statistic);
    return { name: nameOf(statistic), field, statistic, range, better, ratesJudge, of };
  };
  const againstLabel = <V extends Value>(measure: (value: V, label: V) => number) => (verdict: JudgeItem) => {
    const value = valueOf(verdict);
    const label = labelOf(verdict);
    return value === null || label === null ? null : measure(value as V, label as V);
  };
  const matches = againstLabel((value, label) => Number(isSameValue(value, label)));
  const accuracy = score("accuracy", [0, 1], "higher", (item) => labelOf(item) === null ? null : matches(item) ?? 0);
  if (type.kind === "number") {
    return [
      score("value", [type.min, type.max], "higher", valueOf as Score["of"]),
      score("mae", [0, type.max - type.min], "lower", againstLabel<number>((value, label) => Math.abs(value - label))),
      accuracy,
    ];
  }
  const shares = type.options.map((option) => ({
    ...score("answer", [0, 1], null, (verdict) => {
      const value = valueOf(verdict) as string | string[] | null;
      return value === null ? null : Number(typeof value === "string" ? value === option : value.includes(option));
    }),
    name: `${nameOf("answer")}.${option}`,
    option,
  }));
  const overlap = type.kind === "labels" ? [score("jaccard", [0, 1], "higher", againstLabel<string[]>(jaccard))] : [];
  return [...shares, accuracy, ...overlap];
}

/** Returns the score `accuracy` or `answer.VALUE` for untyped answers, and undefined for any other name. */
export function textScore(name: string): Score | undefined {
  const range: Interval = [0, 1];
  if (name === "accuracy") {
    const of = (item: JudgeItem) => asNumber(isCorrect(item));
    return { name, statistic: name, range, better: "higher", ratesJudge: true, of };
  }
  if (!name.startsWith("answer.")) return undefined;
  const option = canonicalAnswer(name.slice("answer.".length));
  const of = ({ answer, error }: JudgeItem) => error ? null : Number(canonicalAnswer(answer) === option);
  return { name, statistic: "answer", option, range, better: null, ratesJudge: false, of };
}

const TITLES = {
  value: "Mean",
  answer: "Answer",
  accuracy: "Accuracy",
  mae: "Mean absolute error",
  jaccard: "Jaccard",
};

/** Returns a score's heading in tables. */
export function scoreTitle({ field, statistic, option }: Score): string {
  return [field, TITLES[statistic], option].filter((part) => part !== undefined).join(": ");
}

export function allScores(format: AnswerFormat): Score[] {
  return format.fields.flatMap((_, index) => fieldScores(format, index));
}
