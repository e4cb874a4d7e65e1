import { ValidationError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { clipped, counted, nameSome } from "../../base/text.ts";
import { type GateField, type GateOptions, type GateValue, POOLED } from "../../stats/gates/gate.ts";
import { gateFieldOf, gateValueOf } from "../../stats/quantities.ts";
import type { AnswerFormat } from "../answers/format.ts";
import { canonicalAnswer, countAnswers, isCorrect } from "./answers.ts";
import { byId, callsOf, nullNote } from "./by-id.ts";
import type { LabelOptions } from "./field-stats.ts";
import { formatIn, isMissing, type JudgeItem } from "./item.ts";
import { positiveLabel } from "./quality.ts";
import { fieldNullRates, hasVerdict, OF_CALLS, verdictQuantities } from "./quantities.ts";
import { allScores, type Score, viewOf } from "./scores.ts";

const ANSWER = "answer.";
const YES_OR_NO = ["yes", "no"];
const MAX_ANSWER_LENGTH = 40;

/** A rubric's field follows a dot. */
function perField(field: GateField): GateField[] {
  const aliases = field.aliases?.map((alias) => `${alias}.value`);
  return [field, { ...field, name: `${field.name}.VALUE`, aliases, isHidden: true }];
}

/** The figures that need labels. */
const OF_LABELS: GateField[] = [
  { name: "accuracy" },
  ...["balanced_accuracy", "f1", "precision", "recall"].map((name): GateField => ({ name, form: "whole" })),
  { name: "kappa", form: "whole", isScore: true },
  { name: "calibration_error", form: "whole" },
  { name: "mae", isScore: true },
  { name: "jaccard" },
  ...["f1_micro", "f1_macro"].map((name): GateField => ({ name, form: "whole" })),
];

export const GATE_FIELDS: GateField[] = [
  { name: `${ANSWER}VALUE`, aliases: ["answers.value"], isChoice: true },
  ...perField({ name: "value", aliases: ["mean"], isScore: true }),
  ...perField({ name: "mean_with_missing", isScore: true }),
  ...OF_LABELS.flatMap(perField),
  ...OF_CALLS.map(gateFieldOf),
  { name: "null_rate.VALUE", isHidden: true },
  ...["ids", "ids_without_value", "ties"].flatMap((name) => perField({ name, isScore: true, form: "whole" })),
];

function withoutPanel(field: string): string {
  return field.startsWith(POOLED) ? field.slice(POOLED.length) : field;
}

export function needsLabels(field: string): boolean {
  return OF_LABELS.some(({ name }) => name === withoutPanel(field).split(".")[0]);
}

/** Why a run of this format and so many judges could never have a field; undefined if it can. */
export function whyNoField(gated: string, format: AnswerFormat | undefined, judges: number): string | undefined {
  const field = withoutPanel(gated);
  if (field !== gated && judges < 2) return `${gated} needs several --model`;
  const quantities = [...verdictQuantities(format, { positive: () => null }), ...fieldNullRates(format)];
  const known = [...format ? allScores(format) : [], ...quantities].map(({ name }) => name);
  if ([...known, ...OF_CALLS.map(({ name }) => name)].some((name) => name.toLowerCase() === field)) return undefined;
  if (format) return `${format.text} has no ${field}.${didYouMean(field, known)} Use one of ${nameSome(known, 30)}`;
  return textScore(field) ? undefined : `${field} needs a typed answer: pass --answer or --rubric`;
}

/** A missing prediction counts as whatever brings the gate nearest to failing, unless the mode is `raw`. */
export function gateValue(
  field: string,
  items: readonly JudgeItem[],
  options: GateOptions<JudgeItem> & MissingOptions & LabelOptions,
): GateValue {
  const format = formatIn(items);
  const isNamed = ({ name }: { name: string }) => name.toLowerCase() === field;
  const ofCalls = [...OF_CALLS, ...fieldNullRates(format)].find(isNamed);
  if (ofCalls) {
    const found = gateValueOf(ofCalls, callsOf(items));
    const isPriceless = field === "cost_usd" && found.value === null && items.length > 0;
    // These figures are of the calls, so they stand even where no reply can be read.
    const isBlind = !/^(null|parse)_rate/.test(field) && !items.some(hasVerdict);
    return { ...found, notes: isPriceless ? ["a call's price is not known"] : isBlind ? unreadNotes(items) : [] };
  }

  const verdicts = format ? byId(items) : items;
  const notes = format ? [nullNote(items, format) ?? []].flat() : unreadNotes(items);
  const score = format ? allScores(format).find(isNamed) : textScore(field);
  const positive = () => positiveLabel(options.whole, options.positiveLabel);
  const quantity = verdictQuantities(format, { ...options, positive }).find(isNamed);
  const found = score ? scoreValue(score, verdicts, options) : gateValueOf(quantity ?? { of: () => null }, verdicts);
  const isRead = score ? readerOf(score, format) : quantity?.isRead;
  const hasReplies = !isRead || verdicts.some(isRead);
  notes.push(
    ...found.notes ?? [],
    ...score?.option !== undefined && !format ? answerNotes(score.option, verdicts) : [],
  );
  if (hasReplies && found.value === null && needsLabels(field)) notes.push(whyNoQuality(field, found));
  const label = found.value === null ? undefined : quantity?.positive?.();
  const scope = label === undefined ? "" : label === null ? " over all the labels" : ` on the label ${label}`;
  return { ...found, value: hasReplies ? found.value : null, scope, notes };
}

function scoreValue(score: Score, verdicts: readonly JudgeItem[], options: GateOptions & MissingOptions): GateValue {
  const range = score.statistic === "value" || score.statistic === "mae" ? score.range : undefined;
  if (score.isOfJudge || !fillsMissing(verdicts, options)) return { ...gateValueOf({ of: score.of }, verdicts), range };
  const worst = options.failingEnd(score.range);
  const found = gateValueOf({ of: (verdict: JudgeItem) => isMissing(verdict) ? worst : score.of(verdict) }, verdicts);
  const missing = counted(verdicts.filter(isMissing).length, "missing prediction");
  return { ...found, range, notes: [`${missing} counted as ${worst}`] };
}

/** Tells whether a verdict has what a score is about. */
function readerOf({ field }: Score, format?: AnswerFormat): (verdict: JudgeItem) => boolean {
  if (!format || field === undefined) return hasVerdict;
  const { valueOf } = viewOf(format, format.fields.findIndex(({ name }) => name === field));
  return (verdict) => valueOf(verdict) !== null;
}

function whyNoQuality(field: string, { values }: GateValue): string {
  if (values.some((value) => value !== null)) return "it is undefined for these labels and answers";
  return field.startsWith("calibration_error") ? "it needs labels, and replies with a confidence" : "it needs labels";
}

/** Names the replies that came and have no verdict. */
export function unreadNotes(items: readonly JudgeItem[]): string[] {
  const replies = callsOf(items).filter(({ error }) => !error);
  const unread = replies.filter((reply) => !hasVerdict(reply));
  if (unread.length === 0) return [];
  const ids = nameSome([...new Set(unread.map(({ id }) => id))], 5);
  const share = `${unread.length} of ${counted(replies.length, "reply", "replies")}`;
  return [`${share} gave no verdict, and ${unread.length === 1 ? "is" : "are"} left out of every answer: ${ids}`];
}

/** Without a type, a gate may name an answer that is mistyped, or that the replies spell in another way. */
function answerNotes(option: string, verdicts: readonly JudgeItem[]): string[] {
  const given = countAnswers(verdicts.filter(hasVerdict)).map(([answer]) => answer);
  const names = (answers: string[]) => nameSome(answers.map((answer) => clipped(answer, MAX_ANSWER_LENGTH)), 8);
  // That no reply says yes is no surprise where they all say no.
  const others = given.filter((answer) => !YES_OR_NO.includes(answer));
  if (given.length === 0 || YES_OR_NO.includes(option) && others.length === 0) return [];
  if (!given.includes(option)) return [`no reply has the answer ${option}; the answers are ${names(given)}`];
  return YES_OR_NO.includes(option) ? [`some answers are neither yes nor no: ${names(others)}`] : [];
}

export interface MissingOptions {
  /** `raw` leaves missing predictions out. Default: `zero`, which counts them at their worst. */
  mode?: string;
}

/** Whether there are missing predictions that count at their worst. */
export function fillsMissing(items: readonly JudgeItem[], { mode = "zero" }: MissingOptions): boolean {
  if (mode === "raw" || !items.some(isMissing)) return false;
  if (mode !== "zero") throw new ValidationError(`--mode ${mode}: no judge saw a ${mode} image. Use zero or raw`);
  return true;
}

/** `accuracy` or `answer.VALUE`, of verdicts in plain text. */
export function textScore(name: string): Score | undefined {
  const range: Score["range"] = [0, 1];
  if (name === "accuracy") {
    const of = (one: JudgeItem) => isCorrect(one) === null ? null : Number(isCorrect(one));
    return { name, statistic: name, range, better: "higher", isOfJudge: true, of };
  }
  if (!name.startsWith(ANSWER)) return undefined;
  const option = canonicalAnswer(name.slice(ANSWER.length));
  const of = ({ answer, error }: JudgeItem) => error ? null : Number(canonicalAnswer(answer) === option);
  return { name, statistic: "answer", option, range, better: null, isOfJudge: false, of };
}
