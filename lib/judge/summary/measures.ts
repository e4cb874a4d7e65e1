import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { lazy } from "../../base/lazy.ts";
import { counted, truncate } from "../../base/text.ts";
import { compareIds } from "../../run/identity.ts";
import { chooseMetrics, type MetricOptions } from "../../stats/choose-metrics.ts";
import { splitIntoSystems } from "../../stats/compare/leaderboard.ts";
import { asNumber, type Measure, type Measured, type System } from "../../stats/kind.ts";
import { rateEstimator } from "../../stats/math/proportion.ts";
import { hasCandidates, meanOrNull, perId, sampleOf } from "../../stats/per-id.ts";
import { furtherMeasure } from "../../stats/quantities.ts";
import { type AnswerFormat, typeText } from "../answers/format.ts";
import { canonicalAnswer, countAnswers, hasVerdict, labelOf } from "./answers.ts";
import {
  combineById,
  nullNotes,
  PANEL,
  panelCaveats,
  panelVerdicts,
  partialVoteNotes,
  underlyingCalls,
  unreadNotes,
} from "./by-id.ts";
import type { LabelOptions } from "./field-stats.ts";
import { fillsMissing, type MissingOptions } from "./gates.ts";
import { comparedRuns, isMissing, type JudgeItem, type LoadedJudge, runFormat } from "./item.ts";
import { positiveLabel } from "./quality.ts";
import { callQuantities, lacksValue, overVerdicts, POOLED_NULL_RATE, verdictQuantities } from "./quantities.ts";
import { fieldScores, type Score, scoreTitle, textScore } from "./scores.ts";
import { MAX_ANSWERS } from "./summary.ts";

/**
 * Lists the systems to compare. A single typed run gives its judges and their panel. Among several runs, each panel
 * represents its run; `failOnRegression` keeps the judges as well, because a vote can hide a judge that got worse.
 */
export function judgeSystems(
  runs: readonly LoadedJudge[],
  { failOnRegression }: { failOnRegression?: boolean } = {},
): System<LoadedJudge>[] {
  return runs.map(withCandidatesTogether).flatMap((run) => {
    const prefix = runs.length > 1 ? `${run.name}/` : "";
    const judges = (splitIntoSystems([run]) as System<LoadedJudge>[])
      .map((judge, _, all) => all.length > 1 ? { ...judge, name: prefix + judge.name } : judge);
    if (!runFormat(run.items)) return judges;
    const panel = panelVerdicts(run.items);
    const caveats = [...run.caveats ?? [], ...panelCaveats(run.items)];
    const panelSystem = panel &&
      { name: prefix + PANEL, run: { ...run, items: panel as JudgeItem[], caveats }, isPanel: true };
    if (panelSystem && runs.length > 1 && !failOnRegression) return [{ ...panelSystem, name: run.name }];
    const combined = judges.map(({ name, run }) => ({
      name,
      run: { ...run, items: combineById(run.items) as JudgeItem[] },
    }));
    return panelSystem ? [...combined, panelSystem] : combined;
  });
}

/** Sorts each id's candidates next to each other, as comparisons require. In id order, `X#2` is far from `X`. */
function withCandidatesTogether(run: LoadedJudge): LoadedJudge {
  if (!hasCandidates(run.items)) return run;
  const items = run.items.toSorted((a, b) => compareIds(a.model, b.model) || compareIds(sampleOf(a), sampleOf(b)));
  return { ...run, items };
}

const NULL_RATE = { name: "null_rate", title: "Calls with no value", better: "lower", span: 1, isShare: true } as const;

