// Makes a run's calls one by one, under its rate limits and its cost cap.
import { SILENT } from "../base/reporter.ts";
import { counted } from "../base/text.ts";
import { collectOldGarbage } from "../packaging/collect-garbage.ts";
import type { Quote } from "../providers/prices.ts";
import { LimitedModel } from "../ratelimit/limited-model.ts";
import { type Limits, resolveConcurrency } from "../ratelimit/limiter.ts";
import { shareOf } from "../run/shard.ts";
import { forEachConcurrently, stopping } from "../run/stop.ts";
import type { ResultRecord } from "../store/records.ts";
import { connectRemote } from "./batch/remote.ts";
import { type Call, findBaseUrl, findEndpoint, isImage, sendCall } from "./call.ts";
import {
  type CallPlan,
  type CallRun,
  type CallRunClass,
  type CallRunOptions,
  inLockOrder,
  type ModelCalls,
} from "./call-run.ts";

export interface LiveOptions extends CallRunOptions, Limits {}

/** How a process's calls ended. */
export interface CallsEnded {
  /** The run's name in the store. */
  run: string;
  /** The number of batch jobs that have not ended. */
  pending: number;
  /** The error or signal that ended the calls early, if any did. The results so far are saved. */
  stopped?: unknown;
}

/** Estimates what {@link callLive} would cost for one model. It sends and writes nothing, and needs no key. */
export async function quoteLive<Plan extends CallPlan>(
  Run: CallRunClass<Plan, unknown>,
  { plan, options }: ModelCalls<Plan, LiveOptions>,
): Promise<Quote> {
  const run = new Run(plan, await findBaseUrl(plan.settings.model, options), options);
  await run.read({ claim: false });
  return run.quote();
}

/**
 * Makes the calls that are not yet paid for. Each model has its own rate limits, and all share the run's cost cap.
 * Throws only if nothing was sent; a later error is returned as `stopped`.
 *
 * @param onResult gets each result, old or new, once it is in the store
 */
export async function callLive<Plan extends CallPlan, Result>(
  Run: CallRunClass<Plan, Result>,
  models: readonly ModelCalls<Plan, LiveOptions>[],
  onResult: (result: Result) => void | Promise<void>,
): Promise<CallsEnded> {
  const [{ options: shared }] = models;
  const { signal, reporter = SILENT } = shared;
  const parts = [];
  let name = shared.run;
  for (const { plan, options } of inLockOrder(models)) {
    const endpoint = await findEndpoint(plan.settings.model, options);
    const run = new Run(plan, endpoint.baseUrl, { ...options, run: name });
    name = run.paid.name;
    parts.push({ options, endpoint, run });
  }
  const stop = stopping(shared);
  try {
    // Check every model before any run record is written or any call is sent.
    const callers: Caller<Plan, Result>[] = [];
    for (const { options, endpoint, run } of parts) {
      await run.read({ claim: true });
      const limits = shareOf(options, run.plan.listing.shard);
      const modelOptions = { ...options, ...limits, ...stop, pricing: run.pricing, budget: run.paid.ledger };
      const model = await LimitedModel.open(run.plan.settings.model, endpoint, modelOptions);
      callers.push({ run, model, concurrency: resolveConcurrency(limits) });
    }
    for (const { run } of parts) run.begin();
    for (const { options, endpoint, run } of parts.filter(({ run }) => run.awaitedBatches().length > 0)) {
      const remote = await connectRemote(run.plan.settings.model, endpoint, options);
      await run.collectOthers({ remote, billing: run.billing, pollMs: 0, signal, reporter });
    }
    const stopped = await sendDueCalls(callers, shared, onResult);
    const awaited = parts.flatMap(({ run }) => run.awaitedBatches());
    for (const { path } of awaited) {
      const cancel = "To cancel the batch, run `uieval judge-batch --cancel` with it as --manifest-path";
      reporter.log("warn", `skipped the calls that are pending in the batch ${path}. ${cancel}`);
    }
    return { run: name!, pending: awaited.flatMap(({ openJobs }) => openJobs).length, stopped };
  } finally {
    stop.release();
    for (const { run } of parts) run.paid.close();
  }
}

const BYTES_BETWEEN_COLLECTIONS = 8e6;
let bytesSinceCollection = 0;

/** Sending an image leaves several copies of it as garbage, which the runtime would let grow to hundreds of megabytes. */
function freeSentImages({ parts }: Call): void {
  for (const part of parts) if (isImage(part)) bytesSinceCollection += part.byteLength;
  if (bytesSinceCollection < BYTES_BETWEEN_COLLECTIONS) return;
  bytesSinceCollection = 0;
  collectOldGarbage();
}

/** A model that is ready to be called. */
interface Caller<Plan extends CallPlan, Result> {
  run: CallRun<Plan, ResultRecord, Result>;
  model: LimitedModel;
  concurrency: number;
}

/** Returns the error that ended the calls early, if any. Calls in flight are paid for, so they are still awaited and saved. */
async function sendDueCalls<Plan extends CallPlan, Result>(
  callers: Caller<Plan, Result>[],
  { resume, reporter = SILENT }: LiveOptions,
  onResult: (result: Result) => void | Promise<void>,
): Promise<unknown> {
  const work = callers.map((caller) => ({ ...caller, paid: caller.run.paidResults(), due: caller.run.due() }));
  const kept = work.reduce((sum, { paid }) => sum + paid.size, 0);
  const toGo = work.reduce((sum, { due }) => sum + due.length, 0);
  const { words, paid: { name, runRecords } } = callers[0].run;
  const hasRecords = runRecords.length > 0;
  const resumed = resume && hasRecords || kept > 0
    ? `: ${counted(kept, words.result, words.results)} kept, ${toGo} to go`
    : "";
  reporter.log("info", `run ${name}${resumed}`);

  const progress = reporter.progress(words.activity, toGo);
  let stopped: unknown;
  // When one model has to stop, so do the others, because their replies alone would not make a panel.
  const stopAll = (error: unknown) => {
    stopped ??= error;
    for (const { model } of callers) model.stop(error);
  };
  const callModel = async ({ run, model, concurrency, paid, due }: typeof work[number]) => {
    for (const [call, result] of paid) {
      run.save(call, result, { isOld: true });
      await onResult(result);
    }
    await forEachConcurrently(due, async (call) => {
      let result: Result | undefined;
      try {
        result = run.newResult(call, await sendCall(call, model));
        freeSentImages(call);
        run.save(call, result);
      } catch (error) {
        stopAll(error);
        throw error;
      } finally {
        // A reply is passed on even if the store could not take it, because it was paid for.
        if (result) await onResult(result);
      }
      progress.advance();
    }, { limit: concurrency });
  };
  await Promise.all(work.map((modelWork) => callModel(modelWork).catch(stopAll)));
  progress.finish();
  return stopped;
}
