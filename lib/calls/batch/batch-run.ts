// Makes a run's calls through the providers' batch APIs.
import { dirname } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { sweepDrafts } from "../../base/files.ts";
import { SILENT } from "../../base/reporter.ts";
import { counted } from "../../base/text.ts";
import type { Quote } from "../../providers/prices.ts";
import { requireBatchApi } from "../../providers/providers.ts";
import type { Lock } from "../../run/lock.ts";
import { stopping } from "../../run/stop.ts";
import type { ResultRecord } from "../../store/records.ts";
import { freshRunName } from "../../store/writer.ts";
import { type CallOptions, findBaseUrl, findEndpoint } from "../call.ts";
import {
  type CallPlan,
  type CallRun,
  type CallRunClass,
  type CallRunOptions,
  inLockOrder,
  type ModelCalls,
} from "../call-run.ts";
import { DEFAULT_POLL_INTERVAL_SECONDS, DEFAULT_POLL_TIMEOUT_SECONDS } from "../defaults.ts";
import type { CallsEnded } from "../live.ts";
import { driveAll, Driver } from "./driver.ts";
import { applyManualFixes, type ManualFixes } from "./jobs.ts";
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

export interface BatchJobOptions extends CallOptions, ManifestOptions, ManualFixes {
  /** Seconds between status checks. @default 10 */
  pollInterval?: number;
  /** How many seconds to wait for a job. @default 86400 */
  pollTimeout?: number;
  /** With false, finished jobs are collected and new ones submitted, but none is waited for. @default true */
  wait?: boolean;
  /** With false, finished jobs are collected and none is submitted. @default true */
  submit?: boolean;
  /** The most requests in one job. @default the provider's limit */
  jobSize?: number;
  /** The most that the run may cost in USD, counting the manifest's jobs and the run's other calls. @default no limit */
  maxCost?: number;
}

export interface BatchRunOptions extends BatchJobOptions, CallRunOptions {}

/** Estimates what {@link callInBatches} would add to the bill, for each model by name. It writes nothing. */
export async function quoteBatches<Plan extends CallPlan>(
  Run: CallRunClass<Plan, unknown>,
  models: readonly ModelCalls<Plan, BatchRunOptions>[],
): Promise<[model: string, Quote][]> {
  const quotes: [string, Quote][] = [];
  for (const located of await locateAll(models)) {
    const { run } = await openBatch(Run, located);
    quotes.push([located.options.model, run.quote()]);
  }
  return quotes;
}

/**
 * Collects and submits batch jobs until every call is answered or the wait is over. Each model has its own manifest, and
 * `manifestPath` is the first model's. The results are in the store.
 */
export async function callInBatches<Plan extends CallPlan, Result>(
  Run: CallRunClass<Plan, Result>,
  models: readonly ModelCalls<Plan, BatchRunOptions>[],
): Promise<CallsEnded & { results: Result[]; manifestPath: string }> {
  const [{ options: shared }] = models;
  const { pollInterval = DEFAULT_POLL_INTERVAL_SECONDS, pollTimeout = DEFAULT_POLL_TIMEOUT_SECONDS } = shared;
  const { wait = true, submit = true, jobSize, signal, reporter = SILENT } = shared;
  const waitMs = wait ? pollTimeout * 1000 : null;
  for (const { plan } of models) requireBatchApi(plan.settings.model.provider);
  for (const { plan, options } of models) await findEndpoint(plan.settings.model, options);
  const manifests = await locateAll(models);
  const locks: Lock[] = [];
  const parts: { options: BatchRunOptions; run: CallRun<Plan, ResultRecord, Result>; batch: BatchState }[] = [];
  const stop = stopping(shared);
  try {
    // Check every model before any run record is written or any job is submitted.
    for (const located of manifests) {
      locks.push(await lockManifest(located.path, { waitMs: waitMs ?? 0, signal, reporter }));
      await sweepDrafts(dirname(located.path));
      const options: BatchRunOptions = { ...located.options, run: parts[0]?.run.paid.name ?? located.options.run };
      parts.push({ options, ...await openBatch(Run, { ...located, options }, locks.at(-1)) });
    }
    const drivers: Driver[] = [];
    for (const { run, batch, options } of parts) {
      await begin(run, batch, options);
      const { model } = run.plan.settings;
      const endpoint = await findEndpoint(model, options);
      const remote = await connectRemote(model, endpoint, { ...options, deadline: stop.deadline });
      const session = { batch, remote, billing: run.billing, pollMs: pollInterval * 1000, signal, reporter };
      // Only the first model shows progress, because several bars would overwrite each other.
      if (drivers.length > 0) session.reporter = { ...reporter, progress: SILENT.progress };
      drivers.push(new Driver(session, run, { waitMs, submit, jobSize }));
    }
    let stopped = await driveAll(drivers, reporter);

    const finished = parts.flatMap(({ run }) => finishedCalls(run));
    try {
      for (const { run, call, result } of finished) run.save(call, result, { isOld: true });
    } catch (error) {
      stopped ??= error;
    }
    return {
      run: parts[0].run.paid.name,
      manifestPath: manifests[0].path,
      results: finished.map(({ result }) => result),
      pending: drivers.reduce((sum, { pending }) => sum + pending, 0),
      stopped,
    };
  } finally {
    stop.release();
    for (const { run } of parts) run.paid.close();
    for (const lock of locks) lock.release();
  }
}

