import { groupBy } from "../base/group-by.ts";
import { counted } from "../base/text.ts";
import { formatUsd, roundUsd } from "../providers/prices.ts";
import { PREDICTION_MISSING } from "./defaults.ts";
import type { JudgeResult } from "./record.ts";
import { flipRate, isParsed, isRefusal } from "./summary/answers.ts";
import { meanAgreement } from "./votes.ts";

/** The counts, tokens and cost of a set of results. */
export interface UsageSummary {
  /** The number of results. A repeated request counts once for each call. */
  requests: number;
  errors: number;
  refused: number;
  /** Replies, other than refusals, that have no verdict or lack a value for some typed field. */
  unparsed: number;
  prompt_tokens: number;
  completion_tokens: number;
  thought_tokens: number;
  total_tokens: number;
  /** Null if any reply's price is not known. */
  estimated_cost_usd: number | null;
}

/**
 * Adds up the usage and cost of live or batch results, given as a list or keyed by id.
 *
 * @example
 * ```ts
 * import { batchUsageSummary, judge } from "uieval";
 * const result = await judge("page.png", "Is any text clipped?", { model: "gpt-6-luna" });
 * batchUsageSummary([result]).total_tokens;
 * ```
 */
export function batchUsageSummary(results: Record<string, JudgeResult> | readonly JudgeResult[]): UsageSummary {
  const all: JudgeResult[] = Object.values(results);
  const replies = all.filter(({ error }) => !error);
  const sum = (amount: (result: JudgeResult) => number | null | undefined) =>
    replies.reduce((total, result) => total + (amount(result) ?? 0), 0);
  const isPriced = replies.every(({ cost_usd }) => typeof cost_usd === "number");
  return {
    requests: all.length,
    errors: all.length - replies.length,
    refused: replies.filter(isRefusal).length,
    unparsed: replies.filter((reply) => !isParsed(reply) && !isRefusal(reply)).length,
    prompt_tokens: sum(({ usage }) => usage.prompt_tokens),
    completion_tokens: sum(({ usage }) => usage.completion_tokens),
    thought_tokens: sum(({ usage }) => usage.thought_tokens),
    total_tokens: sum(({ usage }) => usage.total_tokens),
    estimated_cost_usd: isPriced ? roundUsd(sum(({ cost_usd }) => cost_usd)) : null,
  };
}

export interface RunUsage extends UsageSummary {
  /** The calls skipped because a prediction has no image, if any. They are not counted in `errors`. */
  missing?: number;
  /** Only for a panel: each judge's usage. */
  models?: Record<string, RunUsage>;
  /** Only for repeated requests: the mean of their agreements. */
  agreement?: number | null;
  /** Only under `--swap`. */
  flip_rate?: number | null;
  /** Only under `--sample`: the totals for all requests, projected from the mean usage of the sample. */
  projected_requests?: number;
  projected_total_tokens?: number | null;
  projected_cost_usd?: number | null;
}

/** Summarises a run's usage. Under `--sample`, `allCalls` is the number of calls per judge in the full run. */
export function runUsage(results: readonly JudgeResult[], allCalls?: number): RunUsage {
  const usage = batchUsageSummary(results);
  const replies = usage.requests - usage.errors;
  const missing = results.filter(({ error }) => error?.code === PREDICTION_MISSING).length;
  const byModel = [...groupBy(results, ({ model }) => model)];
  const judges = byModel.length > 1 ? byModel.map(([, group]) => runUsage(group, allCalls)) : [];
  // Judges differ in price, so each judge is projected separately.
  const project = (amount: number | null, name: `projected_${"total_tokens" | "cost_usd"}`) => {
    if (judges.length === 0) return amount === null || replies === 0 ? null : amount / replies * allCalls!;
    return judges.some((judge) => judge[name] === null) ? null : judges.reduce((sum, judge) => sum + judge[name]!, 0);
  };
  const tokens = project(usage.total_tokens, "projected_total_tokens");
  const cost = project(usage.estimated_cost_usd, "projected_cost_usd");
  return {
    ...usage,
    ...missing > 0 && { errors: usage.errors - missing, missing },
    ...results.some(({ repeat }) => repeat > 0) && { agreement: meanAgreement(results) },
    ...results.some(({ swapped }) => swapped) && { flip_rate: flipRate(results)?.value ?? null },
    ...allCalls !== undefined && {
      projected_requests: allCalls * Math.max(1, judges.length),
      projected_total_tokens: tokens && Math.round(tokens),
      projected_cost_usd: cost && roundUsd(cost),
    },
    ...judges.length > 0 && { models: Object.fromEntries(judges.map((judge, i) => [byModel[i][0], judge])) },
  };
}

/** Formats a run's usage for a terminal. */
export function usageText(summary: RunUsage): string {
  const { requests, errors, refused, unparsed, total_tokens, agreement, flip_rate, projected_requests } = summary;
  const usage = (tokens: number, usd?: number | null) =>
    `${counted(tokens, "token")}, ${typeof usd === "number" ? `about ${formatUsd(usd)}` : "cost unknown"}`;
  const percent = (name: string, share?: number | null) =>
    typeof share === "number" ? `; ${name} ${(100 * share).toFixed(1)}%` : "";
  const projection = summary.projected_total_tokens
    ? `\nprojected for all ${projected_requests}: ${usage(summary.projected_total_tokens, summary.projected_cost_usd)}`
    : "";
  const judges = Object.entries(summary.models ?? {}).map(([model, judge]) =>
    `${model}: ${usageText({ ...judge, projected_total_tokens: null })}\n`
  );
  const missing = summary.missing ? `${summary.missing} with no prediction, ` : "";
  const counts = `${missing}${counted(errors, "error")}, ${refused} refused, ${unparsed} unparsed`;
  const rates = percent("agreement", agreement) + percent("flip rate", flip_rate);
  const total = `${counted(requests, "request")}: ${counts}; ${usage(total_tokens, summary.estimated_cost_usd)}`;
  return judges.join("") + total + rates + projection;
}
