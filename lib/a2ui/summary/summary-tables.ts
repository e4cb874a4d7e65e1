import { groupBy } from "../../base/group-by.ts";
import { formatUsd } from "../../providers/prices.ts";
import { isSettled, type Result } from "../run/result.ts";
import type { EvalSummary, ModelSummary } from "./summarise.ts";

type Column = [title: string, cell: (model: ModelSummary) => string | number];

const NONE = "-";
const percent = (share: number) => (100 * share).toFixed(1);
const usd = (amount: number | null) => amount === null ? NONE : formatUsd(amount);
const seconds = (ms?: number) => ms === undefined ? NONE : `${(ms / 1000).toFixed(1)} s`;

const OUTCOMES: Column[] = [
  ["Pass rate", ({ pass_rate }) => pass_rate === null ? NONE : `${percent(pass_rate)}%`],
  ["95% CI", ({ ci }) => ci?.map(percent).join("-") ?? NONE],
  ["Passed", (model) => model.passed],
  ["Invalid", (model) => model.invalid],
  ["Empty", (model) => model.empty],
  ["Cut off", (model) => model.truncated],
  ["Checks", (model) => model.checks_failed],
  ["Graded", (model) => model.graded_failed],
  ["Provider err", (model) => model.provider_errors],
  ["Grader err", (model) => model.grader_errors],
];

const COSTS: Column[] = [
  ["Median", ({ latency_ms }) => seconds(latency_ms?.median)],
  ["p95", ({ latency_ms }) => seconds(latency_ms?.p95)],
  ["Tokens in", (model) => model.prompt_tokens],
  ["Tokens out", (model) => model.completion_tokens],
  ["Cost", (model) => usd(model.cost_usd)],
  ["Per pass", (model) => usd(model.cost_per_pass_usd)],
  ["Grading", (model) => usd(model.grading_cost_usd)],
];

const ISSUES: Column[] = [
  ["Minor", ({ severities }) => severities.minor],
  ["Significant", ({ severities }) => severities.significant],
  ["Critical", ({ severities }) => severities.critical],
];

/** A summary's tables, each as rows under a header. */
export function summaryTables(summary: EvalSummary) {
  const table = (columns: Column[]) => [
    ["Model", ...columns.map(([title]) => title)],
    ...summary.models.map((model) => [model.model, ...columns.map(([, cell]) => String(cell(model)))]),
  ];
  return { outcomes: table(OUTCOMES), costs: table(COSTS), issues: table(ISSUES), prompts: promptTable(summary) };
}

function promptTable({ prompts, models, results }: EvalSummary): string[][] {
  const byPrompt = groupBy(results, ({ id }) => id);
  const rows = prompts.filter((name) => byPrompt.has(name)).map((name) => [
    name,
    ...models.map(({ model }) => passesOf(byPrompt.get(name)!.filter((result) => result.model === model))),
  ]);
  return [["Prompt", ...models.map(({ model }) => model)], ...rows];
}

/** `2/3`, with the runs that tell nothing of the model set apart as `+1 err`. */
function passesOf(runs: Result[]): string {
  const settled = runs.filter(isSettled);
  const passes = `${settled.filter(({ outcome }) => outcome === "passed").length}/${settled.length}`;
  const errors = runs.length - settled.length;
  return [settled.length > 0 ? passes : NONE, ...errors > 0 ? [`+${errors} err`] : []].join(" ");
}
