import { ValidationError } from "../../base/errors.ts";
import { withoutThinking } from "../../base/thinking.ts";
import type { Value, ValueType } from "../../stats/values.ts";
import type { ScopedVerdict } from "./candidate.ts";
import { collectCandidates, mayBeCutShort, type Target } from "./collect.ts";
import { scopeCandidates } from "./context.ts";
import { decide } from "./decide.ts";
import { type AnswerFormat, type AnswerOptions, buildAnswer, fieldKey, resolveFormat } from "./format.ts";
import type { TypedAnswer } from "./format.ts";
import { DEFAULT_FIELDS, fieldNames, verdictNames } from "./names.ts";
import { openingChoice, readValue } from "./read-value.ts";
import { JSON_MARK, type ParsedReply, splitReply } from "./reply.ts";

/**
 * Reads the typed answer in a model's reply. Returns null if there is none, or if it is ambiguous or out of range.
 * Set `truncated` if the reply was cut off, so that a possibly incomplete last value is not used.
 *
 * @throws {ValidationError} If the type is missing or invalid.
 * @example
 * ```ts
 * import { parseAnswer } from "uieval";
 * parseAnswer("**Rating:** 4/5", { answer: "number:1..5" }); // 4
 * ```
 */
export function parseAnswer(reply: string, options: AnswerOptions & { truncated?: boolean }): TypedAnswer {
  const format = resolveFormat(options);
  if (!format) throw new ValidationError("parseAnswer: expected an answer or a rubric");
  return readAnswer(reply, format, options.truncated);
}

/** Collects every verdict in a reply, works out each verdict's scope, and decides. Runs in linear time. */
export function readAnswer(text: string, format: AnswerFormat, truncated = false): TypedAnswer {
  const reply = splitReply(withoutThinking(text), truncated);
  if (format.isRubric) return buildAnswer(format, format.fields.map(({ name, type }) => readField(reply, name!, type)));
  const [{ type }] = format.fields;
  const { field } = format.stored;
  const isCustomField = field !== undefined && !DEFAULT_FIELDS.includes(fieldKey(field));
  const named = isCustomField ? namedVerdicts(reply, field, type) : [];
  const verdicts = named.length > 0 ? named : usualVerdicts(reply, type, field);
  return verdicts.length > 0 ? decide(verdicts) : readWholeReply(reply, type);
}

/** Returns the verdicts in markers and under the usual names, such as `Score` and `answer`. */
export function usualVerdicts(reply: ParsedReply, type: ValueType, field?: string): ScopedVerdict[] {
  return findVerdicts(reply, { type, field, readName: verdictNames(type.kind), isNamed: false });
}

function namedVerdicts(reply: ParsedReply, field: string, type: ValueType): ScopedVerdict[] {
  return findVerdicts(reply, { type, field, readName: fieldNames(field), isNamed: true });
}

function findVerdicts(reply: ParsedReply, target: Target): ScopedVerdict[] {
  const candidates = collectCandidates(reply, target);
  if (candidates.length === 0) return [];
  if (reply.prose.trim() !== JSON_MARK) return scopeCandidates(reply, candidates, target.isNamed);
  // A reply that is only JSON has no context.
  return candidates.map(({ value, rank }) => (
    { value, scope: rank as ScopedVerdict["scope"], series: [], passage: 0, isRevision: false }
  ));
}

/** Reads a rubric's field from verdicts with its name, or else from the score in a section with that heading. */
function readField(reply: ParsedReply, name: string, type: ValueType): Value | null {
  const named = namedVerdicts(reply, name, type);
  if (named.some(({ value }) => value !== null)) return decide(named);
  const inSection = usualVerdicts(reply, type).filter(({ heading }) => fieldKey(heading ?? "") === fieldKey(name));
  return decide([...named, ...inSection.map((verdict): ScopedVerdict => ({ ...verdict, scope: "plain" }))]);
}

function readWholeReply({ prose, truncated }: ParsedReply, type: ValueType): Value | null {
  const value = readValue(prose, type);
  if (value !== null) return truncated && mayBeCutShort(value, type, prose) ? null : value;
  return type.kind === "choice" ? openingChoice(prose, type.options) : null;
}
