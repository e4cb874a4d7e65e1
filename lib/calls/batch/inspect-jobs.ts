import { ValidationError } from "../../base/errors.ts";
import { SILENT } from "../../base/reporter.ts";
import { ProviderError } from "../../providers/provider-error.ts";
import { requireBatchApi } from "../../providers/providers.ts";
import { findEndpoint } from "../call.ts";
import type { CallPlan } from "../call-run.ts";
import type { BatchJobOptions } from "./batch-run.ts";
import { lookUp } from "./jobs.ts";
import { contentsOf, locateManifest, resumableManifest } from "./locate-manifest.ts";
import { isOpen, type Job, type Manifest, readManifest } from "./manifest.ts";
import { connectRemote, type Session } from "./remote.ts";
import { BatchState } from "./state.ts";

export interface JobReport {
  /** Null while it is not known whether the job was created. */
  id: string | null;
  label: string;
  state: Job["state"];
  requests: number;
  /** The number of finished requests, if the provider reports it. */
  done: number | null;
  /** Whether its results are on this disk. */
  collected: boolean;
  fault: string | null;
}

export interface JobsReport {
  manifest: string;
  /** How many jobs have not ended. */
  pending: number;
  jobs: JobReport[];
}

/**
 * Fetches the status of a manifest's jobs, after cancelling the running ones if `cancel` is set. It takes no lock and
 * writes nothing, so it works beside a process that is waiting. Without a plan, `manifestPath` alone names the batch.
 */
export async function inspectJobs(
  plan: CallPlan | null,
  options: BatchJobOptions & { cancel?: boolean },
): Promise<JobsReport> {
  const { path, manifest } = await findManifest(plan, options);
  const { provider, model_id: id, base_url } = manifest.settings;
  const endpoint = await findEndpoint({ provider }, options);
  // Never use the manifest's URL unasked: a file should not decide where a key goes.
  if (endpoint.baseUrl !== base_url) {
    throw new ValidationError(
      `the jobs of ${path} are at ${base_url}, not ${endpoint.baseUrl}: pass that as --api-base`,
    );
  }
  const batch = await BatchState.open(path, manifest);
  const remote = await connectRemote({ name: id, id, provider }, endpoint, options);
  const session = { batch, remote, pollMs: 0, reporter: options.reporter ?? SILENT };
  const jobs = [];
  for (const job of manifest.jobs) jobs.push(await report(session, job, options.cancel));
  return { manifest: path, pending: jobs.filter(isOpen).length, jobs };
}

async function findManifest(
  plan: CallPlan | null,
  options: BatchJobOptions,
): Promise<{ path: string; manifest: Manifest }> {
  if (plan) requireBatchApi(plan.settings.model.provider);
  const contents = plan && contentsOf(plan, (await findEndpoint(plan.settings.model, options)).baseUrl);
  const path = contents ? await locateManifest(contents, options) : options.manifestPath!;
  const manifest = await (contents ? resumableManifest(path, contents, {}) : readManifest(path));
  if (manifest) return { path, manifest };
  throw new ValidationError(`there is no manifest ${path}: give the flags that submitted the jobs, or --manifest-path`);
}

/** Reports on one job. An error is returned as its `fault`, so that the other jobs can still be cancelled. */
async function report(session: Session, job: Job, cancel = false): Promise<JobReport> {
  const { api, call } = session.remote;
  const { id = null, label, state, calls, saved = null, fault = null } = job;
  const known = { id, label, state, requests: calls.length, done: saved, collected: !isOpen(job), fault };
  if (!isOpen(job)) return known;
  try {
    const lookup = id === null ? await lookUp(session, job) : { id };
    if (lookup.id === undefined) {
      const { candidates } = lookup;
      const doubt = `it may be ${candidates.join(" or ")}; if so, pass --adopt JOB_ID --no-wait`;
      return { ...known, fault: candidates.length > 0 ? doubt : "the provider does not list it" };
    }
    const jobId = known.id = lookup.id;
    let status = await call((signal) => api.status(jobId, signal));
    if (cancel && status.state === "running") {
      await call((signal) => api.cancel(jobId, signal));
      status = await call((signal) => api.status(jobId, signal));
      // Gemini has no state for a cancellation under way.
      if (status.state === "running") status.state = "cancelling";
    }
    return { ...known, state: status.state, done: status.done ?? null, fault: status.fault ?? null };
  } catch (error) {
    if (!(error instanceof ProviderError) || error.fatal) throw error;
    return { ...known, fault: error.message };
  }
}
