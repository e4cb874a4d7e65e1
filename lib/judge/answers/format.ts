import { z } from "zod";
import { ValidationError } from "../../base/errors.ts";
import { truncate } from "../../base/text.ts";
import type { Value, ValueType } from "../../stats/values.ts";
import { normalise } from "./read-value.ts";

/** How to read replies. These options are sent to the model only with `structured`, so changing them costs nothing. */
export interface AnswerOptions {
  /** The answer's type: `choice:A,B,tie`, `number:1..5` or `labels:a,b,c`. */
  answer?: string;
  /**
   * The JSON field that holds the answer.
   * @default The first of `answer`, `score`, `rating` and `verdict` that the reply has.
   */
  answerField?: string;
  /** Several named fields, each with a type written as for `answer`. Cannot be combined with `answer`. */
  rubric?: Record<string, string>;
}

/** {@link AnswerOptions} as stored in a record. */
export const storedFormat = z.object({
  answer: z.string().optional(),
  field: z.string().optional(),
  rubric: z.record(z.string(), z.string()).optional(),
});

export type StoredFormat = z.infer<typeof storedFormat>;

export interface AnswerFormat {
  /** A rubric's fields, or a single field whose name is null. */
  fields: { name: string | null; type: ValueType }[];
  isRubric: boolean;
  stored: StoredFormat;
  /** Describes the format in messages. Formats that read replies in the same way have the same text. */
  text: string;
}

/** A value, or for a rubric an object of values by field name. Null means that no value could be read. */
export type TypedAnswer = Value | Record<string, Value | null> | null;

const MAX_OPTIONS = 256;
const MAX_FIELDS = 64;
const MAX_NAME_CHARS = 100;
const NUMBER = String.raw`\s*([+-]?(?:\d+(?:\.\d+)?|\.\d+))\s*`;
const RANGE = new RegExp(String.raw`^${NUMBER}\.\.(?!\.)${NUMBER}$`);
const FIELD_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} _&/()-]*$/u;

/** Parses the options. Returns undefined for untyped answers, and throws a ValidationError for an invalid type. */
export function resolveFormat({ answer, answerField: field, rubric }: AnswerOptions): AnswerFormat | undefined {
  const [issue] = storedFormat.safeParse({ answer, field, rubric }).error?.issues ?? [];
  if (issue) throw new ValidationError(`${issue.path.join(".")}: ${issue.message}`);
  if (rubric && (answer ?? field) !== undefined) {
    throw new ValidationError("a rubric sets its own fields and types: remove --answer and --answer-field");
  }
  if (rubric) return rubricFormat(rubric);
  if (answer === undefined) {
    if (field === undefined) return undefined;
    throw new ValidationError("--answer-field needs --answer, which gives the field's type");
  }
  if (field !== undefined && (field.trim() === "" || field.length > MAX_NAME_CHARS)) {
    throw new ValidationError(`--answer-field needs a name of at most ${MAX_NAME_CHARS} characters`);
  }
  const type = parseType(answer, "--answer ");
  return {
    fields: [{ name: null, type }],
    isRubric: false,
    stored: { answer: typeText(type), ...field && { field } },
    text: typeText(type) + (field ? ` in the field ${field}` : ""),
  };
}

function rubricFormat(rubric: Record<string, string>): AnswerFormat {
  const names = Object.keys(rubric);
  if (names.length === 0 || names.length > MAX_FIELDS) {
    throw new ValidationError(`a rubric must have 1 to ${MAX_FIELDS} fields, not ${names.length}`);
  }
  const bad = names.find((name) => !FIELD_NAME.test(name) || name.length > MAX_NAME_CHARS);
  if (bad !== undefined) {
    throw new ValidationError(`the rubric's field "${truncate(bad, 60)}" needs a short name of letters, digits or _`);
  }
  const duplicate = findDuplicate(names, fieldKey);
  if (duplicate) throw new ValidationError(`the rubric has the field ${duplicate} twice`);
  const fields = names.map((name) => ({ name, type: parseType(rubric[name], `the rubric's ${name}=`) }));
  const types = fields.map(({ name, type }) => [name, typeText(type)]);
  const text = types.map((pair) => pair.join("=")).join(" ");
  return { fields, isRubric: true, stored: { rubric: Object.fromEntries(types) }, text };
}

function parseType(text: string, prefix: string): ValueType {
  const invalid = (reason: string) => new ValidationError(`${prefix}${truncate(text, 100)}: ${reason}`);
  const [, word = "", rest] = /^\s*(\w+)\s*:(.*)$/s.exec(text) ?? [];
  const kind = word.toLowerCase();
  if (kind === "number") {
    const [min, max] = RANGE.exec(rest)?.slice(1).map(Number) ?? [];
    if (min < max && max - min < 1e15) return { kind, min, max };
    throw invalid("expected number:MIN..MAX with MIN under MAX, as in number:1..5");
  }
  if (kind !== "choice" && kind !== "labels") throw invalid("expected choice:A,B,tie, number:1..5 or labels:a,b,c");
  const options = rest.split(",").map((option) => option.trim());
  const minOptions = kind === "choice" ? 2 : 1;
  if (
    options.length < minOptions || options.length > MAX_OPTIONS || options.some((option) => normalise(option) === "")
  ) {
    throw invalid(`expected ${minOptions} to ${MAX_OPTIONS} comma-separated names, none of them empty`);
  }
  const duplicate = findDuplicate(options, normalise);
  if (duplicate) {
    throw invalid(`${duplicate} is listed twice (letter case, emphasis and a final full stop are ignored)`);
  }
  if (kind === "labels" && options.map(normalise).includes("none")) {
    throw invalid("none means the empty set: remove it");
  }
  return { kind, options };
}

export function typeText(type: ValueType): string {
  return type.kind === "number" ? `number:${type.min}..${type.max}` : `${type.kind}:${type.options.join(",")}`;
}

/** Normalises a field name for matching, so that `Visual fidelity` matches `visual_fidelity`. */
export function fieldKey(name: string): string {
  return name.toLowerCase().replace(/[\s_-]+/g, "");
}

function findDuplicate(names: string[], keyOf: (name: string) => string): string | undefined {
  const keys = names.map(keyOf);
  return names.find((_, i) => keys.indexOf(keys[i]) < i);
}

/** Splits an answer into one value for each of the format's fields. */
export function fieldValues({ fields }: AnswerFormat, answer: TypedAnswer | undefined): (Value | null)[] {
  return fields.map(({ name }) =>
    (name === null ? answer as Value : (answer as Record<string, Value | null> | null)?.[name]) ?? null
  );
}

/** The inverse of {@link fieldValues}. Returns null for a rubric with no values at all. */
export function buildAnswer({ fields, isRubric }: AnswerFormat, values: readonly (Value | null)[]): TypedAnswer {
  if (!isRubric || values.every((value) => value === null)) return values[0];
  return Object.fromEntries(fields.map(({ name }, i) => [name, values[i]]));
}