/** Compares judges on agreement with the labels if every system has labels, else on their answers, or on `metrics`. */
export function judgeMeasures(
  systems: System<LoadedJudge>[],
  options: LabelOptions & MissingOptions & MetricOptions,
): Measured {
  const itemsBySystem = systems.map(({ run }) => run.items);
  const format = commonFormat(systems);
  const isAvailable = ({ of }: Score) => itemsBySystem.every((items) => items.some((item) => of(item) !== null));
  const isOneRun = systems.every(({ run }) => run.name === systems[0].run.name);
  const listScores = (hasLabels: (score: Score) => boolean, settings = options) =>
    format
      ? typedScores(format, hasLabels, { ...settings, isOneRun })
      : textScores(itemsBySystem, hasLabels, settings.positiveLabel);
  let scores = listScores(isAvailable);
  const further = options.metrics === undefined ? [] : furtherMeasures(itemsBySystem, format, options);
  let isNullRateAlone = false;
  if (options.metrics !== undefined) {
    const defaults = new Map([...scores, ...listScores(() => false)].map((score) => [score.name, score]));
    const otherAnswers = listScores(() => false, { ...options, positiveLabel: undefined })
      .flatMap((score) => defaults.has(score.name) ? [] : { ...score, better: null, isFurther: true });
    const offered: Score[] = [...defaults.values(), ...otherAnswers];
    const choices = [...offered, ...format ? [NULL_RATE] : [], ...further];
    const chosen = chooseMetrics<{ name: string }>(choices, options.metrics, metricsNamed(offered));
    scores = offered.filter((score) => chosen.includes(score));
    isNullRateAlone = chosen.every((score) => score === NULL_RATE);
  }
  const fillsWorst = scores.some(({ better, ratesJudge }) => better && !ratesJudge) &&
    itemsBySystem.some((items) => fillsMissing(items, options));
  const measures = scores.map((score): Measure => {
    const { name, better, range: [low, high], ratesJudge, of } = score;
    const worstEnd = better === "higher" ? low : high;
    const fillValue = fillsWorst && better && !ratesJudge ? worstEnd : null;
    const values = itemsBySystem.map((items) => items.map((item) => isMissing(item) ? fillValue : of(item)));
    const paper = { title: scoreTitle({ ...score, field: undefined }), group: score.field };
    const isShare = ["accuracy", "answer"].includes(score.statistic);
    return { name, title: scoreTitle(score), paper, better, span: high - low, isShare, values };
  });
  const mode = fillsWorst ? { name: "zero", note: "Missing predictions count at their worst." } : undefined;
  const isByAccuracy = options.metrics === undefined && scores.some(({ name }) => name === "accuracy");
  const sameAnswers = isByAccuracy ? systems.flatMap(constantAnswerNote) : [];
  const paperNotes = systems.flatMap(tableNotes);
  if (!format) {
    const unread = systems.flatMap(({ name, run }) => unreadNotes(run.items).map((note) => `${name}: ${note}`));
    return { measures, further, mode, paperNotes, caveats: [...unread, ...sameAnswers] };
  }
  const nullRate = { ...nullRateMeasure(itemsBySystem), isSecondary: !isNullRateAlone };
  const isCounted = (system: number) => (index: number) =>
    measures.length === 0 || measures.some(({ values }) => values[system][index] !== null);
  const nullCaveats = systems.flatMap(({ name, run: { items } }, system) => {
    const marks = items.map((_, index) => isCounted(system)(index) ? 1 : null);
    const leftOut = perId(items).collapse(marks).filter((mark) => mark === null).length;
    const notes = nullNotes(items, format);
    if (leftOut > 0) notes.push(`its means leave out ${counted(leftOut, "id")}`);
    return notes.length > 0 ? `${name}: ${notes.join("; ")}` : [];
  });
  const voteCaveats = systems.flatMap(({ name, run }) => partialVoteNotes(run.items).map((note) => `${name}: ${note}`));
  const shown = nullRate.isRequired || options.metrics !== undefined ? [...measures, nullRate] : measures;
  return {
    measures: shown,
    further,
    isCounted,
    mode,
    paperNotes,
    caveats: [...nullCaveats, ...voteCaveats, ...sameAnswers],
  };
}

/** Returns what a table's readers must know about a system: which runs A and B are, and which verdicts are lacking. */
function tableNotes({ name, run }: System<LoadedJudge>): string[] {
  const [a, b] = comparedRuns(run) ?? [];
  const ties = run.items.filter((verdict) => verdict.value === null && verdict.calls?.some(hasVerdict)).length;
  return [
    ...a ? [`A is ${a}, and B is ${b}`] : [],
    ...run.caveats ?? [],
    ...ties > 0 ? [`${counted(ties, "id has", "ids have")} no value because the vote is tied`] : [],
    ...partialVoteNotes(run.items),
  ].map((note) => `${name}: ${note}.`);
}

/** Measures the share of replies with no value, which exposes a judge that looks better by failing on the hard items. */
function nullRateMeasure(itemsBySystem: JudgeItem[][]): Measure {
  const replyCount = (verdict: JudgeItem) => underlyingCalls([verdict]).filter(({ error }) => !error).length;
  const nullShare = (verdict: JudgeItem) =>
    meanOrNull(underlyingCalls([verdict]).map((call) => asNumber(lacksValue(call))));
  const values = itemsBySystem.map((items) => items.map(nullShare));
  const isRequired = values.some((shares) => shares.some(Boolean));
  const estimateOf = (items: readonly JudgeItem[]) => rateEstimator(underlyingCalls(items))(lacksValue);
  // If ids differ in their number of replies, the summary's share is not the mean of the ids' shares.
  const isBalanced = itemsBySystem.every((items) => new Set(items.map(replyCount).filter(Boolean)).size <= 1);
  return { ...NULL_RATE, values, isRequired, estimateOf, ...!isBalanced && { statistic: POOLED_NULL_RATE } };
}

/** Lets `--metrics` accept `mean`, which is the name of `value` in a summary's JSON. */
function metricsNamed(scores: Score[]): (word: string) => string[] | undefined {
  return (word) => {
    const isMeant = ({ statistic, field }: Score) => statistic === "value" && ["mean", `mean.${field}`].includes(word);
    return scores.some(isMeant) ? scores.filter(isMeant).map(({ name }) => name) : undefined;
  };
}

