import { groupBy } from "../../base/group-by.ts";
import { passed } from "../a2ui/outcomes.ts";
import { computedMetrics, meanUnder, type Mode, type Outcome } from "../bench/modes.ts";
import { countOutcomes } from "../bench/summarise.ts";
import { canonicalAnswer, isCorrect } from "../judge/answers.ts";
import { ANSWER_PREFIX, COMPARISONS, type Gate } from "./parse-gate.ts";

interface Verdict {
  model: string;
  answer: string;
  meta: Record<string, unknown>;
  error: unknown;
}

interface Reply {
  model: string;
  outcome: string;
}

/** What gates test: a run's samples, JudgeResults or replies. Store records fit too. */
export type Results =
  | { kind: "bench"; samples: readonly Outcome[] }
  | { kind: "judge"; verdicts: readonly Verdict[] }
  | { kind: "a2ui"; replies: readonly Reply[] };

type Measure = (field: string) => number | null;

/**
 * A message for each gate that fails. Each model of a run is tested by itself. A field without a value fails its gate,
 * so that a run that measured nothing never passes.
 */
export function failedGates(gates: readonly Gate[], results: Results, mode: Mode): string[] {
  return gates.flatMap(({ text, field, comparison, threshold }) =>
    measuresOf(results, mode).flatMap(([scope, measure]) => {
      const value = measure(field);
      if (value === null) return [`gate '${text}' failed: there is no ${field}${scope} to test`];
      // Summing leaves noise in the last bits: the mean of three scores of 0.7 must not count as under 0.7.
      const clean = Number(value.toPrecision(12));
      const tested = clean === Number(threshold.toPrecision(12)) ? threshold : value;
      return COMPARISONS[comparison](tested, threshold) ? [`gate '${text}' failed: ${field} is ${clean}${scope}`] : [];
    })
  );
}

function measuresOf(results: Results, mode: Mode): [scope: string, Measure][] {
  if (results.kind === "bench") return [[` in mode ${mode}`, benchMeasure(results.samples, mode)]];
  return results.kind === "judge" ? byModel(results.verdicts, judgeMeasure) : byModel(results.replies, a2uiMeasure);
}

function byModel<T extends { model: string }>(items: readonly T[], measure: (items: T[]) => Measure) {
  const groups = [...groupBy(items, ({ model }) => ` for ${model}`)];
  return (groups.length > 0 ? groups : [["", []] as [string, T[]]])
    .map(([scope, group]): [string, Measure] => [scope, measure(group)]);
}

function benchMeasure(samples: readonly Outcome[], mode: Mode): Measure {
  return (field) => {
    if (field === "success_rate" || field === "error_rate") return countOutcomes(samples)[field];
    const metric = computedMetrics(samples).find(({ name }) => name === field);
    return metric ? meanUnder(mode, metric, samples) : null;
  };
}

function judgeMeasure(verdicts: Verdict[]): Measure {
  return (field) => {
    if (field === "accuracy") return share(verdicts, isCorrect);
    if (!field.startsWith(ANSWER_PREFIX)) return errorShare(field, verdicts, ({ error }) => Boolean(error));
    const wanted = canonicalAnswer(field.slice(ANSWER_PREFIX.length));
    return share(verdicts, ({ answer, error }) => error ? null : canonicalAnswer(answer) === wanted);
  };
}

function a2uiMeasure(replies: Reply[]): Measure {
  return (field) =>
    field === "pass_rate" ? share(replies, passed) : errorShare(field, replies, (reply) => passed(reply) === null);
}

function errorShare<T>(field: string, items: T[], isError: (item: T) => boolean): number | null {
  if (field === "success_rate") return share(items, (item) => !isError(item));
  return field === "error_rate" ? share(items, isError) : null;
}

/** The share of items that pass, of those that the test does not leave out with null. */
function share<T>(items: T[], test: (item: T) => boolean | null): number | null {
  const outcomes = items.map(test).filter((outcome) => outcome !== null);
  return outcomes.length > 0 ? outcomes.filter(Boolean).length / outcomes.length : null;
}
