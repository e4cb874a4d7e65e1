import { groupBy } from "../../base/group-by.ts";
import { policyOf } from "../../providers/model.ts";
import { type Pricing, pricingOf, type Quote, quoteCalls } from "../../providers/prices.ts";
import { estimateTokens, type TokenEstimate } from "../../providers/tokens.ts";
import { usageOf } from "../../providers/usage.ts";
import type { ChosenModel } from "../models/model-chooser.ts";
import { checkExpectations } from "../prompts/check-expectations.ts";
import { attemptsBeforeRetry, isRetryDue } from "../record.ts";
import { validateReply } from "../validate/validate-reply.ts";
import { summaryOfOlderSnapshot } from "./older-snapshot.ts";
import { type EvalItem, type EvalOptions, planEval } from "./plan-eval.ts";
import { generationRequest, gradingRequest, MAX_RETRY_BYTES } from "./requests.ts";
import { takeUpSaved } from "./take-up-saved.ts";

/** `requests` are the replies to buy, and a grade for each. Only the ceiling counts retries that are not yet due. */
export type EvalEstimate = Quote;

/** A guess at a reply's tokens, and at the thinking before it. */
const TYPICAL = { reply: 1200, thinking: 2000 };
const TYPICAL_PICTURE_HEIGHT = 800;

/** What a run would send and cost, if every reply were good enough to be graded. Needs no key, and writes nothing. */
export async function estimateEval(options: EvalOptions): Promise<EvalEstimate> {
  const plan = await planEval(options, { dryRun: true });
  await plan.run.read();
  if (summaryOfOlderSnapshot(plan, options)) return quoteCalls([]);
  takeUpSaved(plan, options);
  const { items, subjects, grader, system, settings, protocol } = plan;
  const calls: [ChosenModel, TokenEstimate][] = [];
  for (const item of items) {
    const { model, task, saved } = item;
    const awaits_retry = saved && isRetryDue(saved.outcome, saved.attempts?.length ?? 0, settings.repair_retries);
    const isBought = typeof saved?.reply === "string" && !awaits_retry;
    const subject = isBought ? undefined : subjects.find((each) => each.model.name === model);
    if (subject) {
      const typical = TYPICAL.reply + (policyOf(subject.model).thinks ? TYPICAL.thinking : 0);
      const attempts = attemptsBeforeRetry(saved && { ...saved, awaits_retry }) ?? [];
      const estimate = estimateTokens(subject.model, generationRequest(subject, system, task, attempts), typical);
      calls.push([subject, withRetries(estimate, settings.repair_retries - attempts.length)]);
    }
    if (!grader || !(subject || awaitsGrade(item))) continue;
    const request = gradingRequest(grader, protocol, task, { messages: subject ? [] : [saved?.reply], pictures: [] });
    const width = settings.render_width;
    const pictures = width ? [{ type: "image" as const, size: { width, height: TYPICAL_PICTURE_HEIGHT } }] : [];
    const estimate = estimateTokens(grader.model, { ...request, parts: [...request.parts, ...pictures] });
    calls.push([grader, subject ? withReplyToCome(estimate, subject) : estimate]);
  }
  const models = [...groupBy(calls, ([chosen]) => chosen)].map(([chosen, own]): [Pricing | null, TokenEstimate[]] => {
    const pricing = pricingOf(chosen.model, chosen);
    if (!pricing) {
      options.reporter?.log("warn", `no price is known for ${chosen.model.name}: pass --price-in and --price-out`);
    }
    return [pricing, own.map(([, estimate]) => estimate)];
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

/** Adds to a grader's prompt the reply that is yet to be written. Its tokenizer may need more than the writer's did. */
function withReplyToCome({ expected, ceiling }: TokenEstimate, { maxTokens }: ChosenModel): TokenEstimate {
  return {
    expected: usageOf(expected.prompt_tokens + Math.min(TYPICAL.reply, maxTokens), expected.completion_tokens),
    ceiling: usageOf(ceiling.prompt_tokens + 2 * maxTokens, ceiling.completion_tokens),
  };
}

/** Each retry sends the conversation again, longer by a reply and its errors. */
function withRetries({ expected, ceiling }: TokenEstimate, retries: number): TokenEstimate {
  const { prompt_tokens: prompt, completion_tokens: reply } = ceiling;
  const growth = (reply + MAX_RETRY_BYTES) * retries * (retries + 1) / 2;
  return { expected, ceiling: usageOf(prompt * (retries + 1) + growth, reply * (retries + 1)) };
}
