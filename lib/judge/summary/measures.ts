import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { lazy } from "../../base/lazy.ts";
import { clipped, counted } from "../../base/text.ts";
import { compareIds } from "../../run/identity.ts";
import { chooseMetrics, type MetricOptions } from "../../stats/choose-metrics.ts";
import { systemsOf } from "../../stats/compare/leaderboard.ts";
import type { FurtherMeasure, Measure, Measured, System } from "../../stats/kind.ts";
import { hasCandidates, perId, sampleOf } from "../../stats/per-id.ts";
import { furtherMeasure } from "../../stats/quantities.ts";
import { type AnswerFormat, typeText } from "../answers/format.ts";
import { canonicalAnswer, countAnswers, isParsed, labelOf } from "./answers.ts";
import { byId, nullNote, PANEL, panelCaveats, panelOf } from "./by-id.ts";
import type { LabelOptions } from "./field-stats.ts";
import { fillsMissing, type MissingOptions, textScore, unreadNotes } from "./gates.ts";
import { formatIn, isMissing, type JudgeItem, type LoadedJudge } from "./item.ts";
import { positiveLabel } from "./quality.ts";
import { fieldNullRates, OF_CALLS, overVerdicts, verdictQuantities } from "./quantities.ts";
import { type Score, scoresOf, scoreTitle } from "./scores.ts";
import { MAX_ANSWERS } from "./summary.ts";

/**
 * With typed answers, each id has one verdict. One run is its judges and their panel; among several runs, each panel
 * stands for its run. Its judges stay beside it for `failOnRegression`, since a vote hides one that got worse.
 */
export function judgeSystems(
  runs: readonly LoadedJudge[],
  { failOnRegression }: { failOnRegression?: boolean } = {},
): System<LoadedJudge>[] {
  return runs.map(withCandidatesTogether).flatMap((run) => {
    const prefix = runs.length > 1 ? `${run.name}/` : "";
    const judges = (systemsOf([run]) as System<LoadedJudge>[])
      .map((one, _, all) => all.length > 1 ? { ...one, name: prefix + one.name } : one);
    if (!formatIn(run.items)) return judges;
    const panel = panelOf(run.items);
    const caveats = [...run.caveats ?? [], ...panelCaveats(run.items)];
    const whole = panel &&
      { name: prefix + PANEL, run: { ...run, items: panel as JudgeItem[], caveats }, isPanel: true };
    if (whole && runs.length > 1 && !failOnRegression) return [{ ...whole, name: run.name }];
    const each = judges.map(({ name, run }) => ({ name, run: { ...run, items: byId(run.items) as JudgeItem[] } }));
    return whole ? [...each, whole] : each;
  });
}

/** Comparisons need an id's items to lie together, and in the order of ids `X#2` is far from `X`. */
function withCandidatesTogether(run: LoadedJudge): LoadedJudge {
  if (!hasCandidates(run.items)) return run;
  const items = run.items.toSorted((a, b) => compareIds(a.model, b.model) || compareIds(sampleOf(a), sampleOf(b)));
  return { ...run, items };
}

const NULL_RATE = {
  name: "null_rate",
  title: "Calls with no value",
  better: "lower",
  span: 1,
  isSecondary: true,
} as const;

