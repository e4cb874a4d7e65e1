import { roundUsd } from "../providers/prices.ts";
import type { JudgeResult } from "./result.ts";

export interface UsageSummary {
  /** Results, so a repeated request counts each time. */
  requests: number;
  errors: number;
  refused: number;
  /** Replies, other than refusals, in which no verdict was found. */
  unparsed: number;
  prompt_tokens: number;
  completion_tokens: number;
  thought_tokens: number;
  total_tokens: number;
  /** Null if any reply's price is not known. */
  estimated_cost_usd: number | null;
}

/** Adds up the usage and cost of results, live or batch, whether keyed by id or in a list. */
export function batchUsageSummary(results: Record<string, JudgeResult> | readonly JudgeResult[]): UsageSummary {
  const all: JudgeResult[] = Object.values(results);
  const replies = all.filter(({ error }) => !error);
  const sum = (amount: (result: JudgeResult) => number | null | undefined) =>
    replies.reduce((total, result) => total + (amount(result) ?? 0), 0);
  const isPriced = replies.every(({ cost_usd }) => typeof cost_usd === "number");
  return {
    requests: all.length,
    errors: all.length - replies.length,
    refused: replies.filter(({ refused }) => refused).length,
    unparsed: replies.filter(({ parse_mode, refused }) => parse_mode === "none" && !refused).length,
    prompt_tokens: sum(({ usage }) => usage.prompt_tokens),
    completion_tokens: sum(({ usage }) => usage.completion_tokens),
    thought_tokens: sum(({ usage }) => usage.thought_tokens),
    total_tokens: sum(({ usage }) => usage.total_tokens),
    estimated_cost_usd: isPriced ? roundUsd(sum(({ cost_usd }) => cost_usd)) : null,
  };
}
