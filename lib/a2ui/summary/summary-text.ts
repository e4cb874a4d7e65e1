import { groupBy } from "../../base/group-by.ts";
import { counted, listNames, printable } from "../../base/text.ts";
import { formatUsd } from "../../providers/prices.ts";
import { shardName } from "../../run/shard.ts";
import { cellText, markdownTable, markdownText, type Table, textTable } from "../../stats/formats/table.ts";
import { isSettled, type Result } from "../record.ts";
import { failureCauses } from "./failure-causes.ts";
import { awaitingRetry, passAtKTable, retriesTable, summaryNotes } from "./pass-rates.ts";
import type { EvalSummary, ModelSummary } from "./summarise.ts";

interface Section {
  title: string;
  table?: string[][];
  lines?: string[];
}

/** Formats a summary for a terminal. The pass rates come last, so that they stay on screen. */
export function summaryText(summary: EvalSummary): string {
  const [rates, ...rest] = buildSections(summary);
  return [...rest.reverse(), rates].map(({ title, table, lines = [] }) =>
    [printable(title), ...table ? [textTable(table)] : [], ...lines.map((line) => `- ${printable(line)}`)].join("\n")
  ).join("\n\n");
}

export function summaryMarkdown(summary: EvalSummary): string {
  const blocks = buildSections(summary).flatMap(({ title, table, lines = [] }) => [
    `## ${markdownText(title)}`,
    table && markdownTable(table),
    lines.map((line) => `- ${markdownText(line)}`).join("\n"),
  ]);
  return [`# A2UI eval: ${markdownText(summary.run)}`, ...blocks].filter(Boolean).join("\n\n") + "\n";
}

function buildSections(summary: EvalSummary): Section[] {
  const modelTable = (columns: Column[]) => [
    ["Model", ...columns.map(([title]) => title)],
    ...summary.models.map((model) => [model.model, ...columns.map(([, cell]) => String(cell(model)))]),
  ];
  const analyses = summary.models.map(({ model }) => ({
    title: `Why ${model} failed`,
    lines: analyseFailures(summary.results.filter((result) => result.model === model)),
  }));
  const section = (title: string, table?: Table) =>
    table ? [{ title, table: [table.header, ...table.rows.map((row) => row.map(cellText))] }] : [];
  return [
    { title: "Pass rates", table: modelTable(OUTCOMES), lines: passRateNotes(summary) },
    ...section("The chance of a pass in k replies", passAtKTable(summary.models)),
    ...section("Retries that showed the errors", retriesTable(summary.models)),
    { title: "Latency, tokens and cost", table: modelTable(COSTS) },
    ...summary.grader ? [{ title: "Issues that the grader found", table: modelTable(ISSUES) }] : [],
    ...analyses.filter(({ lines }) => lines.length > 0),
    { title: "Passes by prompt", table: promptTable(summary) },
  ];
}

function passRateNotes({ grader, shard, models, results, protocol, snapshot, strict }: EvalSummary): string[] {
  const sum = (field: "not_run" | "provider_errors" | "grader_errors") =>
    models.reduce((n, model) => n + model[field], 0);
  return [
    `A2UI ${protocol}, with the schemas of ${snapshot}${strict ? " and the strict rules" : ""}.`,
    grader ? `Graded by ${grader}.` : "Not graded: a pass is a valid reply that meets its prompt's checks.",
    "Invalid, Empty, Cut off, Checks and Graded count the replies that failed at that stage.",
    ...summaryNotes({ models }),
    sum("provider_errors") > 0 && "Provider errors count neither for nor against a model.",
    sum("grader_errors") > 0 &&
    "Grader errors are left out. Only replies that pass their checks are graded, so the rate may be too low.",
    sum("not_run") > 0 && `Incomplete: ${counted(sum("not_run"), "reply was", "replies were")} never requested.`,
    ...awaitingRetry(results),
    shard.count > 1 && `This is shard ${shardName(shard)} alone; uieval stats merges the shards.`,
  ].filter((note) => note !== false);
}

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

function promptTable({ prompts, models, results }: EvalSummary): string[][] {
  const byPrompt = groupBy(results, ({ id }) => id);
  const rows = prompts.filter((name) => byPrompt.has(name)).map((name) => [
    name,
    ...models.map(({ model }) => formatPasses(byPrompt.get(name)!.filter((result) => result.model === model))),
  ]);
  return [["Prompt", ...models.map(({ model }) => model)], ...rows];
}

/** Formats a prompt's passes as `2/3`, followed by `+1 err` if there were provider or grader errors. */
function formatPasses(runs: Result[]): string {
  const settled = runs.filter(isSettled);
  const passes = `${settled.filter(({ outcome }) => outcome === "passed").length}/${settled.length}`;
  const errors = runs.length - settled.length;
  return [settled.length > 0 ? passes : NONE, ...errors > 0 ? [`+${errors} err`] : []].join(" ");
}

const MAX_CAUSES = 6;
const MAX_EXAMPLE_LENGTH = 160;

/** Returns a line for each cause of one model's failures, commonest first, with a count, the prompts and an example. */
function analyseFailures(results: Result[]): string[] {
  const causes = failureCauses(results);
  const lines = causes.slice(0, MAX_CAUSES).map(({ cause, replies, example }) => {
    const prompts = listNames([...new Set(replies.map(({ id }) => id))], 3);
    const oneLine = example.replace(/\s+/g, " ");
    const short = oneLine.length > MAX_EXAMPLE_LENGTH ? oneLine.slice(0, MAX_EXAMPLE_LENGTH) + "…" : oneLine;
    return `${cause}: ${counted(replies.length, "reply", "replies")} (${prompts}). For example: ${short}`;
  });
  return causes.length > MAX_CAUSES ? [...lines, `and ${counted(causes.length - MAX_CAUSES, "rarer cause")}`] : lines;
}
