import { groupBy } from "../../base/group-by.ts";
import { policyOf } from "../../providers/model.ts";
import { findPricing, type Pricing, type Quote, quoteCalls } from "../../providers/prices.ts";
import { estimateTokens, type TokenEstimate } from "../../providers/tokens.ts";
import { makeUsage } from "../../providers/usage.ts";
import type { ChosenModel } from "../models/model-chooser.ts";
import { checkExpectations } from "../prompts/check-expectations.ts";
import { attemptsBeforeRetry, isRetryDue } from "../record.ts";
import { validateReply } from "../validate/validate-reply.ts";
import { summaryOfOlderSnapshot } from "./older-snapshot.ts";
import { type EvalItem, type EvalOptions, planEval } from "./plan-eval.ts";
import { generationRequest, gradingRequest, MAX_RETRY_BYTES } from "./requests.ts";
import { attachSavedReplies } from "./saved-replies.ts";

/** The number of requests that a run would send, counting a grade for each reply, and their expected and highest cost. */
export type EvalEstimate = Quote;

const TYPICAL_TOKENS = { reply: 1200, thinking: 2000 };
const TYPICAL_RENDER_HEIGHT = 800;

/**
 * Estimates the requests and the cost of `runEval` with the same options, assuming that every reply reaches the grader.
 * Retries that are not yet due count only in the ceiling. It needs no key, sends nothing and writes nothing.
 *
 * @throws {ValidationError} For bad options.
 * @example
 * ```ts
 * import { estimateEval } from "uieval";
 *
 * const { requests, expected_cost_usd } = await estimateEval({ store: ".uieval/store", model: ["gpt-6-luna"] });
 * ```
 */
export async function estimateEval(options: EvalOptions): Promise<EvalEstimate> {
  const plan = await planEval(options, { dryRun: true });
  await plan.run.read();
  if (summaryOfOlderSnapshot(plan, options)) return quoteCalls([]);
  attachSavedReplies(plan, options);
  const { items, subjects, grader, system, settings, protocol } = plan;
  const calls: [ChosenModel, TokenEstimate][] = [];
  for (const item of items) {
    const { model, task, saved } = item;
    const awaits_retry = saved && isRetryDue(saved.outcome, saved.attempts?.length ?? 0, settings.repair_retries);
    const needsReply = typeof saved?.reply !== "string" || awaits_retry;
    const subject = needsReply ? subjects.find((chosen) => chosen.model.name === model) : undefined;
    if (subject) {
      const typical = TYPICAL_TOKENS.reply + (policyOf(subject.model).thinks ? TYPICAL_TOKENS.thinking : 0);
      const attempts = attemptsBeforeRetry(saved && { ...saved, awaits_retry }) ?? [];
      const estimate = estimateTokens(subject.model, generationRequest(subject, system, task, attempts), typical);
      calls.push([subject, withRetries(estimate, settings.repair_retries - attempts.length)]);
    }
    if (!grader || !(subject || awaitsGrade(item))) continue;
    const request = gradingRequest(grader, protocol, task, { messages: subject ? [] : [saved?.reply], renders: [] });
    const width = settings.render_width;
    const renders = width ? [{ type: "image" as const, size: { width, height: TYPICAL_RENDER_HEIGHT } }] : [];
    const estimate = estimateTokens(grader.model, { ...request, parts: [...request.parts, ...renders] });
    calls.push([grader, subject ? withFutureReply(estimate, subject) : estimate]);
  }
  const byModel = groupBy(calls, ([chosen]) => chosen);
  const models = [...byModel].map(([chosen, modelCalls]): [Pricing | null, TokenEstimate[]] => {
    const pricing = findPricing(chosen.model, chosen);
    if (!pricing) {
      options.reporter?.log("warn", `no price is known for ${chosen.model.name}: pass --price-in and --price-out`);
    }
    return [pricing, modelCalls.map(([, estimate]) => estimate)];
  });
  return quoteCalls(models);
}

/** Whether an item's saved reply will go to the grader. */
function awaitsGrade({ saved, update, task }: EvalItem): boolean {
  if (!update) return saved?.outcome === "grader_error";
  if (!saved?.reply || saved.truncated || update === "recheck" && saved.grade) return false;
  const validation = validateReply(saved.reply, task.validation);
  return validation.valid && checkExpectations(task.prompt.expect, validation).length === 0;
}

/** Adds an unwritten reply to a grader's prompt. The ceiling doubles it, as the grader's tokenizer may be less compact. */
function withFutureReply({ expected, ceiling }: TokenEstimate, { maxTokens }: ChosenModel): TokenEstimate {
  return {
    expected: makeUsage(expected.prompt_tokens + Math.min(TYPICAL_TOKENS.reply, maxTokens), expected.completion_tokens),
    ceiling: makeUsage(ceiling.prompt_tokens + 2 * maxTokens, ceiling.completion_tokens),
  };
}

/** Adds retries to the ceiling. Each retry resends the conversation, which grows by a reply and its errors. */
function withRetries({ expected, ceiling }: TokenEstimate, retries: number): TokenEstimate {
  const { prompt_tokens: prompt, completion_tokens: reply } = ceiling;
  const growth = (reply + MAX_RETRY_BYTES) * retries * (retries + 1) / 2;
  return { expected, ceiling: makeUsage(prompt * (retries + 1) + growth, reply * (retries + 1)) };
}