/** How well the judges match their labels, if every system has labels; else what they answered. `metrics` may ask for either. */
export function judgeMeasures(
  systems: System<LoadedJudge>[],
  options: LabelOptions & MissingOptions & MetricOptions,
): Measured {
  const all = systems.map(({ run }) => run.items);
  const format = commonFormat(systems);
  const isEverywhere = ({ of }: Score) => all.every((items) => items.some((one) => of(one) !== null));
  const isOneRun = systems.every(({ run }) => run.name === systems[0].run.name);
  const scoresIf = (hasLabels: (score: Score) => boolean, given = options) =>
    format ? typedScores(format, hasLabels, { ...given, isOneRun }) : textScores(all, hasLabels, given.positiveLabel);
  let scores = scoresIf(isEverywhere);
  const further = options.metrics === undefined ? [] : furtherMeasures(all, format, options);
  let isNullRateAlone = false;
  if (options.metrics !== undefined) {
    const usual = new Map([...scores, ...scoresIf(() => false)].map((one) => [one.name, one]));
    const otherAnswers = scoresIf(() => false, { ...options, positiveLabel: undefined })
      .flatMap((score) => usual.has(score.name) ? [] : { ...score, better: null, isFurther: true });
    const offered: Score[] = [...usual.values(), ...otherAnswers];
    const choices = [...offered, ...format ? [NULL_RATE] : [], ...further];
    const chosen = chooseMetrics<{ name: string }>(choices, options.metrics, metricsNamed(offered));
    scores = offered.filter((one) => chosen.includes(one));
    isNullRateAlone = chosen.every((one) => one === NULL_RATE);
  }
  const fills = scores.some(({ better, isOfJudge }) => better && !isOfJudge) &&
    all.some((items) => fillsMissing(items, options));
  const measures = scores.map((score): Measure => {
    const { name, better, range: [low, high], isOfJudge, of } = score;
    const worst = fills && better && !isOfJudge ? better === "higher" ? low : high : null;
    const values = all.map((items) => items.map((one) => isMissing(one) ? worst : of(one)));
    const paper = { title: scoreTitle({ ...score, field: undefined }), group: score.field };
    const isShare = ["accuracy", "answer"].includes(score.statistic);
    return { name, title: scoreTitle(score), paper, better, span: high - low, isShare, values };
  });
  const mode = fills ? { name: "zero", note: "Missing predictions count at their worst." } : undefined;
  const isByAccuracy = options.metrics === undefined && scores.some(({ name }) => name === "accuracy");
  const sameAnswers = isByAccuracy ? systems.flatMap(constantAnswerNote) : [];
  if (!format) {
    const unread = systems.flatMap(({ name, run }) => unreadNotes(run.items).map((note) => `${name}: ${note}`));
    return { measures, further, mode, caveats: [...unread, ...sameAnswers] };
  }
  // A judge that fails on the hard items shows here, and as a regression.
  const nullShare = (one: JudgeItem) =>
    one.calls ? one.calls.filter((call) => !isParsed(call)).length / one.calls.length : Number(!isParsed(one));
  const nulls = all.map((items) => items.map(nullShare));
  const hasNulls = nulls.some((own) => own.some(Boolean));
  const isCounted = (s: number) => (place: number) =>
    measures.length === 0 || measures.some(({ values }) => values[s][place] !== null);
  return {
    measures: hasNulls || options.metrics !== undefined
      ? [...measures, { ...NULL_RATE, values: nulls, isRequired: hasNulls, isSecondary: !isNullRateAlone }]
      : measures,
    further,
    isCounted,
    mode,
    caveats: systems.flatMap(({ name }, s) => {
      const marks = all[s].map((_, place) => isCounted(s)(place) ? 1 : null);
      const left = perId(all[s]).collapse(marks).filter((mark) => mark === null).length;
      const notes = [nullNote(all[s], format), left > 0 && `its means leave out ${counted(left, "id")}`].filter(
        Boolean,
      );
      return notes.length > 0 ? `${name}: ${notes.join("; ")}` : [];
    }).concat(sameAnswers),
  };
}

/** A summary's JSON has `value` under the name `mean`. */
function metricsNamed(scores: Score[]): (word: string) => string[] | undefined {
  return (word) => {
    const meant = scores.filter(({ statistic, field }) =>
      statistic === "value" && ["mean", `mean.${field}`].includes(word)
    );
    return meant.length > 0 ? meant.map(({ name }) => name) : undefined;
  };
}

/** The rest of a summary's figures. The positive label is settled for all the systems together. */
function furtherMeasures(
  all: JudgeItem[][],
  format: AnswerFormat | undefined,
  options: LabelOptions,
): FurtherMeasure[] {
  const positive = lazy(() => positiveLabel(all.flat(), options.positiveLabel));
  const ofCalls = [...OF_CALLS.filter(({ name }) => !format || name !== NULL_RATE.name), ...fieldNullRates(format)];
  return [...verdictQuantities(format, { ...options, positive }), ...ofCalls.map(overVerdicts)]
    .map((quantity) => furtherMeasure(quantity, all));
}