/** Offers a summary's other figures to `--metrics`. All the systems share one positive label. */
function furtherMeasures(itemsBySystem: JudgeItem[][], format: AnswerFormat | undefined, options: LabelOptions) {
  const positive = lazy(() => positiveLabel(itemsBySystem.flat(), options.positiveLabel));
  const ofCalls = callQuantities(format).filter(({ name }) => !format || name !== NULL_RATE.name);
  return [...verdictQuantities(format, { ...options, positive }), ...ofCalls.map(overVerdicts)]
    .map((quantity) => furtherMeasure(quantity, itemsBySystem));
}

/** Warns about a judge that always gives the same answer, which scores a high accuracy if the other label is rare. */
function constantAnswerNote({ name, run }: System<LoadedJudge>): string[] {
  const labelled = run.items.filter(({ error, meta }) => !error && labelOf(meta) !== null);
  const answers = labelled.map(({ answer, value = answer }) => value);
  const [answer] = answers;
  if (typeof answer !== "string" || answers.some((other) => other !== answer)) return [];
  if (labelled.every(({ meta }) => labelOf(meta) === labelOf(labelled[0].meta))) return [];
  return [
    `${name} always answers ${
      truncate(answer, 40)
    }, which accuracy may hide. Compare --metrics balanced_accuracy,kappa`,
  ];
}

function commonFormat(systems: System<LoadedJudge>[]): AnswerFormat | undefined {
  const describeTypes = (format?: AnswerFormat) =>
    format?.fields.map(({ name, type }) => `${name ?? ""} ${typeText(type)}`).sort().join();
  const [[first], other] = groupBy(systems, ({ run }) => describeTypes(runFormat(run.items))).values();
  if (!other) return runFormat(first.run.items);
  const describe = ({ name, run }: System<LoadedJudge>) =>
    `${name} was read as ${runFormat(run.items)?.text ?? "plain text"}`;
  throw new ValidationError(
    `cannot compare: ${describe(first)}, and ${describe(other[0])}. Pass --answer to read both one way`,
  );
}

function typedScores(
  format: AnswerFormat,
  isAvailable: (score: Score) => boolean,
  { positiveLabel, lowerIsBetter, isOneRun }: LabelOptions & { isOneRun: boolean },
): Score[] {
  const isPositive = ({ option }: Score) => canonicalAnswer(option ?? "") === canonicalAnswer(positiveLabel!);
  const scoresByField = format.fields.map((_, index) => fieldScores(format, index));
  if (positiveLabel !== undefined && !scoresByField.flat().some(isPositive)) {
    throw new ValidationError(`--positive-label ${positiveLabel}: ${format.text} has no such choice or label`);
  }
  return scoresByField.flatMap((scores) => {
    const judgeScores = scores.filter((score) => score.ratesJudge && isAvailable(score));
    if (judgeScores.length > 0) return judgeScores;
    // Within one run the judges see the same images, so a higher score only means a more lenient judge.
    const direction = lowerIsBetter ? "lower" : "higher";
    const positive = positiveLabel === undefined ? undefined : scores.find(isPositive);
    if (positive) return { ...positive, better: direction };
    const hasDirection = ({ option }: Score) => !isOneRun && (option === undefined || lowerIsBetter);
    return scores.filter(({ ratesJudge }) => !ratesJudge)
      .map((score): Score => ({ ...score, better: hasDirection(score) ? direction : null }));
  });
}

function textScores(itemsBySystem: JudgeItem[][], isAvailable: (score: Score) => boolean, positive?: string): Score[] {
  const accuracy = textScore("accuracy")!;
  if (isAvailable(accuracy)) return [accuracy];
  const answers = countAnswers(itemsBySystem.flat()).map(([answer]) => answer);
  if (positive === undefined) return answers.slice(0, MAX_ANSWERS).map((answer) => textScore(`answer.${answer}`)!);
  const target = canonicalAnswer(positive);
  const isLabel = () => itemsBySystem.some((items) => items.some(({ meta }) => labelOf(meta) === target));
  if (answers.includes(target) || isLabel()) return [{ ...textScore(`answer.${target}`)!, better: "higher" }];
  throw new ValidationError(`--positive-label ${positive}: no verdict has that answer`);
}

/** Lists the differences in judges or prompts between two typed runs, which could explain a difference in scores. */
export function unlikeJudging(...runs: LoadedJudge[]): string[] {
  if (runs[0].name === runs[1].name || !runFormat(runs[0].items)) return [];
  const [a, b] = runs.map(({ runRecords }) => ({
    judges: [...new Set(runRecords.map(({ settings }) => settings.model_id))].sort().join(),
    prompt: runRecords.at(-1)?.settings.prompt_sha256,
  }));
  return [
    ...a.judges === b.judges ? [] : ["had different judges"],
    ...a.prompt && b.prompt && a.prompt !== b.prompt ? ["had different prompts"] : [],
  ];
}
