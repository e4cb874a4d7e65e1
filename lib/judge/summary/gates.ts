import { ValidationError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { counted, listNames, truncate } from "../../base/text.ts";
import { type GateField, type GateOptions, type GateValue, POOLED } from "../../stats/gates/gate.ts";
import { computeGateValue, toGateField } from "../../stats/quantities.ts";
import type { AnswerFormat } from "../answers/format.ts";
import { countAnswers, hasVerdict } from "./answers.ts";
import { combineById, nullNotes, underlyingCalls, unreadNotes } from "./by-id.ts";
import type { LabelOptions } from "./field-stats.ts";
import { isMissing, type JudgeItem, runFormat } from "./item.ts";
import { positiveLabel } from "./quality.ts";
import { CALL_QUANTITIES, callQuantities, verdictQuantities } from "./quantities.ts";
import { allScores, fieldView, type Score, textScore } from "./scores.ts";

const YES_OR_NO = ["yes", "no"];
const MAX_ANSWER_LENGTH = 40;

/** Adds the variant for a rubric, in which the field's name follows a dot, as in `accuracy.layout`. */
function perField(field: GateField): GateField[] {
  const aliases = field.aliases?.map((alias) => `${alias}.value`);
  return [field, { ...field, name: `${field.name}.VALUE`, aliases, isHidden: true }];
}

/** The gate fields that need labels. */
const LABEL_FIELDS: GateField[] = [
  { name: "accuracy" },
  ...["balanced_accuracy", "f1", "precision", "recall"].map((name): GateField => ({ name, form: "whole" })),
  { name: "kappa", form: "whole", isScore: true },
  { name: "calibration_error", form: "whole" },
  { name: "mae", isScore: true },
  { name: "jaccard" },
  ...["f1_micro", "f1_macro"].map((name): GateField => ({ name, form: "whole" })),
];

export const GATE_FIELDS: GateField[] = [
  { name: "answer.VALUE", aliases: ["answers.value"], isChoice: true },
  ...perField({ name: "value", aliases: ["mean"], isScore: true }),
  ...perField({ name: "mean_with_missing", isScore: true }),
  ...LABEL_FIELDS.flatMap(perField),
  ...CALL_QUANTITIES.map(toGateField),
  { name: "null_rate.VALUE", isHidden: true },
  ...["ids", "ids_without_value", "ties"].flatMap((name) => perField({ name, isScore: true, form: "whole" })),
];

function withoutPanel(field: string): string {
  return field.startsWith(POOLED) ? field.slice(POOLED.length) : field;
}

export function needsLabels(field: string): boolean {
  return LABEL_FIELDS.some(({ name }) => name === withoutPanel(field).split(".")[0]);
}

/** Explains why a run with this format and number of judges can never have a gate's field. Undefined if it can. */
export function explainMissingField(
  gated: string,
  format: AnswerFormat | undefined,
  judges: number,
): string | undefined {
  const field = withoutPanel(gated);
  if (field !== gated && judges < 2) return `${gated} needs several --model`;
  const quantities = [...verdictQuantities(format, { positive: () => null }), ...callQuantities(format)];
  const known = [...format ? allScores(format) : [], ...quantities];
  if (known.some(({ name }) => name.toLowerCase() === field)) return undefined;
  const names = known.filter((quantity) => !CALL_QUANTITIES.some((other) => other === quantity)).map(({ name }) =>
    name
  );
  if (format) return `${format.text} has no ${field}.${didYouMean(field, names)} Use one of ${listNames(names, 30)}`;
  return textScore(field) ? undefined : `${field} needs a typed answer: pass --answer or --rubric`;
}

/** Computes a gate's field. Unless the mode is `raw`, a missing prediction gets the value most likely to fail it. */
export function gateValue(
  field: string,
  items: readonly JudgeItem[],
  options: GateOptions<JudgeItem> & MissingOptions & LabelOptions,
): GateValue {
  const format = runFormat(items);
  const isNamed = ({ name }: { name: string }) => name.toLowerCase() === field;
  const callQuantity = callQuantities(format).find(isNamed);
  if (callQuantity) {
    const result = computeGateValue(callQuantity, underlyingCalls(items));
    const isCostUnknown = field === "cost_usd" && result.value === null && items.length > 0;
    if (isCostUnknown) return { ...result, notes: ["a call's price is not known"] };
    // These figures describe the calls, so they are valid even if no reply can be read. That still deserves a note.
    const needsNote = !/^(null|parse)_rate/.test(field) && !items.some(hasVerdict);
    return { ...result, notes: needsNote ? unreadNotes(items) : [] };
  }

  const verdicts = format ? combineById(items) : items;
  const notes = format ? nullNotes(items, format) : unreadNotes(items);
  const score = format ? allScores(format).find(isNamed) : textScore(field);
  const positive = () => positiveLabel(options.whole, options.positiveLabel);
  const quantity = verdictQuantities(format, { ...options, positive }).find(isNamed);
  const result = score
    ? scoreValue(score, verdicts, options)
    : computeGateValue(quantity ?? { of: () => null }, verdicts);
  const isRead = score ? hasValueFor(score, format) : quantity?.isRead;
  const hasReplies = !isRead || verdicts.some(isRead);
  notes.push(...result.notes ?? []);
  if (score?.option !== undefined && !format) notes.push(...answerNotes(score.option, verdicts));
  if (hasReplies && result.value === null && needsLabels(field)) notes.push(whyNoQuality(field, result));
  const label = result.value === null ? undefined : quantity?.positive?.();
  let scope = "";
  if (label !== undefined) scope = label === null ? " over all the labels" : ` on the label ${label}`;
  return { ...result, value: hasReplies ? result.value : null, scope, notes };
}

function scoreValue(score: Score, verdicts: readonly JudgeItem[], options: GateOptions & MissingOptions): GateValue {
  const range = score.statistic === "value" || score.statistic === "mae" ? score.range : undefined;
  if (score.ratesJudge || !fillsMissing(verdicts, options)) {
    return { ...computeGateValue({ of: score.of }, verdicts), range };
  }
  const worst = options.failingEnd(score.range);
  const result = computeGateValue(
    { of: (verdict: JudgeItem) => isMissing(verdict) ? worst : score.of(verdict) },
    verdicts,
  );
  const missing = counted(verdicts.filter(isMissing).length, "missing prediction");
  return { ...result, range, notes: [`${missing} counted as ${worst}`] };
}

/** Returns a test of whether a verdict has a value for the score's field. */
function hasValueFor({ field }: Score, format?: AnswerFormat): (verdict: JudgeItem) => boolean {
  if (!format || field === undefined) return hasVerdict;
  const { valueOf } = fieldView(format, format.fields.findIndex(({ name }) => name === field));
  return (verdict) => valueOf(verdict) !== null;
}

function whyNoQuality(field: string, { values }: GateValue): string {
  if (values.some((value) => value !== null)) return "it is undefined for these labels and answers";
  return field.startsWith("calibration_error") ? "it needs labels, and replies with a confidence" : "it needs labels";
}

/** Warns if a gate on untyped answers names an answer that may be mistyped, or that the replies spell differently. */
function answerNotes(option: string, verdicts: readonly JudgeItem[]): string[] {
  const seen = countAnswers(verdicts.filter(hasVerdict)).map(([answer]) => answer);
  const names = (answers: string[]) => listNames(answers.map((answer) => truncate(answer, MAX_ANSWER_LENGTH)), 8);
  // No warning is needed for `answer.yes` if every reply says no.
  const others = seen.filter((answer) => !YES_OR_NO.includes(answer));
  if (seen.length === 0 || YES_OR_NO.includes(option) && others.length === 0) return [];
  if (!seen.includes(option)) return [`no reply has the answer ${option}; the answers are ${names(seen)}`];
  return YES_OR_NO.includes(option) ? [`some answers are neither yes nor no: ${names(others)}`] : [];
}

export interface MissingOptions {
  /** `raw` leaves missing predictions out, and `zero` gives them the worst value. @default "zero" */
  mode?: string;
}

/** Whether the items include missing predictions that must be given the worst value. */
export function fillsMissing(items: readonly JudgeItem[], { mode = "zero" }: MissingOptions): boolean {
  if (mode === "raw" || !items.some(isMissing)) return false;
  if (mode !== "zero") throw new ValidationError(`--mode ${mode}: no judge saw a ${mode} image. Use zero or raw`);
  return true;
}
