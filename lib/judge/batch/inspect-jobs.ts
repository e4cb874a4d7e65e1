import { ValidationError } from "../../base/errors.ts";
import { SILENT } from "../../base/reporter.ts";
import { ProviderError } from "../../providers/provider-error.ts";
import { requireBatchApi } from "../../providers/providers.ts";
import { endpointFor } from "../judge.ts";
import type { Plan } from "../plan.ts";
import type { BatchOptions } from "./batch-run.ts";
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
  /** Finished at the provider, if it tells. */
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
 * Asks how a manifest's jobs are doing, after cancelling the running ones if `cancel` is set. It takes no lock and
 * writes nothing, so it works beside a process that is waiting. Without a plan, `manifestPath` alone names the batch.
 */
export async function inspectJobs(
  plan: Plan | null,
  options: BatchOptions & { cancel?: boolean },
): Promise<JobsReport> {
  const { path, manifest } = await findManifest(plan, options);
  const { provider, model_id: id, base_url } = manifest.settings;
  const endpoint = await endpointFor({ provider }, options);
  // The manifest's own address is not followed: a file should not decide where a key goes.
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

async function findManifest(plan: Plan | null, options: BatchOptions): Promise<{ path: string; manifest: Manifest }> {
  if (plan) requireBatchApi(plan.settings.model.provider);
  const contents = plan && contentsOf(plan, (await endpointFor(plan.settings.model, options)).baseUrl);
  const path = contents ? await locateManifest(contents, options) : options.manifestPath!;
  const manifest = await (contents ? resumableManifest(path, contents, {}) : readManifest(path));
  if (manifest) return { path, manifest };
  throw new ValidationError(`there is no manifest ${path}: give the flags that submitted the jobs, or --manifest-path`);
}

/** One job's trouble is its `fault`, and doesn't keep the others from being cancelled. */
async function report(session: Session, job: Job, cancel = false): Promise<JobReport> {
  const { api, call } = session.remote;
  const { id = null, label, state, calls, saved = null, fault = null } = job;
  const known = { id, label, state, requests: calls.length, done: saved, collected: !isOpen(job), fault };
  if (!isOpen(job)) return known;
  try {
    const found = id === null ? await lookUp(session, job) : { id };
    if (found.id === undefined) {
      const { candidates } = found;
      const doubt = `it may be ${candidates.join(" or ")}; if so, pass --adopt JOB_ID --no-wait`;
      return { ...known, fault: candidates.length > 0 ? doubt : "the provider does not list it" };
    }
    const jobId = known.id = found.id;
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
