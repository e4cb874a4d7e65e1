import { groupBy } from "../../base/group-by.ts";
import { counted, nameSome } from "../../base/text.ts";
import { caveatsOf } from "../../stats/kind.ts";
import { type Proportion, ratesOf } from "../../stats/math/proportion.ts";
import { hasCandidates, sampleOf } from "../../stats/per-id.ts";
import type { AnswerFormat } from "../answers/format.ts";
import { canonicalAnswer, countAnswers, flipRate, isCorrect, isParsed, isRefusal, labelOf } from "./answers.ts";
import { byId, callsOf, panelCaveats, panelOf } from "./by-id.ts";
import { type FieldStats, fieldStats, labelCaveats, type LabelOptions } from "./field-stats.ts";
import { formatIn, hasFailed, isMissing, type JudgeItem, type LoadedJudge } from "./item.ts";
import { judgeQuality, type Quality } from "./quality.ts";

/** Answers beyond the commonest are free text, whose shares say nothing. */
export const MAX_ANSWERS = 12;

/**
 * One model's verdicts, or the panel's. Every rate but `error_rate` is over the calls that did not end in an error. A typed
 * answer's figures stand beside them, and a rubric's under `fields`.
 */
export interface JudgeStats extends Quality, Omit<Partial<FieldStats>, keyof Quality> {
  model: string;
  total: number;
  errors: number;
  /** Only where there are any: the calls for predictions that gave no picture. */
  missing?: number;
  /** Null if any answered call's price is unknown. */
  cost_usd: number | null;
  /** The shares of the commonest answers. */
  answers: (Proportion & { answer: string })[];
  accuracy: Proportion | null;
  parse_rate: Proportion | null;
  refusal_rate: Proportion | null;
  truncation_rate: Proportion | null;
  flip_rate: Proportion | null;
  error_rate: Proportion | null;
  fields?: Record<string, FieldStats>;
}

export interface JudgeSummary {
  kind: "judge";
  run: string;
  /** The class that F1 is about; null if F1 is the mean over all classes. */
  positive_label: string | null;
  models: JudgeStats[];
  /** Only where ids have several candidates: how many there are of each. Every figure weighs an id 1. */
  candidates?: { ids: number; total: number };
  /** Only for several judges that were asked the same: each id's verdicts combined. */
  panel?: JudgeStats;
  caveats: string[];
}

export function summariseJudge(run: LoadedJudge, positive: string | null, options: LabelOptions = {}): JudgeSummary {
  const { name, items } = run;
  const format = formatIn(items);
  const statsOf = (verdicts: readonly JudgeItem[]): JudgeStats => ({
    ...callStats(verdicts[0].model, callsOf(verdicts)),
    ...format ? typedStats(byId(verdicts), format, { ...options, positive }) : textStats(verdicts, positive),
  });
  const models = [...groupBy(items, ({ model }) => model).values()].map(statsOf);
  const panel = panelOf(items);
  const missing = [...new Set(items.filter(isMissing).map(({ id }) => id))];
  const caveats = [
    ...caveatsOf(run),
    ...missing.length > 0
      ? [`${counted(missing.length, "prediction")} gave no picture to judge: ${nameSome(missing)}`]
      : [],
    ...format ? labelCaveats(items, format) : unmatchedLabels(items),
    ...panelCaveats(items),
  ];
  const candidates = hasCandidates(items) &&
    { ids: new Set(items.map(sampleOf)).size, total: new Set(items.map(({ id }) => id)).size };
  return {
    kind: "judge",
    run: name,
    positive_label: positive,
    models,
    ...panel && { panel: statsOf(panel) },
    ...candidates && { candidates },
    caveats,
  };
}

function callStats(model: string, calls: readonly JudgeItem[]) {
  const rate = ratesOf(calls);
  const ofAnswered = (test: (call: JudgeItem) => boolean) => rate((call) => call.error ? null : test(call));
  const costs = calls.reduce((sum, { cost_usd, error }) => sum + (cost_usd ?? (error ? 0 : NaN)), 0);
  const missing = calls.filter(isMissing).length;
  return {
    model,
    total: calls.length,
    errors: calls.filter(hasFailed).length,
    ...missing > 0 && { missing },
    cost_usd: Number.isNaN(costs) ? null : costs,
    parse_rate: ofAnswered(isParsed),
    refusal_rate: ofAnswered(isRefusal),
    truncation_rate: ofAnswered(({ truncated }) => truncated),
    flip_rate: flipRate(calls),
    error_rate: rate(hasFailed),
  };
}

function textStats(verdicts: readonly JudgeItem[], positive: string | null) {
  const rate = ratesOf(verdicts);
  return {
    answers: countAnswers(verdicts).slice(0, MAX_ANSWERS).flatMap(([answer]) => {
      const share = rate((verdict) => verdict.error ? null : canonicalAnswer(verdict.answer) === answer);
      return share ? { answer, ...share } : [];
    }),
    accuracy: rate(isCorrect),
    ...judgeQuality(verdicts, positive),
  };
}

function typedStats(verdicts: readonly JudgeItem[], format: AnswerFormat, options: Parameters<typeof fieldStats>[3]) {
  const each = format.fields.map(({ name }, i) => [name!, fieldStats(verdicts, format, i, options)] as const);
  return { ...textStats([], null), ...format.isRubric ? { fields: Object.fromEntries(each) } : each[0][1] };
}

/** Labels such as 1 and 0 beside answers such as yes and no give an accuracy of 0 that says nothing of the judge. */
function unmatchedLabels(verdicts: JudgeItem[]): string[] {
  const labels = new Set(verdicts.flatMap(({ meta }) => labelOf(meta) ?? []));
  const answers = countAnswers(verdicts).map(([answer]) => answer);
  if (labels.size === 0 || answers.length === 0 || answers.some((answer) => labels.has(answer))) return [];
  return [`No answer (${nameSome(answers, 5)}) is spelled like any label (${nameSome([...labels], 5)})`];
}
