import { setMaxListeners } from "node:events";
import { AuthenticationError } from "../../base/errors.ts";
import { SILENT } from "../../base/reporter.ts";
import { counted } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import { resolveEndpoint } from "../../providers/endpoint.ts";
import { findPricing, type Pricing } from "../../providers/prices.ts";
import type { ProviderError } from "../../providers/provider-error.ts";
import { type Charge, LimitedModel } from "../../ratelimit/limited-model.ts";
import { resolveConcurrency } from "../../ratelimit/limiter.ts";
import { BudgetError } from "../../run/ledger.ts";
import { shardName, shareOf } from "../../run/shard.ts";
import { forEachConcurrently, type Stopping, stopping } from "../../run/stop.ts";
import { DEFAULT_CALL_TIMEOUT } from "../defaults.ts";
import type { ChosenModel } from "../models/model-chooser.ts";
import type { Renderer } from "../render/renderer.ts";
import { LogFile } from "../results/log-file.ts";
import { ResultsFolder } from "../results/results-folder.ts";
import { type EvalSummary, summariseEval } from "../summary/summarise.ts";
import { summaryMarkdown } from "../summary/summary-text.ts";
import { ItemRunner, type Services } from "./item-runner.ts";
import { summaryOfOlderSnapshot } from "./older-snapshot.ts";
import { type EvalItem, type EvalOptions, type EvalPlan, planEval } from "./plan-eval.ts";
import { attachSavedReplies } from "./saved-replies.ts";

/**
 * Asks models for A2UI, then validates, checks and grades their replies. Each result is written to the store and the
 * results folder as it arrives. If a call fails or `maxCost` runs out, the summary is not `complete`. When `signal`
 * aborts, the replies in flight are saved and the promise rejects with the signal's reason.
 *
 * @throws {ValidationError} For bad options, before anything is sent.
 * @throws {AuthenticationError} If a key is missing or refused. Other models' results are saved first.
 * @example
 * ```ts
 * import { runEval } from "uieval";
 *
 * const { models } = await runEval({ store: ".uieval/store", model: ["gpt-6-luna"], prompt: ["loginForm"] });
 * const [{ pass_rate, ci }] = models;
 * ```
 */
export async function runEval(options: EvalOptions): Promise<EvalSummary> {
  const { summary, errors } = await runEvalWithErrors(options);
  options.signal?.throwIfAborted();
  const refusal = errors.find(({ code }) => code === "auth");
  if (refusal) throw new AuthenticationError(refusal.message);
  return summary;
}

/** Like {@link runEval}, but also returns a summary after an interruption or a refused key. */
export async function runEvalWithErrors(
  evalOptions: EvalOptions,
): Promise<{ summary: EvalSummary; errors: ProviderError[] }> {
  const log = new LogFile(evalOptions.reporter ?? SILENT);
  const options = { ...evalOptions, reporter: log };
  const plan = await planEval(options);
  const stop = stopping(options);
  let renderer: Renderer | undefined;
  try {
    const { callers, priceOf } = await openCallers(plan, { ...options, ...stop });
    await plan.run.claim(plan.items);
    const stored = summaryOfOlderSnapshot(plan, options);
    if (stored) return { summary: stored, errors: [] };
    attachSavedReplies(plan, options);
    renderer = await openRenderer(plan, options, log);
    const folder = await ResultsFolder.open(plan.resultsDir, { shard: options.shard, clean: options.cleanResults });
    log.open(folder.logPath);
    plan.run.begin(plan.listing, priceOf);
    return await evaluate(plan, { callers, folder, renderer, reporter: log, signal: stop.signal });
  } catch (error) {
    log.write("error", String(error));
    throw error;
  } finally {
    stop.release();
    await renderer?.close();
    plan.run.close();
    log.close();
  }
}

async function evaluate(plan: EvalPlan, services: Services) {
  const { run: { name: run }, items, settings, listing: { shard } } = plan;
  const { folder, reporter } = services;
  const runner = new ItemRunner(plan, services);
  for (const item of items) if (item.update) runner.recheck(item, { keepGrade: item.update === "recheck" });
  const models = settings.models.map(({ name }) => name).join(", ");
  const grading = settings.grader ? `graded by ${settings.grader.name}` : "not graded";
  reporter.log("info", `Run ${run}: ${counted(items.length, "reply", "replies")} from ${models}, ${grading}`);
  const settingsJson = JSON.stringify({ ...settings, prompts: settings.prompts.length });
  reporter.log("debug", `uieval ${VERSION}, shard ${shardName(shard)}, ${settingsJson}`);

  await runItems(plan, runner, services);

  const summary = summariseEval(plan, runner.results);
  // A failed request may leave an earlier reply in the summary, but the run still did not do all that was requested.
  if (runner.errors.length > 0) summary.complete = false;
  await folder.writeSummary(summaryMarkdown(summary));
  reporter.log("info", `Results are in ${plan.resultsDir}`);
  return { summary, errors: runner.errors };
}

