import type { Measure } from "../../stats/kind.ts";
import type { Interval } from "../../stats/math/proportion.ts";
import { isSameValue, jaccard, type Value } from "../../stats/values.ts";
import type { AnswerFormat } from "../answers/format.ts";
import type { JudgeItem } from "./item.ts";

/** A number that each id may have, whose mean is summarised, gated and compared. */
export interface Score {
  /** As gates and comparisons have it: `value`, `answer.A`, `accuracy`; in a rubric, `value.layout` and so on. */
  name: string;
  statistic: "value" | "answer" | "accuracy" | "mae" | "jaccard";
  /** The rubric's field that it is of. */
  field?: string;
  /** For `answer`: the choice or label whose share it is. */
  option?: string;
  range: Interval;
  better: Measure["better"];
  /** Whether it is about the judge, by its labels, and not about what was judged. */
  isOfJudge: boolean;
  of(verdict: JudgeItem): number | null;
}

/** One field of a format, as each verdict has it. */
export interface FieldView {
  valueOf(verdict: JudgeItem): Value | null;
  labelOf(verdict: JudgeItem): Value | null;
  /** Such as `accuracy` or `accuracy.layout`. */
  nameOf(statistic: string): string;
}

export function viewOf({ fields }: AnswerFormat, index: number): FieldView {
  const { name } = fields[index];
  return {
    valueOf: ({ value }) => (name === null ? value as Value : (value as Record<string, Value> | null)?.[name]) ?? null,
    labelOf: ({ labels, error }) => error ? null : labels?.[index] ?? null,
    nameOf: (statistic) => name === null ? statistic : `${statistic}.${name}`,
  };
}

/** The scores of one field. A reply with no value is a wrong answer for `accuracy`, and is left out of the others. */
export function scoresOf(format: AnswerFormat, index: number): Score[] {
  const { type } = format.fields[index];
  const field = format.fields[index].name ?? undefined;
  const { valueOf, labelOf, nameOf } = viewOf(format, index);
  const score = (statistic: Score["statistic"], range: Interval, better: Score["better"], of: Score["of"]): Score => (
    {
      name: nameOf(statistic),
      field,
      statistic,
      range,
      better,
      isOfJudge: !["value", "answer"].includes(statistic),
      of,
    }
  );
  const ofBoth = <V extends Value>(measure: (value: V, label: V) => number) => (verdict: JudgeItem) => {
    const [value, label] = [valueOf(verdict), labelOf(verdict)];
    return value === null || label === null ? null : measure(value as V, label as V);
  };
  const matches = ofBoth((value, label) => Number(isSameValue(value, label)));
  const accuracy = score("accuracy", [0, 1], "higher", (one) => labelOf(one) === null ? null : matches(one) ?? 0);
  if (type.kind === "number") {
    return [
      score("value", [type.min, type.max], "higher", valueOf as Score["of"]),
      score("mae", [0, type.max - type.min], "lower", ofBoth<number>((value, label) => Math.abs(value - label))),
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
  const overlap = type.kind === "labels" ? [score("jaccard", [0, 1], "higher", ofBoth<string[]>(jaccard))] : [];
  return [...shares, accuracy, ...overlap];
}

const TITLES = {
  value: "Mean",
  answer: "Answer",
  accuracy: "Accuracy",
  mae: "Mean absolute error",
  jaccard: "Jaccard",
};

/** Its heading for people. */
export function scoreTitle({ field, statistic, option }: Score): string {
  return [field, TITLES[statistic], option].filter((part) => part !== undefined).join(": ");
}

export function allScores(format: AnswerFormat): Score[] {
  return format.fields.flatMap((_, index) => scoresOf(format, index));
}

/** The verdicts that have both a value and a label, and those two of each. */
export function labelledPairs<V extends Value>(verdicts: readonly JudgeItem[], { valueOf, labelOf }: FieldView) {
  const both = verdicts.filter((one) => valueOf(one) !== null && labelOf(one) !== null);
  return { both, values: both.map(valueOf) as V[], labels: both.map(labelOf) as V[] };
}
