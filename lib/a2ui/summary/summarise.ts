import { groupBy } from "../../base/group-by.ts";
import { percentile } from "../../base/numbers.ts";
import { roundUsd } from "../../providers/prices.ts";
import type { Shard } from "../../run/shard.ts";
import { type CallCost, isSettled, type Result, type SEVERITIES } from "../record.ts";
import type { EvalPlan } from "../run/plan-eval.ts";
import { itemOf, type PassRates, passRates } from "./pass-rates.ts";

/** One model's results in a run: its pass rates, and their cost. */
export interface ModelSummary extends PassRates {
  /** The version of A2UI that the model was asked for. */
  protocol: string;
  /** The number of replies that were never requested, because the run stopped early. */
  not_run: number;
  /** The number of issues that the grader found, by severity, including those in replies that passed. */
  severities: Record<typeof SEVERITIES[number], number>;
  /** The latency of successful calls, without rate-limit waits and failed tries. */
  latency_ms: { median: number; p95: number } | null;
  prompt_tokens: number;
  completion_tokens: number;
  /** The cost of generating the replies. Each cost is null if a price is not known. */
  cost_usd: number | null;
  cost_per_pass_usd: number | null;
  grading_cost_usd: number | null;
}

/** What `runEval` returns: the run's settings, a summary for each model, and every result. */
export interface EvalSummary {
  run: string;
  shard: Shard;
  protocol: string;
  /** The package release that the schemas come from. */
  snapshot: string;
  strict: boolean;
  /** The grader's name, or null if replies were not graded. */
  grader: string | null;
  prompts: string[];
  models: ModelSummary[];
  results: Result[];
  /** Whether every item has a final pass or failure. */
  complete: boolean;
}

export function summariseEval({ run, settings, items, listing: { shard } }: EvalPlan, results: Result[]): EvalSummary {
  const byModel = groupBy(results, ({ model }) => model);
  const planned = groupBy(items, ({ model }) => model);
  const { protocol, snapshot, strict } = settings;
  return {
    run: run.name,
    shard,
    protocol,
    snapshot,
    strict,
    grader: settings.grader?.name ?? null,
    prompts: settings.prompts.map(({ name }) => name),
    models: [...planned].map(([model, { length }]) => ({
      ...summariseModel(model, byModel.get(model) ?? [], length),
      protocol,
    })),
    results,
    complete: results.length === items.length && results.every(isSettled),
  };
}

function summariseModel(model: string, results: Result[], planned: number): Omit<ModelSummary, "protocol"> {
  const callsOf = (result: Result) => [...result.attempts ?? [], result].flatMap(({ generation }) => generation ?? []);
  const calls = results.flatMap(callsOf);
  const latencies = calls.map(({ latency_ms }) => latency_ms).sort((a, b) => a - b);
  const latency = (q: number) => Math.round(percentile((rank) => latencies[rank], latencies.length, q));
  // A graded reply that later failed a new check keeps its grade in the store, but its issues are not counted.
  const graded = results.filter(({ outcome }) => outcome !== "checks_failed");
  const issues = graded.flatMap(({ grade }) => grade?.issues ?? []);
  const severity = (name: string) => issues.filter((issue) => issue.severity === name).length;
  // A reply that awaits its grade is neither a pass nor a failure yet, so the cost per pass leaves it out.
  const settledCost = totalCost(results.filter(isSettled).flatMap(callsOf));
  const rates = passRates(model, results.map(itemOf));
  return {
    ...rates,
    not_run: planned - results.length,
    severities: { minor: severity("minor"), significant: severity("significant"), critical: severity("critical") },
    latency_ms: calls.length > 0 ? { median: latency(0.5), p95: latency(0.95) } : null,
    prompt_tokens: calls.reduce((sum, call) => sum + call.prompt_tokens, 0),
    completion_tokens: calls.reduce((sum, call) => sum + call.completion_tokens, 0),
    cost_usd: totalCost(calls),
    cost_per_pass_usd: settledCost === null || rates.passed === 0 ? null : roundUsd(settledCost / rates.passed),
    grading_cost_usd: totalCost(results.flatMap(({ grading }) => grading ?? [])),
  };
}

function totalCost(calls: CallCost[]): number | null {
  if (calls.some(({ cost_usd }) => cost_usd === null)) return null;
  return roundUsd(calls.reduce((sum, { cost_usd }) => sum + cost_usd!, 0));
}
