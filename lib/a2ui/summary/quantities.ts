// The figures of an A2UI summary, for gates and comparisons.
import { counted } from "../../base/text.ts";
import type { GateField, GateValue } from "../../stats/gates/gate.ts";
import { computeGateValue, type Quantity, rate, toGateField, total } from "../../stats/quantities.ts";
import { isSettled, MODEL_FAILURES, passed } from "../record.ts";
import { passAtKValue } from "./pass-at-k.ts";
import { type A2uiItem, passedFirstTry } from "./pass-rates.ts";

const ERRORS = ["provider_error", "grader_error"];
const OUTCOME_PREFIX = "outcome.";

/** Returns a test for an outcome. It gives null for an error, whose real outcome is unknown, unless errors are counted. */
function endedIn(outcome: string): (reply: A2uiItem) => boolean | null {
  return (reply) => isSettled(reply) || ERRORS.includes(outcome) ? reply.outcome === outcome : null;
}

const PASS_RATES: Quantity<A2uiItem>[] = [
  rate("pass_rate", "higher", passed),
  rate("first_try_pass_rate", "higher", passedFirstTry),
];

/** The counts of a summary, and the rates of errors. */
export const COUNTS: Quantity<A2uiItem>[] = [
  rate("success_rate", "higher", isSettled),
  rate("error_rate", "lower", (reply) => !isSettled(reply)),
  total("total", null, () => true),
  total("passed", "higher", passed),
  ...MODEL_FAILURES.map((outcome) => total<A2uiItem>(outcome, "lower", endedIn(outcome))),
  ...ERRORS.map((outcome) => total<A2uiItem>(`${outcome}s`, "lower", endedIn(outcome))),
  total("retries", "lower", ({ retries = 0 }) => retries),
];

export const GATE_FIELDS: GateField[] = [
  ...PASS_RATES.map(toGateField),
  { name: "pass@K", aliases: ["pass_at_k@k"] },
  ...COUNTS.map(toGateField),
  { name: `${OUTCOME_PREFIX}VALUE`, isChoice: true, words: ["passed", ...MODEL_FAILURES, ...ERRORS] },
];

/** The failures that an empty or truncated reply is never checked for. */
const NEEDS_WHOLE_REPLY = /^(outcome\.)?(invalid|checks_failed|graded_failed)$/;

export function gateValue(field: string, replies: readonly A2uiItem[]): GateValue {
  const waiting = replies.filter(({ awaits_retry }) => awaits_retry).length;
  const notes = waiting > 0 ? [`${counted(waiting, "invalid reply has", "invalid replies have")} retries left`] : [];
  if (field.startsWith("pass@")) return { ...passAtKValue(replies, Number(field.split("@")[1])), notes };
  const quantity = [...PASS_RATES, ...COUNTS].find(({ name }) => name === field) ??
    rate(field, null, endedIn(field.slice(OUTCOME_PREFIX.length)));
  const figure = computeGateValue(quantity, replies);
  const unchecked = replies.filter(({ outcome }) => outcome === "empty" || outcome === "truncated").length;
  if (unchecked === 0 || !NEEDS_WHOLE_REPLY.test(field)) return { ...figure, notes };
  notes.push(`${counted(unchecked, "reply is", "replies are")} empty or cut off, which is another outcome`);
  return { ...figure, value: unchecked < replies.filter(isSettled).length ? figure.value : null, notes };
}
