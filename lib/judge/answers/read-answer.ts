import { isDeepStrictEqual } from "node:util";
import { ValidationError } from "../../base/errors.ts";
import { withoutThinking } from "../../base/thinking.ts";
import type { Value, ValueType } from "../../stats/values.ts";
import { findObject } from "../find-object.ts";
import {
  type AnswerFormat,
  answerOf,
  type AnswerOptions,
  fieldKey,
  resolveFormat,
  type TypedAnswer,
} from "./format.ts";
import { answerLine, fieldLine, type LabelledLine, labelledLines, lineValue } from "./labelled-lines.ts";
import { lastMarker, lastTag } from "./markers.ts";
import { bare, readValue } from "./read-value.ts";

const DEFAULT_FIELDS = ["answer", "score", "rating", "verdict"];

/**
 * The typed answer in a model's reply; null if it has none, or it is ambiguous or out of range.
 *
 * @throws {ValidationError} For a bad type.
 *
 * @example
 * parseAnswer("**Rating:** 4/5", { answer: "number:1..5" }); // 4
 */
export function parseAnswer(reply: string, options: AnswerOptions & { truncated?: boolean }): TypedAnswer {
  const format = resolveFormat(options);
  if (!format) throw new ValidationError("parseAnswer: expected an answer or a rubric");
  return readAnswer(reply, format, options.truncated);
}

/**
 * The first of these that is present decides, even if it gives no value: a JSON object with the field, a marker, a
 * labelled line, the whole reply. It takes time linear in the reply's length.
 */
export function readAnswer(reply: string, format: AnswerFormat, truncated = false): TypedAnswer {
  const text = withoutThinking(reply);
  if (format.isRubric) return answerOf(format, readRubric(text, format, truncated));
  const [{ type }] = format.fields;
  const { field } = format.stored;
  const keys = field === undefined ? DEFAULT_FIELDS : [fieldKey(field)];
  for (const key of keys) {
    const found = findObject(text, (written) => keyIn(written) === key);
    if (found) return readValue(lookUp(found.outermost, keys), type);
  }
  return readProse(text.toLowerCase(), type, field, truncated);
}

function readProse(text: string, type: ValueType, field: string | undefined, truncated: boolean): Value | null {
  const marker = lastMarker(text);
  // The budget ran out in a later marker, which would have decided.
  if (truncated && marker && /\[\[|\\boxed|<answer>/.test(text.slice(marker.end))) return null;
  const content = marker ? lastMarker(marker.content)?.content ?? marker.content : text;
  const lines = labelledLines(content);
  const line = (field === undefined ? undefined : fieldLine(lines, field)) ?? answerLine(lines, type);
  const isCut = truncated && !marker;
  if (line) return valueOfLine(content, line, type, isCut);
  const value = readValue(content, type);
  return isCut && mayGoOn(value, type, content) ? null : value;
}

/** All fields come from one JSON object if any does, so that a draft and a final answer are never mixed. */
function readRubric(reply: string, { fields }: AnswerFormat, truncated: boolean): (Value | null)[] {
  const keys = new Set(fields.map(({ name }) => fieldKey(name!)));
  const json = findObject(reply, (written) => keys.has(keyIn(written)))?.outermost;
  if (json) {
    return fields.map(({ name, type }) => {
      const given = lookUp(json, [fieldKey(name!)]);
      return readValue(isObject(given) && !Array.isArray(given) ? lookUp(given, DEFAULT_FIELDS) : given, type);
    });
  }
  const text = reply.toLowerCase();
  const lines = labelledLines(text);
  return fields.map(({ name, type }) => {
    const tag = lastTag(text, name!.toLowerCase());
    if (tag) return readValue(tag.content, type);
    const line = fieldLine(lines, name!);
    return line ? valueOfLine(text, line, type, truncated) : null;
  });
}

function valueOfLine(text: string, line: LabelledLine, type: ValueType, truncated: boolean): Value | null {
  const { value, end } = lineValue(text, line, type);
  return truncated && end >= text.length && mayGoOn(value, type, text) ? null : value;
}

/** Whether a value at the end of a reply that was cut off may be the start of another: 8 of 85, or one label of two. */
function mayGoOn(value: Value | null, type: ValueType, text: string): boolean {
  if (type.kind === "number") return /\d\.?$/.test(text);
  if (type.kind === "labels" || typeof value !== "string") return true;
  return type.options.some((other) => other !== value && bare(other).startsWith(bare(value)));
}

/**
 * What the first of these keys holds, at the shallowest level that has any of them. Undefined if none is there, or if
 * several objects at that level disagree, as the scores of several criteria do.
 */
function lookUp(root: object, keys: string[]): unknown {
  for (let level = [root]; level.length > 0; level = level.flatMap(Object.values).filter(isObject)) {
    const entries = level.flatMap(Object.entries).map(([name, value]) => [fieldKey(name), value]);
    for (const key of keys) {
      const values = entries.filter(([name]) => name === key).map(([, value]) => value);
      if (values.length > 0) return values.every((one) => isDeepStrictEqual(one, values[0])) ? values[0] : undefined;
    }
  }
  return undefined;
}

function keyIn(written: string): string {
  return fieldKey(written.includes("\\") ? JSON.parse(`"${written}"`) : written);
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}
