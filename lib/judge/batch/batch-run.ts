import { dirname } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { sweepDrafts } from "../../base/files.ts";
import { groupBy } from "../../base/group-by.ts";
import { SILENT } from "../../base/reporter.ts";
import { counted } from "../../base/text.ts";
import { resolveBaseUrl } from "../../providers/endpoint.ts";
import type { Quote } from "../../providers/prices.ts";
import { requireBatchApi } from "../../providers/providers.ts";
import type { Lock } from "../../run/lock.ts";
import type { PaidRunOptions } from "../../run/paid-run.ts";
import { stopping } from "../../run/stop.ts";
import { freshRunName } from "../../store/writer.ts";
import { DEFAULT_POLL_INTERVAL_SECONDS, DEFAULT_POLL_TIMEOUT_SECONDS } from "../defaults.ts";
import { endpointFor, environmentOf, type JudgeOptions } from "../judge.ts";
import { ballotOf, inLockOrder, type Judge, panelQuote } from "../panel.ts";
import { type Plan, type PlanOptions, quoteTasks, type Task } from "../plan.ts";
import { errorResult, type JudgeResult } from "../record.ts";
import { JudgeRun } from "../run.ts";
import { type Outcome, withVotes } from "../votes.ts";
import { driveAll, Driver } from "./driver.ts";
import { settleByHand, type Settlement } from "./jobs.ts";
import {
  byKey,
  type Contents,
  contentsOf,
  locateManifest,
  type ManifestOptions,
  resumableManifest,
} from "./locate-manifest.ts";
import { keyOfCall, lockManifest, MANIFEST_VERSION } from "./manifest.ts";
import { connectRemote } from "./remote.ts";
import { BatchState } from "./state.ts";

export interface BatchOptions extends JudgeOptions, ManifestOptions, Settlement {
  /** Seconds between looks at a job. Default 10. */
  pollInterval?: number;
  /** Seconds to wait for a job. Default 86,400. */
  pollTimeout?: number;
  /** False collects what has ended and submits what is due, but waits for nothing. */
  wait?: boolean;
  /** False only collects. */
  submit?: boolean;
  /** The most requests in one job. Default: the provider's limit. */
  jobSize?: number;
  /** USD that the run may cost: the manifest's jobs, and all else under its name in the store. */
  maxCost?: number;
}

export type BatchRunOptions = BatchOptions & PlanOptions & Pick<PaidRunOptions, "store" | "run" | "panel">;

export interface BatchOutcome extends Outcome {
  /** The first judge's. */
  manifestPath: string;
}

/** What {@link batchRun} would add to the bill. */
export async function quoteBatch(judges: readonly Judge<BatchRunOptions>[]): Promise<Quote> {
  for (const { plan } of judges) requireBatchApi(plan.settings.model.provider);
  const quotes: [string, Quote][] = [];
  for (const { plan, contents, path, options } of await locateAll(judges)) {
    const { run } = await openBatch(plan, contents, path, options);
    quotes.push([options.model, quoteTasks(run.due(), run.pricing)]);
  }
  return panelQuote(quotes);
}

/** Answers the judges' calls by batch jobs, each going on from a manifest of its own. The results are in request order. */
export async function batchRun(judges: readonly Judge<BatchRunOptions>[]): Promise<BatchOutcome> {
  const [{ options: shared }] = judges;
  const { pollInterval = DEFAULT_POLL_INTERVAL_SECONDS, pollTimeout = DEFAULT_POLL_TIMEOUT_SECONDS } = shared;
  const { wait = true, submit = true, jobSize, signal, reporter = SILENT } = shared;
  const waitMs = wait ? pollTimeout * 1000 : null;
  for (const { plan } of judges) requireBatchApi(plan.settings.model.provider);
  for (const { plan, options } of judges) await endpointFor(plan.settings.model, options);
  const located = await locateAll(judges);
  const locks: Lock[] = [];
  const parts: { options: BatchRunOptions; run: JudgeRun; batch: BatchState }[] = [];
  const stop = stopping(shared);
  try {
    // Whatever one judge refuses is found before any has begun.
    for (const { plan, contents, path, options } of located) {
      locks.push(await lockManifest(path, { waitMs: waitMs ?? 0, signal, reporter }));
      await sweepDrafts(dirname(path));
      const run: string | undefined = parts[0]?.run.paid.name ?? options.run;
      parts.push({ options, ...await openBatch(plan, contents, path, { ...options, run }, locks.at(-1)) });
    }
    const drivers: Driver[] = [];
    for (const { run, batch, options } of parts) {
      await begin(run, batch, options);
      const { model } = run.plan.settings;
      const remote = await connectRemote(model, await endpointFor(model, options), {
        ...options,
        deadline: stop.deadline,
      });
      // Several bars would overwrite each other.
      const own = drivers.length > 0 ? { ...reporter, progress: SILENT.progress } : reporter;
      const session = { batch, remote, billing: run.billing, pollMs: pollInterval * 1000, signal, reporter: own };
      drivers.push(new Driver(session, run, { waitMs, submit, jobSize }));
    }
    let stopped = await driveAll(drivers, reporter);

    const finished = parts.flatMap(({ run }) => resultsOf(run).map((one) => ({ run, ...one })));
    try {
      for (const { run, task, result } of finished) run.save(task, result, { isOld: true });
    } catch (error) {
      stopped ??= error;
    }
    const [ballot, byId] = [ballotOf(judges), groupBy(finished.map(({ result }) => result), ({ id }) => id)];
    const results = [...new Set(judges[0].plan.tasks.map(({ id }) => id))]
      .flatMap((id) => withVotes(byId.get(id) ?? [], ballot));
    return {
      manifestPath: located[0].path,
      results,
      unfinished: judges.reduce((sum, { plan }) => sum + plan.tasks.length, 0) - results.length,
      pending: drivers.reduce((sum, { pending }) => sum + pending, 0),
      stopped,
    };
  } finally {
    stop.release();
    for (const { run } of parts) run.paid.close();
    for (const lock of locks) lock.release();
  }
}

