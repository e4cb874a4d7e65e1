import { UievalError, ValidationError } from "../../base/errors.ts";
import { CUT_SHORT, hasEnded, type JobStatus, type Lookup } from "../../providers/batch-api.ts";
import { ProviderError } from "../../providers/provider-error.ts";
import { REAL_CLOCK } from "../../ratelimit/retry.ts";
import { type Job, JOB_ID } from "./manifest.ts";
import type { Session } from "./remote.ts";
import type { BatchState } from "./state.ts";

/** A generous size for one result, from which a download's timeout is calculated. */
const RESULT_BYTES = 10_000;

/** Checks an open job, and collects it if it has ended. Returns its status, or undefined if that is not available. */
export async function advanceJob(session: Session, job: Job): Promise<JobStatus | undefined> {
  if (job.state === "creating") await recoverJob(session, job);
  if (job.state === "creating") return;
  return await collectJob(session, job).catch((error) => {
    if (!(error instanceof ProviderError && error.transient)) throw error;
    return void session.reporter.log("warn", `cannot check the job ${job.id} for now: ${error.message}`);
  });
}

/** Fetches a job's status. If the job has ended, this saves its results, and only then its final state. */
async function collectJob(session: Session, job: Job): Promise<JobStatus> {
  const { batch, remote, reporter } = session;
  try {
    const status = await remote.call((signal) => remote.api.status(job.id!, signal));
    if (!hasEnded(status.state)) {
      job.state = status.state;
      return status;
    }
    const saved = await download(session, job, status);
    Object.assign(job, { state: status.state, fault: status.fault, saved });
    await batch.save();
    const message = `the job ${job.id} ended as ${job.state}, with ${saved} of ${job.calls.length} results`;
    reporter.log(
      status.state === "completed" ? "info" : "warn",
      status.fault ? `${message}: ${status.fault}` : message,
    );
    return status;
  } catch (error) {
    if (!(error instanceof ProviderError) || error.transient || error.fatal) throw error;
    throw new UievalError(
      `cannot collect the job ${job.id} (${error.message}). Use the key that created it; ` +
        `or, if its results are gone for good, pass --abandon ${job.id} to submit its requests again`,
    );
  }
}

/** Returns the number of results saved. Missing results will be paid for again, so an incomplete download is repeated. */
async function download({ batch: { answers }, remote }: Session, job: Job, status: JobStatus): Promise<number> {
  const fetch = () =>
    remote.call((signal) => answers.save(job, status.results(signal)), job.calls.length * RESULT_BYTES).catch(
      (error) => {
        // If only the last line is cut short on every attempt, give up on that one result and keep the others.
        const isCutShort = error instanceof ProviderError && error.message === CUT_SHORT;
        if (isCutShort && answers.countOf(job) >= job.calls.length - 1) return 1;
        throw error;
      },
    );
  const expected = status.state === "completed" ? job.calls.length : status.replies;
  const unreadable = await fetch();
  if (answers.countOf(job) < expected) await fetch();
  const saved = answers.countOf(job);
  if (saved + unreadable === 0 && expected > 0) throw new ProviderError("rejected", "it has none of our results");
  return saved;
}

/** A provider may still be creating a job whose sender has died, so a job counts as absent only after a second look. */
const SECOND_LOOK = { polls: 3, minMs: 2000, maxMs: 60_000 };

/**
 * Finds out whether a job whose id was never saved exists. If so, its id is saved; if not, it is dropped from the manifest.
 * If it could be one of several running jobs, it is left as it is, and its `fault` tells the user how to settle that.
 */
export async function recoverJob(session: Session, job: Job): Promise<void> {
  const { batch, pollMs, signal, reporter } = session;
  let lookup = await lookUp(session, job);
  if (lookup.id === undefined && lookup.candidates.length === 0) {
    const waitMs = Math.min(Math.max(SECOND_LOOK.polls * pollMs, SECOND_LOOK.minMs), SECOND_LOOK.maxMs);
    reporter.log("info", `the job ${job.label} is not listed; looking once more in ${waitMs / 1000} s`);
    await REAL_CLOCK.sleep(waitMs, signal);
    lookup = await lookUp(session, job);
  }
  if (lookup.id !== undefined) {
    reporter.log("info", `found the job ${lookup.id}, whose id had not been saved`);
    Object.assign(job, { id: lookup.id, state: "running", fault: undefined });
    return batch.save();
  }
  if (lookup.candidates.length === 0) return dropJob(session, job);
  const fault = `${undecided(job)}: it may be ${lookup.candidates.join(" or ")}, which will show when that ends. ` +
    `Nothing is submitted again meanwhile. ${settlingHint(job)}`;
  if (job.fault !== fault) reporter.log("warn", job.fault = fault);
}

/** Forgets a job that is known not to exist. */
export async function dropJob({ batch, billing }: Session, job: Job): Promise<void> {
  billing?.release(job);
  batch.manifest.jobs = batch.manifest.jobs.filter((other) => other !== job);
  await batch.save();
}

/** Searches the provider's list of jobs once, skipping the jobs whose ids the manifest has. */
export async function lookUp({ batch, remote }: Session, job: Job): Promise<Lookup> {
  const known = batch.manifest.jobs.flatMap(({ id }) => id ?? []);
  const lost = { label: job.label, marker: job.marker, count: job.calls.length, known };
  return await remote.call((signal) => remote.api.find(lost, signal)).catch((error) => {
    if (!(error instanceof ProviderError) || error.fatal) throw error;
    throw new UievalError(
      `${undecided(job)}, since listing jobs failed (${error.message}). Run again. ${settlingHint(job)}`,
    );
  });
}

function undecided({ label, calls, at }: Job): string {
  return `cannot tell whether the job ${label} (${calls.length} requests, ${at}) was created`;
}

function settlingHint({ label }: Job): string {
  return `To settle it, look in the provider's console, and pass --adopt JOB_ID if it is there or --abandon ${label} if not`;
}

/** What the user says about a job that can't be found. */
export interface ManualFixes {
  /** The provider's id for the job whose creation was in doubt. */
  adopt?: string;
  /** The id or label of a job to discard. Its unanswered requests are submitted again. */
  abandon?: string;
}

export async function applyManualFixes(batch: BatchState, { adopt, abandon }: ManualFixes): Promise<void> {
  if (abandon !== undefined) {
    const job = batch.openJobs.find(({ id, label }) => abandon === id || abandon === label);
    if (!job) throw new ValidationError(`--abandon: ${batch.path} has no open job ${abandon}. --status lists its jobs`);
    job.state = "abandoned";
    job.fault = undefined;
  }
  if (adopt !== undefined) {
    const job = batch.openJobs.find(({ state }) => state === "creating");
    if (!job) throw new ValidationError(`--adopt: no job of ${batch.path} is in doubt`);
    if (!JOB_ID.test(adopt) || batch.manifest.jobs.some(({ id }) => id === adopt)) {
      throw new ValidationError(`--adopt: ${adopt} is not a valid job id, or is already in the manifest`);
    }
    Object.assign(job, { id: adopt, state: "running", fault: undefined });
  }
  if (adopt !== undefined || abandon !== undefined) await batch.save();
}
