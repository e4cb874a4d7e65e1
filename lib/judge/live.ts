import { SILENT } from "../base/reporter.ts";
import { counted } from "../base/text.ts";
import { resolveBaseUrl } from "../providers/endpoint.ts";
import type { Quote } from "../providers/prices.ts";
import { LimitedModel } from "../ratelimit/limited-model.ts";
import { concurrencyOf, type Limits } from "../ratelimit/limiter.ts";
import type { PaidRunOptions } from "../run/paid-run.ts";
import { shareOf } from "../run/shard.ts";
import { forEachConcurrently, stopping } from "../run/stop.ts";
import { connectRemote } from "./batch/remote.ts";
import { endpointFor, environmentOf, type JudgeOptions, judgeTask } from "./judge.ts";
import { ballotOf, inLockOrder, type Judge, panelQuote } from "./panel.ts";
import { type PlanOptions, quoteTasks, type Task } from "./plan.ts";
import type { JudgeResult } from "./record.ts";
import { JudgeRun } from "./run.ts";
import { type Outcome, VoteBuffer, type VotedResult } from "./votes.ts";

export interface LiveOptions extends JudgeOptions, PlanOptions, PaidRunOptions, Limits {}

/** What {@link liveRun} would cost. */
export async function quoteLive(judges: readonly Judge<LiveOptions>[]): Promise<Quote> {
  const quotes: [string, Quote][] = [];
  for (const { plan, options } of judges) {
    const { provider, id } = plan.settings.model;
    const baseUrl = resolveBaseUrl(provider, await environmentOf(options), options.apiBase, id);
    const run = new JudgeRun(plan, baseUrl, options);
    await run.read({ claim: false });
    quotes.push([options.model, quoteTasks(run.due(), run.pricing)]);
  }
  return panelQuote(quotes);
}

/** A judge that is ready to be called. */
interface Caller {
  run: JudgeRun;
  model: LimitedModel;
  concurrency: number;
}

/**
 * Makes the judges' calls, each under its own rate limits and all under the run's cap, and stores each result as it comes.
 * Throws only if nothing was sent.
 *
 * @param onResult takes each result once it is in the store
 */
export async function liveRun(
  judges: readonly Judge<LiveOptions>[],
  onResult: (result: VotedResult) => Promise<void>,
): Promise<Outcome & { run: string }> {
  const [{ options: shared }] = judges;
  const { signal, reporter = SILENT } = shared;
  const parts = [];
  let name = shared.run;
  for (const { plan, options } of inLockOrder(judges)) {
    const endpoint = await endpointFor(plan.settings.model, options);
    const run: JudgeRun = new JudgeRun(plan, endpoint.baseUrl, { ...options, run: name });
    name = run.paid.name;
    parts.push({ plan, options, endpoint, run });
  }
  const stop = stopping(shared);
  try {
    // Whatever one judge refuses is found before any has begun.
    const callers: Caller[] = [];
    for (const { plan, options, endpoint, run } of parts) {
      await run.read({ claim: true });
      const limits = shareOf(options, plan.shard);
      const spending = { pricing: run.pricing, budget: run.paid.ledger };
      const model = await LimitedModel.open(plan.settings.model, endpoint, {
        ...options,
        ...limits,
        ...stop,
        ...spending,
      });
      callers.push({ run, model, concurrency: concurrencyOf(limits) });
    }
    for (const { run } of parts) run.begin();
    for (const { plan, options, endpoint, run } of parts.filter(({ run }) => run.waitedFor().length > 0)) {
      const remote = await connectRemote(plan.settings.model, endpoint, options);
      await run.collectOthers({ remote, billing: run.billing, pollMs: 0, signal, reporter });
    }
    const outcome = await judgeDue(callers, new VoteBuffer(ballotOf(judges)), shared, onResult);
    const waited = parts.flatMap(({ run }) => run.waitedFor());
    for (const { path } of waited) {
      reporter.log(
        "warn",
        `calls that wait in the batch ${path} were not made. To give up on it, use judge-batch --cancel`,
      );
    }
    return { ...outcome, run: name!, pending: waited.flatMap(({ openJobs }) => openJobs).length };
  } finally {
    stop.release();
    for (const { run } of parts) run.paid.close();
  }
}

async function judgeDue(
  callers: Caller[],
  votes: VoteBuffer,
  { resume, reporter = SILENT }: LiveOptions,
  onResult: (result: VotedResult) => Promise<void>,
): Promise<Omit<Outcome, "pending">> {
  const work = callers.map((caller) => ({ ...caller, done: caller.run.results(), due: caller.run.due() }));
  const total = (count: (one: typeof work[number]) => number) => work.reduce((sum, one) => sum + count(one), 0);
  const [kept, toGo] = [total(({ done }) => done.size), total(({ due }) => due.length)];
  const resumed = resume || kept > 0 ? `: ${counted(kept, "verdict")} kept, ${toGo} to go` : "";
  reporter.log("info", `run ${callers[0].run.paid.name}${resumed}`);

  const results: VotedResult[] = [];
  const emit = async (ready: VotedResult[]) => {
    results.push(...ready);
    await Promise.all(ready.map((result) => onResult(result)));
  };
  const progress = reporter.progress("judging", toGo);
  let stopped: unknown;
  // What ends one judge ends all, since the others' replies would make no panel.
  const stopAll = (error: unknown) => {
    stopped ??= error;
    for (const { model } of callers) model.stop(error);
  };
  await Promise.all(
    work.map(async ({ run, model, concurrency, done, due }) => {
      for (const [task, result] of done) {
        run.save(task, result, { isOld: true });
        await emit(votes.add(result));
      }
      await judgeTasks(due, model, { concurrency, stopAll }, async (result, task) => {
        try {
          run.save(task, result);
        } catch (error) {
          stopAll(error);
          throw error;
        } finally {
          // A reply that the store can't take was paid for all the same.
          await emit(votes.add(result));
          progress.advance();
        }
      });
    }).map((judging) => judging.catch(stopAll)),
  );
  progress.finish();
  await emit(votes.rest());
  return { results, unfinished: total(({ run }) => run.plan.tasks.length) - results.length, stopped };
}

/**
 * Judges tasks, `concurrency` at a time, handing each result to `save` as it comes. When something ends the run, nothing more
 * is sent; the calls in flight are paid for, so they are awaited and saved before that is thrown.
 */
function judgeTasks(
  tasks: readonly Task[],
  model: LimitedModel,
  { concurrency, stopAll }: { concurrency: number; stopAll(error: unknown): void },
  save: (result: JudgeResult, task: Task) => Promise<void>,
): Promise<void> {
  return forEachConcurrently(tasks, async (task) => {
    try {
      const result = await judgeTask({ ...task, error: task.error ?? model.givenUp }, model);
      await save(result, task);
    } catch (error) {
      stopAll(error);
      throw error;
    }
  }, { limit: concurrency });
}