async function openRenderer(
  { settings, protocol }: EvalPlan,
  options: EvalOptions,
  reporter: LogFile,
): Promise<Renderer | undefined> {
  if (settings.render_width === null) return undefined;
  const { Renderer } = await import("../render/renderer.ts");
  return await Renderer.open({ browser: options.browser, width: settings.render_width, reporter }, protocol);
}

/**
 * Opens a client for each model, with this shard's share of the rate limits and the budget. A model that is both tested
 * and the grader has one client. Sends nothing, but throws if a key, or a price that `maxCost` needs, is missing.
 */
async function openCallers(
  { run, subjects, grader, environment }: EvalPlan,
  options: EvalOptions & Pick<Stopping, "deadline">,
) {
  const { shard, timeout = DEFAULT_CALL_TIMEOUT, maxCost, maxRetries, signal, deadline, reporter } = options;
  const pricings = new Map<string, Pricing | null>();
  const byAddress = new Map<string, LimitedModel>();
  const callers = new Map<ChosenModel, LimitedModel>();
  for (const chosen of grader ? [...subjects, grader] : subjects) {
    const { model, apiBase } = chosen;
    const endpoint = resolveEndpoint(model.provider, environment, { apiBase }, model.id);
    const address = JSON.stringify([endpoint.baseUrl, model.provider, model.id]);
    const pricing = findPricing(model, { ...chosen, maxCost });
    pricings.set(model.name, pricing);
    const caller = byAddress.get(address) ??
      await LimitedModel.open(model, endpoint, {
        ...shareOf(chosen, shard),
        timeout,
        maxRetries,
        pricing,
        budget: run.ledger,
        signal,
        deadline,
        reporter,
      });
    byAddress.set(address, caller);
    callers.set(chosen, caller);
  }
  return { callers, priceOf: ({ model, usage }: Charge) => (usage && pricings.get(model)?.cost(usage)) ?? 0 };
}

/** How many saved replies to process at once: enough to keep the grader busy, without opening too many files. */
const SAVED_CONCURRENCY = 128;

/**
 * Processes all items concurrently, and returns when all have stopped. A model starts its next item as soon as a reply
 * is saved, so generating never waits for grading, and grading never waits for the remaining replies.
 *
 * A spent budget ends a model's calls. Any other error stops all calls, and is thrown once those in flight are saved.
 */
async function runItems(
  { items, subjects, listing }: EvalPlan,
  runner: ItemRunner,
  { callers, reporter, signal }: Services,
): Promise<void> {
  const progress = reporter.progress("Evaluating", items.length);
  const failed = new AbortController();
  const halt = AbortSignal.any([failed.signal, signal]);
  setMaxListeners(0, halt);
  let overBudget = false;
  const handleError = (error: unknown) => {
    if (error instanceof BudgetError) {
      if (!overBudget) reporter.log("error", error.message);
      overBudget = true;
    } else if (error !== halt.reason && error !== signal.reason) {
      failed.abort(error);
      for (const caller of callers.values()) caller.stop(error);
    }
  };
  const complete = (item: EvalItem) => runner.complete(item).then(() => progress.advance(), handleError);
  const completions: Promise<void>[] = [];
  const generate = async (item: EvalItem, subject: ChosenModel) => {
    await runner.generate(item, subject).catch((error) => {
      handleError(error);
      throw error;
    });
    completions.push(complete(item));
  };
  const toGenerate = new Set(items.filter((item) => runner.needsReply(item) && subjects.length > 0));
  const savedItems = items.filter((item) => !toGenerate.has(item));
  const completing = forEachConcurrently(savedItems, complete, { limit: SAVED_CONCURRENCY, signal: halt });
  const generating = subjects.map((subject) => {
    const modelItems = [...toGenerate].filter((item) => item.model === subject.model.name);
    const limit = resolveConcurrency(shareOf(subject, listing.shard));
    return forEachConcurrently(modelItems, (item) => generate(item, subject), { limit, signal: halt });
  });
  await Promise.all([completing, ...generating].map((work) => work.catch(handleError)));
  await Promise.all(completions);
  progress.finish();
  failed.signal.throwIfAborted();
}
