// Describes a verdict's status, answers and labels for the report's cards, table and filter.
import { truncate } from "../../base/text.ts";
import type { FieldValue } from "../../report/filter.ts";
import type { Column } from "../../report/item-table.ts";
import type { Tone } from "../../report/parts.ts";
import { distance, type Value, valueText, type ValueType } from "../../stats/values.ts";
import { type AnswerFormat, fieldValues } from "../answers/format.ts";
import { answerText, canonicalAnswer, isCorrect, isParsed, isRefusal, labelOf } from "../summary/answers.ts";
import { NO_VALUE } from "../summary/field-stats.ts";
import { isMissing, type JudgeItem } from "../summary/item.ts";

export const MAX_ANSWER_CHARS = 300;

export function verdictStatus(verdict: JudgeItem): [status: string, tone: Tone] {
  if (isMissing(verdict)) return ["missing", "warn"];
  if (verdict.error) return ["error", "bad"];
  if (isRefusal(verdict)) return ["refused", "warn"];
  if (!isParsed(verdict) && verdict.calls?.some(isParsed)) return ["tied", "warn"];
  if (!isParsed(verdict)) return [verdict.truncated ? "truncated" : "unparsed", "warn"];
  const { format, labels = [] } = verdict;
  const hasLabel = format ? labels.some((label) => (label ?? null) !== null) : isCorrect(verdict) !== null;
  if (!hasLabel) return ["answered", "plain"];
  if (mistakeSize(verdict) === 0) return ["correct", "good"];
  return format?.fields.some(({ type }) => type.kind === "number") ? ["differs", "plain"] : ["wrong", "bad"];
}

/**
 * Returns how far a verdict is from its label, for ordering mistakes, or 0 if it is right or has no label. Confidence
 * makes a mistake worse. A labelled field without a value is as wrong as can be, because accuracy counts it as wrong.
 */
export function mistakeSize(verdict: JudgeItem): number {
  const { format, labels, value, confidence, error } = verdict;
  if (!format) return isCorrect(verdict) === false ? 1 + confidence : 0;
  if (error || !labels) return 0;
  const gaps = fieldValues(format, value).map((answer, i) => {
    const label = labels[i] ?? null;
    return label === null ? 0 : relativeGap(answer, label, format.fields[i].type);
  });
  return sum(gaps) * (1 + confidence / 1000);
}

/** Returns how far a combined verdict's calls are from it, for ordering split votes, or 0 if they all agree. */
export function voteSpread({ format, value, answer, calls = [] }: JudgeItem): number {
  const replies = calls.filter(({ error }) => !error);
  if (!format) return replies.filter((call) => isParsed(call) && canonicalAnswer(call.answer) !== answer).length;
  const spreads = fieldValues(format, value).map((combined, i) => {
    const votes = replies.map((call) => fieldValues(format, call.value)[i]).filter((vote) => vote !== null);
    return sum(votes.map((vote) => relativeGap(combined, vote, format.fields[i].type))) / Math.max(1, votes.length);
  });
  return sum(spreads);
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** Returns the distance between two values on a scale from 0 to 1. It is 1 if the first value is null. */
function relativeGap(a: Value | null, b: Value, type: ValueType): number {
  if (a === null) return 1;
  if (type.kind === "number") return distance(a, b) / (type.max - type.min);
  return distance(a, b) / (type.kind === "labels" ? type.options.length : 1);
}

export function describeAnswer({ format, value, answer }: JudgeItem): string {
  return format ? describeFields(format, fieldValues(format, value)) || "no value" : answer;
}

export function describeLabel({ format, labels = [], meta }: JudgeItem): string {
  return format && describeFields(format, labels) || answerText(meta.label ?? "");
}

function describeFields({ fields }: AnswerFormat, values: (Value | null | undefined)[]): string {
  return fields.flatMap(({ name }, i) => {
    const value = values[i] ?? null;
    return value === null ? [] : (name === null ? "" : `${name} `) + valueText(value);
  }).join("; ");
}

/**
 * Returns the names that a filter uses for an answer and its label.
 *
 * @param field a rubric's field name, null for a single typed answer, or undefined for an answer in plain text
 */
export function filterNames(field?: string | null): { answer: string; label: string } {
  if (field) return { answer: field, label: `label.${field}` };
  return { answer: field === null ? "value" : "answer", label: "label" };
}

/** Returns a verdict's answers and labels for the filter, normalised as the statistics do. An error has no answer. */
export function answerFields(verdict: JudgeItem, format?: AnswerFormat): Record<string, FieldValue> {
  const { error, answer, meta, value, labels } = verdict;
  if (!format) {
    return { answer: error ? null : truncate(canonicalAnswer(answer), MAX_ANSWER_CHARS), label: labelOf(meta) };
  }
  const values = fieldValues(format, value);
  const normalise = (given?: Value | null) => typeof given === "string" ? canonicalAnswer(given) : given ?? null;
  return Object.fromEntries(format.fields.flatMap(({ name, type }, i) => {
    const names = filterNames(name);
    const given = values[i] ?? (type.kind === "choice" ? NO_VALUE : null);
    return [[names.answer, error ? null : normalise(given)], [names.label, normalise(labels?.[i])]];
  }));
}

/** Returns a table column for the answer, or one for each field of a rubric. */
export function answerColumns(format?: AnswerFormat): Column<{ item: JudgeItem }>[] {
  if (!format) return [{ title: "Answer", content: ({ item }) => truncate(item.answer, 40) }];
  return format.fields.map(({ name, type }, i) => {
    const heading = { title: name ?? "Value", name: filterNames(name).answer };
    const valueOf = ({ value }: JudgeItem) => fieldValues(format, value)[i];
    return type.kind === "number"
      ? {
        ...heading,
        figure: ({ item }) => ({ value: valueOf(item) as number | null, text: valueText(valueOf(item)) }),
      }
      : { ...heading, content: ({ item }) => truncate(valueText(valueOf(item)), 120) };
  });
}