/** Where one label is rare, a judge that never gives it is about as accurate as a useful one. */
function constantAnswerNote({ name, run }: System<LoadedJudge>): string[] {
  const labelled = run.items.filter(({ error, meta }) => !error && labelOf(meta) !== null);
  const answerOf = ({ answer, value = answer }: JudgeItem) => value;
  const answer = labelled[0] && answerOf(labelled[0]);
  if (typeof answer !== "string" || labelled.some((verdict) => answerOf(verdict) !== answer)) return [];
  if (labelled.every(({ meta }) => labelOf(meta) === labelOf(labelled[0].meta))) return [];
  return [
    `${name} always answers ${clipped(answer, 40)}, which accuracy may hide. Compare --metrics balanced_accuracy,kappa`,
  ];
}

function commonFormat(systems: System<LoadedJudge>[]): AnswerFormat | undefined {
  const typesOf = (format?: AnswerFormat) =>
    format?.fields.map(({ name, type }) => `${name ?? ""} ${typeText(type)}`).sort().join();
  const [[first], other] = groupBy(systems, ({ run }) => typesOf(formatIn(run.items))).values();
  if (!other) return formatIn(first.run.items);
  const way = ({ name, run }: System<LoadedJudge>) =>
    `${name} was read as ${formatIn(run.items)?.text ?? "plain text"}`;
  throw new ValidationError(`cannot compare: ${way(first)}, and ${way(other[0])}. Pass --answer to read both one way`);
}

function typedScores(
  format: AnswerFormat,
  isEverywhere: (score: Score) => boolean,
  { positiveLabel, lowerIsBetter, isOneRun }: LabelOptions & { isOneRun: boolean },
): Score[] {
  const isPositive = ({ option }: Score) => canonicalAnswer(option ?? "") === canonicalAnswer(positiveLabel!);
  const each = format.fields.map((_, index) => scoresOf(format, index));
  if (positiveLabel !== undefined && !each.flat().some(isPositive)) {
    throw new ValidationError(`--positive-label ${positiveLabel}: ${format.text} has no such choice or label`);
  }
  return each.flatMap((scores) => {
    const ofJudge = scores.filter((score) => score.isOfJudge && isEverywhere(score));
    if (ofJudge.length > 0) return ofJudge;
    // Of two judges of the same pictures, the one that gives more is only more lenient.
    const direction = isOneRun ? null : lowerIsBetter ? "lower" : "higher";
    const positive = positiveLabel === undefined ? undefined : scores.find(isPositive);
    if (positive) return { ...positive, better: lowerIsBetter ? "lower" : "higher" };
    return scores.filter(({ isOfJudge }) => !isOfJudge)
      .map((score): Score => ({ ...score, better: score.option === undefined || lowerIsBetter ? direction : null }));
  });
}

function textScores(all: JudgeItem[][], isEverywhere: (score: Score) => boolean, positive?: string): Score[] {
  const accuracy = textScore("accuracy")!;
  if (isEverywhere(accuracy)) return [accuracy];
  const given = countAnswers(all.flat()).map(([answer]) => answer);
  if (positive === undefined) return given.slice(0, MAX_ANSWERS).map((answer) => textScore(`answer.${answer}`)!);
  const wanted = canonicalAnswer(positive);
  const isLabel = () => all.some((items) => items.some(({ meta }) => labelOf(meta) === wanted));
  if (given.includes(wanted) || isLabel()) return [{ ...textScore(`answer.${wanted}`)!, better: "higher" }];
  throw new ValidationError(`--positive-label ${positive}: no verdict has that answer`);
}

/** A difference between typed runs may be one of their judges or prompts, and not of what was judged. */
export function unlikeJudging(...runs: LoadedJudge[]): string[] {
  if (runs[0].name === runs[1].name || !formatIn(runs[0].items)) return [];
  const [a, b] = runs.map(({ runRecords }) => ({
    judges: [...new Set(runRecords.map(({ settings }) => settings.model_id))].sort().join(),
    prompt: runRecords.at(-1)?.settings.prompt_sha256,
  }));
  return [
    ...a.judges === b.judges ? [] : ["had different judges"],
    ...a.prompt && b.prompt && a.prompt !== b.prompt ? ["had different prompts"] : [],
  ];
}