/** A model's calls, with the path of their manifest, which may not exist yet. */
interface Located<Plan> extends ModelCalls<Plan, BatchRunOptions> {
  contents: Contents;
  path: string;
}

/**
 * Finds each model's manifest, and refuses one that does not match before waiting for its lock. If the run has no name,
 * all models join the run of the first that has a manifest.
 */
async function locateAll<Plan extends CallPlan>(
  models: readonly ModelCalls<Plan, BatchRunOptions>[],
): Promise<Located<Plan>[]> {
  for (const { plan } of models) requireBatchApi(plan.settings.model.provider);
  const { manifestPath, adopt, abandon } = models[0].options;
  if (models.length > 1 && manifestPath !== undefined) {
    throw new ValidationError("--manifest-path is for one judge, and each has a manifest of its own: use --output-dir");
  }
  if (models.length > 1 && (adopt ?? abandon) !== undefined) {
    throw new ValidationError("--adopt and --abandon are for one judge: name only the --model whose job it is");
  }
  const manifests = [];
  let { run } = models[0].options;
  for (const { plan, options } of inLockOrder(models)) {
    const contents = contentsOf(plan, await findBaseUrl(plan.settings.model, options));
    const path = await locateManifest(contents, options);
    const manifest = await resumableManifest(path, contents, options);
    run ??= manifest?.run;
    manifests.push({ plan, options, contents, path });
  }
  return manifests.map((located) => ({ ...located, options: { ...located.options, run } }));
}

async function begin(run: CallRun, batch: BatchState, options: BatchRunOptions): Promise<void> {
  const { adopt, abandon, store, reporter = SILENT } = options;
  const wasInOtherBatch = abandon !== undefined && await run.others.abandon(abandon);
  await applyManualFixes(batch, wasInOtherBatch ? { adopt } : options);
  if (wasInOtherBatch) await run.others.read();
  run.begin();
  reporter.log("info", `${store === undefined ? "" : `run ${run.paid.name}, `}manifest ${batch.path}`);
  const count = run.countInOtherBatches();
  if (count === 0) return;
  reporter.log(
    "info",
    `${counted(count, "call is", "calls are")} in other batches already, and will not be sent again`,
  );
}

/** Returns the calls that have a reply or have failed, with their results. */
function finishedCalls<Plan extends CallPlan, Result>(run: CallRun<Plan, ResultRecord, Result>) {
  const replies = run.paidResults();
  const statusOf = run.statuses();
  return run.plan.calls.flatMap((call) => {
    const status = statusOf(call);
    if (status.is === "pending") return [];
    const error = call.error ?? (status.is === "failed" ? status.error : null);
    const result = replies.get(call) ?? (error && run.newResult(call, { error }));
    return result ? [{ run, call, result }] : [];
  });
}

/** Reads the manifest, the store and the other batches for a model's calls. It writes nothing. */
async function openBatch<Plan extends CallPlan, Result>(
  Run: CallRunClass<Plan, Result>,
  { plan, contents, path, options }: Located<Plan>,
  lock?: Lock,
) {
  const manifest = await resumableManifest(path, contents, options) ??
    { v: MANIFEST_VERSION, run: options.run ?? freshRunName("judge"), jobs: [], ...contents };
  const planned = byKey(contents.calls);
  // A call whose images can't be read now keeps the hashes that it was submitted with.
  manifest.calls = manifest.calls.map((stored) => {
    const call = planned.get(keyOfCall(stored))!;
    return call.images_sha256 ? call : stored;
  });
  const batch = await BatchState.open(path, manifest, lock);
  const run = new Run(plan, contents.settings.base_url, { ...options, run: options.run ?? manifest.run }, batch);
  await run.read({ claim: false });
  return { batch, run };
}
