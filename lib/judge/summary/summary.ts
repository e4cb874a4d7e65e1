import { groupBy } from "../../base/group-by.ts";
import { counted, listNames } from "../../base/text.ts";
import { runCaveats } from "../../stats/kind.ts";
import { type Proportion, rateEstimator } from "../../stats/math/proportion.ts";
import { hasCandidates, sampleOf } from "../../stats/per-id.ts";
import { callCost, ifAnswered, unlessMissing } from "./quantities.ts";
import type { AnswerFormat } from "../answers/format.ts";
import { canonicalAnswer, countAnswers, flipRate, isCorrect, isParsed, isRefusal, labelOf } from "./answers.ts";
import { combineById, panelCaveats, panelVerdicts, partialVoteNotes, underlyingCalls } from "./by-id.ts";
import { type FieldStats, fieldStats, labelCaveats, type LabelOptions } from "./field-stats.ts";
import { comparedRuns, hasFailed, isMissing, type JudgeItem, type LoadedJudge, runFormat } from "./item.ts";
import { judgeQuality, type Quality } from "./quality.ts";

/** Only this many of the most common answers get a share. Rarer answers are usually free text. */
export const MAX_ANSWERS = 12;

/**
 * The statistics of one model, or of the panel. Every rate leaves out missing predictions, and all but `error_rate`
 * leave out the calls that failed.
 * A typed answer's statistics are at the top level, and a rubric's are under `fields`.
 */
export interface JudgeStats extends Quality, Omit<Partial<FieldStats>, keyof Quality> {
  model: string;
  total: number;
  errors: number;
  /** The calls skipped because a prediction has no image, if any. */
  missing?: number;
  /** Null if any answered call's price is unknown. */
  cost_usd: number | null;
  /** The shares of the most common answers. */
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
  /** F1's positive class; null if F1 is the mean over all classes. */
  positive_label: string | null;
  models: JudgeStats[];
  /** Only if some ids have several candidates: the numbers of ids and of candidates. Each id always weighs 1. */
  candidates?: { ids: number; total: number };
  /** Only for several judges with the same inputs: the statistics of their combined verdicts. */
  panel?: JudgeStats;
  caveats: string[];
}

export function summariseJudge(run: LoadedJudge, positive: string | null, options: LabelOptions = {}): JudgeSummary {
  const { name, items } = run;
  const format = runFormat(items);
  const summarise = (verdicts: readonly JudgeItem[]): JudgeStats => ({
    ...callStats(verdicts[0].model, underlyingCalls(verdicts)),
    ...format ? typedStats(combineById(verdicts), format, { ...options, positive }) : textStats(verdicts, positive),
  });
  const models = [...groupBy(items, ({ model }) => model).values()].map(summarise);
  const panel = panelVerdicts(items);
  const missing = [...new Set(items.filter(isMissing).map(({ id }) => id))];
  const caveats = [...runCaveats(run)];
  if (missing.length > 0) {
    caveats.push(`${counted(missing.length, "prediction")} gave no picture to judge: ${listNames(missing)}`);
  }
  caveats.push(...format ? labelCaveats(items, format) : unmatchedLabels(items), ...panelCaveats(items));
  const [a, b] = comparedRuns(run) ?? [];
  if (a) caveats.push(`A is ${a}, and B is ${b}`);
  if (format && (panel || models.length === 1)) caveats.push(...partialVoteNotes(panel ?? combineById(items)));
  const candidates = hasCandidates(items) &&
    { ids: new Set(items.map(sampleOf)).size, total: new Set(items.map(({ id }) => id)).size };
  return {
    kind: "judge",
    run: name,
    positive_label: positive,
    models,
    ...panel && { panel: summarise(panel) },
    ...candidates && { candidates },
    caveats,
  };
}

function callStats(model: string, calls: readonly JudgeItem[]) {
  const rate = rateEstimator(calls);
  const costs = calls.reduce((sum, call) => sum + callCost(call), 0);
  const missing = calls.filter(isMissing).length;
  return {
    model,
    total: calls.length,
    errors: calls.filter(hasFailed).length,
    ...missing > 0 && { missing },
    cost_usd: Number.isNaN(costs) ? null : costs,
    parse_rate: rate(ifAnswered(isParsed)),
    refusal_rate: rate(ifAnswered(isRefusal)),
    truncation_rate: rate(ifAnswered(({ truncated }) => truncated)),
    flip_rate: flipRate(calls),
    error_rate: rate(unlessMissing(hasFailed)),
  };
}

function textStats(verdicts: readonly JudgeItem[], positive: string | null) {
  const rate = rateEstimator(verdicts);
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
  const entries = format.fields.map(({ name }, i) => [name!, fieldStats(verdicts, format, i, options)] as const);
  return { ...textStats([], null), ...format.isRubric ? { fields: Object.fromEntries(entries) } : entries[0][1] };
}

/** Warns if no answer matches any label, as with labels 1 and 0 and answers yes and no. Accuracy is then always 0. */
function unmatchedLabels(verdicts: JudgeItem[]): string[] {
  const labels = new Set(verdicts.flatMap(({ meta }) => labelOf(meta) ?? []));
  const answers = countAnswers(verdicts).map(([answer]) => answer);
  if (labels.size === 0 || answers.length === 0 || answers.some((answer) => labels.has(answer))) return [];
  return [`No answer (${listNames(answers, 5)}) is spelled like any label (${listNames([...labels], 5)})`];
}