/**
 * Finds each judge's manifest, and refuses a mismatch before any wait for its lock. Without a name, the judges join the
 * run of the first that has a manifest.
 */
async function locateAll(judges: readonly Judge<BatchRunOptions>[]) {
  const { manifestPath, adopt, abandon } = judges[0].options;
  if (judges.length > 1 && manifestPath !== undefined) {
    throw new ValidationError("--manifest-path is for one judge, and each has a manifest of its own: use --output-dir");
  }
  if (judges.length > 1 && (adopt ?? abandon) !== undefined) {
    throw new ValidationError("--adopt and --abandon are for one judge: name only the --model whose job it is");
  }
  const located = [];
  let { run } = judges[0].options;
  for (const { plan, options } of inLockOrder(judges)) {
    const baseUrl = resolveBaseUrl(plan.settings.model.provider, await environmentOf(options), options.apiBase);
    const contents = contentsOf(plan, baseUrl);
    const path = await locateManifest(contents, options);
    const manifest = await resumableManifest(path, contents, options);
    run ??= manifest?.run;
    located.push({ plan, options, contents, path });
  }
  return located.map((one) => ({ ...one, options: { ...one.options, run } }));
}

async function begin(run: JudgeRun, batch: BatchState, options: BatchRunOptions): Promise<void> {
  const { reporter = SILENT } = options;
  const isTheirs = options.abandon !== undefined && await run.others.abandon(options.abandon);
  await settleByHand(batch, isTheirs ? { adopt: options.adopt } : options);
  if (isTheirs) await run.others.read();
  run.begin();
  reporter.log("info", `${options.store === undefined ? "" : `run ${run.paid.name}, `}manifest ${batch.path}`);
  const borrowed = run.borrowed();
  if (borrowed > 0) {
    reporter.log(
      "info",
      `${counted(borrowed, "call was", "calls were")} bought in other batches, and will not be again`,
    );
  }
}

/** The calls that have a reply or have failed. */
function resultsOf(run: JudgeRun): { task: Task; result: JudgeResult }[] {
  const [replies, statusOf] = [run.results(), run.statuses()];
  return run.plan.tasks.flatMap((task) => {
    const status = statusOf(task);
    const error = status.is === "pending" ? null : task.error ?? (status.is === "failed" ? status.error : null);
    const result = replies.get(task) ?? (error && errorResult(task, error));
    return result ? [{ task, result }] : [];
  });
}

/** Reads what the manifest at `path`, the store and other batches know of a plan. Nothing is written. */
async function openBatch(plan: Plan, contents: Contents, path: string, options: BatchRunOptions, lock?: Lock) {
  const manifest = await resumableManifest(path, contents, options) ??
    { v: MANIFEST_VERSION, run: options.run ?? freshRunName("judge"), jobs: [], ...contents };
  const today = byKey(contents.calls);
  manifest.calls = manifest.calls.map((call) =>
    today.get(keyOfCall(call))!.images_sha256 ? today.get(keyOfCall(call))! : call
  );
  const batch = await BatchState.open(path, manifest, lock);
  const run = new JudgeRun(plan, contents.settings.base_url, { ...options, run: options.run ?? manifest.run }, batch);
  await run.read({ claim: false });
  return { batch, run };
}
