import { z } from "zod";
import { ValidationError } from "../../base/errors.ts";
import { clipped } from "../../base/text.ts";
import type { Value, ValueType } from "../../stats/values.ts";
import { bare } from "./read-value.ts";

/** How replies are read. Without `structured` none of this is sent, so changing it is free. */
export interface AnswerOptions {
  /** `choice:A,B,tie`, `number:1..5` or `labels:a,b,c`. */
  answer?: string;
  /** The JSON field that holds it. Default: `answer`, else `score`, `rating` or `verdict`. */
  answerField?: string;
  /** In place of `answer`: several fields by name, each with a type written likewise. */
  rubric?: Record<string, string>;
}

/** The same, as a record holds it. */
export const storedFormat = z.object({
  answer: z.string().optional(),
  field: z.string().optional(),
  rubric: z.record(z.string(), z.string()).optional(),
});

export type StoredFormat = z.infer<typeof storedFormat>;

export interface AnswerField {
  /** Null unless it is a rubric's. */
  name: string | null;
  type: ValueType;
}

export interface AnswerFormat {
  /** One without a name, or a rubric's. */
  fields: AnswerField[];
  isRubric: boolean;
  stored: StoredFormat;
  /** For messages. Formats that read alike have the same. */
  text: string;
}

/** A rubric's is an object, with null for each field that can't be read. */
export type TypedAnswer = Value | Record<string, Value | null> | null;

const MAX_OPTIONS = 256;
const MAX_FIELDS = 64;
const MAX_NAME_CHARS = 100;
const NUMBER = String.raw`\s*([+-]?(?:\d+(?:\.\d+)?|\.\d+))\s*`;
const RANGE = new RegExp(String.raw`^${NUMBER}\.\.(?!\.)${NUMBER}$`);
const FIELD_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} _&/()-]*$/u;

/** Undefined if answers are plain text. Throws a ValidationError for a bad type. */
export function resolveFormat({ answer, answerField: field, rubric }: AnswerOptions): AnswerFormat | undefined {
  const [issue] = storedFormat.safeParse({ answer, field, rubric }).error?.issues ?? [];
  if (issue) throw new ValidationError(`${issue.path.join(".")}: ${issue.message}`);
  if (rubric && (answer ?? field) !== undefined) {
    throw new ValidationError("a rubric names its own fields and types: leave out --answer and --answer-field");
  }
  if (rubric) return rubricFormat(rubric);
  if (answer === undefined) {
    if (field === undefined) return undefined;
    throw new ValidationError("--answer-field needs --answer, which says what the field holds");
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
    throw new ValidationError(`a rubric has from 1 to ${MAX_FIELDS} fields, not ${names.length}`);
  }
  const odd = names.find((name) => !FIELD_NAME.test(name) || name.length > MAX_NAME_CHARS);
  if (odd !== undefined) {
    throw new ValidationError(`the rubric's field "${clipped(odd, 60)}" needs a short name of letters, digits or _`);
  }
  const twin = repeatedIn(names, fieldKey);
  if (twin) throw new ValidationError(`the rubric has the field ${twin} twice`);
  const fields = names.map((name) => ({ name, type: parseType(rubric[name], `the rubric's ${name}=`) }));
  const types = fields.map(({ name, type }) => [name, typeText(type)]);
  return {
    fields,
    isRubric: true,
    stored: { rubric: Object.fromEntries(types) },
    text: types.map((pair) => pair.join("=")).join(" "),
  };
}

function parseType(text: string, prefix: string): ValueType {
  const refuse = (why: string) => new ValidationError(`${prefix}${clipped(text, 100)}: ${why}`);
  const [, word = "", rest] = /^\s*(\w+)\s*:(.*)$/s.exec(text) ?? [];
  const kind = word.toLowerCase();
  if (kind === "number") {
    const [min, max] = RANGE.exec(rest)?.slice(1).map(Number) ?? [];
    if (min < max && max - min < 1e15) return { kind, min, max };
    throw refuse("expected number:MIN..MAX with MIN under MAX, as in number:1..5");
  }
  if (kind !== "choice" && kind !== "labels") throw refuse("expected choice:A,B,tie, number:1..5 or labels:a,b,c");
  const options = rest.split(",").map((option) => option.trim());
  const least = kind === "choice" ? 2 : 1;
  if (options.length < least || options.length > MAX_OPTIONS || options.some((option) => bare(option) === "")) {
    throw refuse(`expected from ${least} to ${MAX_OPTIONS} names with commas between them, and none empty`);
  }
  const twin = repeatedIn(options, bare);
  if (twin) throw refuse(`${twin} is there twice, since letter case, emphasis and a full stop don't count`);
  if (kind === "labels" && options.map(bare).includes("none")) throw refuse("none is the empty set: leave it out");
  return { kind, options };
}

export function typeText(type: ValueType): string {
  return type.kind === "number" ? `number:${type.min}..${type.max}` : `${type.kind}:${type.options.join(",")}`;
}

/** The form in which the names of fields are matched: `Visual fidelity` is `visual_fidelity`. */
export function fieldKey(name: string): string {
  return name.toLowerCase().replace(/[\s_-]+/g, "");
}

function repeatedIn(names: string[], keyOf: (name: string) => string): string | undefined {
  const keys = names.map(keyOf);
  return names.find((_, i) => keys.indexOf(keys[i]) < i);
}

/** An answer's value for each of the format's fields. */
export function fieldValues({ fields }: AnswerFormat, answer: TypedAnswer | undefined): (Value | null)[] {
  return fields.map(({ name }) =>
    (name === null ? answer as Value : (answer as Record<string, Value | null> | null)?.[name]) ?? null
  );
}

/** The inverse of {@link fieldValues}. A rubric of which nothing is known is null. */
export function answerOf({ fields, isRubric }: AnswerFormat, values: readonly (Value | null)[]): TypedAnswer {
  if (!isRubric || values.every((value) => value === null)) return values[0];
  return Object.fromEntries(fields.map(({ name }, i) => [name, values[i]]));
}
