import { ValidationError } from "../../base/errors.ts";
import { withoutThinking } from "../../base/thinking.ts";
import type { Value, ValueType } from "../../stats/values.ts";
import type { Verdict } from "./candidate.ts";
import { collectCandidates, mayGoOn, type Target } from "./collect.ts";
import { inContext } from "./context.ts";
import { decide } from "./decide.ts";
import {
  type AnswerFormat,
  answerOf,
  type AnswerOptions,
  fieldKey,
  resolveFormat,
  type TypedAnswer,
} from "./format.ts";
import { DEFAULT_FIELDS, fieldNames, verdictNames } from "./names.ts";
import { openingChoice, readValue } from "./read-value.ts";
import { BLOCK, type Reply, splitReply } from "./reply.ts";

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

/** Collects every verdict in a reply with its context, and then decides. It takes time linear in the reply's length. */
export function readAnswer(text: string, format: AnswerFormat, truncated = false): TypedAnswer {
  const reply = splitReply(withoutThinking(text), truncated);
  if (format.isRubric) return answerOf(format, format.fields.map(({ name, type }) => readField(reply, name!, type)));
  const [{ type }] = format.fields;
  const { field } = format.stored;
  const hasOwnName = field !== undefined && !DEFAULT_FIELDS.includes(fieldKey(field));
  const named = hasOwnName ? namedVerdicts(reply, field, type) : [];
  const verdicts = named.length > 0 ? named : usualVerdicts(reply, type, field);
  return verdicts.length > 0 ? decide(verdicts) : wholeReply(reply, type);
}

/** The verdicts under the usual names, and the markers. */
export function usualVerdicts(reply: Reply, type: ValueType, field?: string): Verdict[] {
  return verdictsOf(reply, { type, field, readName: verdictNames(type.kind), isNamed: false });
}

function namedVerdicts(reply: Reply, field: string, type: ValueType): Verdict[] {
  return verdictsOf(reply, { type, field, readName: fieldNames(field), isNamed: true });
}

function verdictsOf(reply: Reply, target: Target): Verdict[] {
  const candidates = collectCandidates(reply, target);
  if (candidates.length === 0) return [];
  if (reply.prose.trim() !== BLOCK) return inContext(reply, candidates, target.isNamed);
  // A reply that is only JSON has no context.
  return candidates.map(({ value, rank }) => (
    { value, scope: rank as Verdict["scope"], series: [], passage: 0, isRevision: false }
  ));
}

/** A rubric's field is given under its name, or else as the score of a section with that name. */
function readField(reply: Reply, name: string, type: ValueType): Value | null {
  const named = namedVerdicts(reply, name, type);
  if (named.some(({ value }) => value !== null)) return decide(named);
  const inSection = usualVerdicts(reply, type).filter(({ heading }) => fieldKey(heading ?? "") === fieldKey(name));
  return decide([...named, ...inSection.map((verdict): Verdict => ({ ...verdict, scope: "plain" }))]);
}

function wholeReply({ prose, truncated }: Reply, type: ValueType): Value | null {
  const value = readValue(prose, type);
  if (value !== null) return truncated && mayGoOn(value, type, prose) ? null : value;
  return type.kind === "choice" ? openingChoice(prose, type.options) : null;
}
