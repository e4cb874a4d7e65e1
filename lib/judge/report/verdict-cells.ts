import { clipped } from "../../base/text.ts";
import type { FieldValue } from "../../report/client/filter.ts";
import { type Column, figureCell, textCell } from "../../report/item-table.ts";
import type { Markup, Tone } from "../../report/parts.ts";
import { distance, type Value, valueText, type ValueType } from "../../stats/values.ts";
import { type AnswerFormat, fieldValues } from "../answers/format.ts";
import { answerText, canonicalAnswer, isCorrect, isParsed, isRefusal, labelOf } from "../summary/answers.ts";
import { NO_VALUE } from "../summary/field-stats.ts";
import { isMissing, type JudgeItem } from "../summary/item.ts";

export const MAX_ANSWER_CHARS = 300;

export function statusOf(verdict: JudgeItem): [string, Tone] {
  if (isMissing(verdict)) return ["no prediction", "warn"];
  if (verdict.error) return ["error", "bad"];
  if (isRefusal(verdict)) return ["refused", "warn"];
  if (!isParsed(verdict) && verdict.calls?.some(isParsed)) return ["tied", "warn"];
  if (!isParsed(verdict)) return [verdict.truncated ? "truncated" : "unparsed", "warn"];
  const { format, labels } = verdict;
  if (format ? !labels?.some((label) => (label ?? null) !== null) : isCorrect(verdict) === null) {
    return ["answered", "plain"];
  }
  if (missOf(verdict) === 0) return ["correct", "good"];
  return format?.fields.some(({ type }) => type.kind === "number") ? ["differs", "plain"] : ["wrong", "bad"];
}

/** How bad a verdict is by its label, for ordering; 0 if it is right or has none. Confidence makes a mistake worse. */
export function missOf(verdict: JudgeItem): number {
  const { format, labels, value, confidence, error } = verdict;
  if (!format) return isCorrect(verdict) === false ? 1 + confidence : 0;
  if (error || !labels) return 0;
  const miss = fieldValues(format, value).reduce((sum: number, own, i) => {
    const label = labels[i] ?? null;
    return sum + (label === null || own === null ? 0 : gap(own, label, format.fields[i].type));
  }, 0);
  return miss * (1 + confidence / 1000);
}

/** How far the calls behind a combined verdict are from it, for ordering; 0 if they agree. */
export function spreadOf({ format, value, answer, calls = [] }: JudgeItem): number {
  const votes = calls.filter(({ error }) => !error);
  if (!format) return votes.filter((call) => isParsed(call) && canonicalAnswer(call.answer) !== answer).length;
  return fieldValues(format, value).reduce((sum: number, combined, i) => {
    const own = votes.map((call) => fieldValues(format, call.value)[i]).filter((vote) => vote !== null);
    const gaps = own.map((vote) => combined === null ? 1 : gap(vote, combined, format.fields[i].type));
    return sum + gaps.reduce((a, b) => a + b, 0) / Math.max(1, own.length);
  }, 0);
}

/** From 0 to 1. */
function gap(a: Value, b: Value, type: ValueType): number {
  return distance(a, b) /
    (type.kind === "number" ? type.max - type.min : type.kind === "labels" ? type.options.length : 1);
}

export function answerShown({ format, value, answer }: JudgeItem): string {
  return format ? fieldsText(format, fieldValues(format, value)) || "no value" : answer;
}

export function labelShown({ format, labels = [], meta }: JudgeItem): string {
  return format && fieldsText(format, labels) || answerText(meta.label ?? "");
}

function fieldsText({ fields }: AnswerFormat, values: (Value | null | undefined)[]): string {
  return fields.flatMap(({ name }, i) => {
    const value = values[i] ?? null;
    return value === null ? [] : (name === null ? "" : `${name} `) + valueText(value);
  }).join("; ");
}

/** What a filter calls a field's answer and its label. `field` is null unless it is a rubric's, and undefined without a type. */
export function fieldNames(field?: string | null): { answer: string; label: string } {
  if (field) return { answer: field, label: `label.${field}` };
  return { answer: field === null ? "value" : "answer", label: "label" };
}

/** A verdict's answers and labels for the filter, spelled as the figures match them. An error has no answer. */
export function answerFields(verdict: JudgeItem, format?: AnswerFormat): Record<string, FieldValue> {
  const { error, answer, meta, value, labels } = verdict;
  if (!format) {
    return { answer: error ? null : clipped(canonicalAnswer(answer), MAX_ANSWER_CHARS), label: labelOf(meta) };
  }
  const values = fieldValues(format, value);
  const spelled = (one?: Value | null) => typeof one === "string" ? canonicalAnswer(one) : one ?? null;
  return Object.fromEntries(format.fields.flatMap(({ name, type }, i) => {
    const names = fieldNames(name);
    const own = error ? null : spelled(values[i] ?? (type.kind === "choice" ? NO_VALUE : null));
    return [[names.answer, own], [names.label, spelled(labels?.[i])]];
  }));
}

export function valueColumns(format?: AnswerFormat): Column[] {
  return format?.fields.map(({ name, type }) => ({
    title: name ?? "Value",
    name: fieldNames(name).answer,
    kind: type.kind === "number" ? "figure" : "text",
  })) ?? [{ title: "Answer", kind: "text" }];
}

export function valueCells({ value, answer }: JudgeItem, format?: AnswerFormat): Markup[] {
  if (!format) return [textCell(clipped(answer, 40))];
  return fieldValues(format, value).map((own) =>
    typeof own === "number" ? figureCell(own, valueText(own)) : textCell(clipped(valueText(own), 120))
  );
}
