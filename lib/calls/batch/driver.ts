import { UievalError } from "../../base/errors.ts";
import type { Reporter } from "../../base/reporter.ts";
import { ProviderError } from "../../providers/provider-error.ts";
import { REAL_CLOCK } from "../../ratelimit/retry.ts";
import { BudgetError } from "../../run/ledger.ts";
import type { Call } from "../call.ts";
import type { CallRun } from "../call-run.ts";
import { advanceJob } from "./jobs.ts";
import { isOpen, type Job } from "./manifest.ts";
import type { Session } from "./remote.ts";
import { splitJobs, submitJob } from "./submit-job.ts";

export interface DriverOptions {
  /** How long to wait after the latest submission; null not to wait at all. */
  waitMs: number | null;
  submit: boolean;
  jobSize?: number;
}

/**
 * Runs the drivers of a panel concurrently, and returns the error that stopped any of them. A driver that the cost cap
 * stopped tries again after the others finish, because their jobs usually cost less than the ceilings that were reserved.
 */
export async function driveAll(drivers: readonly Driver[], reporter: Reporter): Promise<unknown> {
  const attempt = (driver: Driver): Promise<unknown> => driver.run().catch((error) => error);
  if (drivers.length === 1) return await attempt(drivers[0]);
  const isFatal = (error: unknown) => error !== undefined && !(error instanceof BudgetError);
  const errors = await Promise.all(drivers.map(async (driver) => {
    const error = await attempt(driver);
    // Warn now, because the other drivers may run for hours.
    if (isFatal(error) && error instanceof UievalError) reporter.log("warn", `one judge has stopped: ${error.message}`);
    return error;
  }));
  for (const [i, driver] of drivers.entries()) {
    if (errors[i] instanceof BudgetError && !errors.some(isFatal)) errors[i] = await attempt(driver);
  }
  // Open jobs may yet cost less than their ceilings, so the cap is not final until they end.
  return errors.find(isFatal) ?? (drivers.some(({ pending }) => pending > 0) ? undefined : errors.find(Boolean));
}

/** Polls a manifest's jobs, collects their results, and submits the unanswered calls, each at most once per process. */
export class Driver {
  readonly #session: Session;
  readonly #run: CallRun;
  readonly #options: DriverOptions;
  /** The manifest indexes of the calls that this process has submitted, or must not submit. */
  readonly #submitted = new Set<number>();
  /** The indexes of the calls that the provider rejected because its queue was full. */
  readonly #rejectedByQueue = new Set<number>();
  /** For each job that was seen running, the number of its requests that were finished. */
  readonly #done = new Map<Job, number>();
  readonly #retriesFailures: boolean;
  #maxOpenJobs = Infinity;
  #maxJobSize: number;
  #lastSubmission = performance.now();

  constructor(session: Session, run: CallRun, options: DriverOptions) {
    this.#session = session;
    this.#run = run;
    this.#options = options;
    this.#maxJobSize = Math.min(options.jobSize ?? Infinity, session.remote.api.limits.items);
    // Otherwise a request that is always refused would keep a loop of --no-wait runs pending for ever.
    this.#retriesFailures = options.waitMs !== null || this.pending === 0;
  }

  /** The number of open jobs, in this batch and in other batches that hold its calls. */
  get pending(): number {
    return [this.#session.batch, ...this.#run.awaitedBatches()].flatMap(({ openJobs }) => openJobs).length;
  }

  /** Returns when no job is open or the wait is over. Throws a BudgetError if the cost cap left calls unsent. */
  async run(): Promise<void> {
    const { batch, pollMs, signal, reporter } = this.#session;
    const { waitMs, submit } = this.#options;
    const { calls } = this.#run.plan;
    const progress = reporter.progress("waiting for jobs", waitMs === null ? 0 : calls.length);
    let refusal: Error | undefined;
    try {
      for (let first = true, shown = 0;; first = false) {
        const before = this.pending;
        for (const job of batch.openJobs) await this.#advance(job);
        await this.#run.collectOthers(this.#session);
        if (submit && (first || this.pending < before)) refusal = await this.#submit();
        const { pending } = this;
        if (pending === 0 && refusal) throw refusal;
        const leftMs = this.#lastSubmission + (waitMs ?? -Infinity) - performance.now();
        if (pending === 0 || leftMs <= 0) return;
        const running = batch.openJobs.reduce((sum, job) => sum + (this.#done.get(job) ?? 0), 0);
        const statusOf = this.#run.statuses();
        const done = Math.min(
          calls.length,
          running + calls.filter((call) => ["answered", "kept"].includes(statusOf(call).is)).length,
        );
        progress.advance(done - shown);
        shown = done;
        await REAL_CLOCK.sleep(Math.min(pollMs, leftMs), signal);
      }
    } finally {
      progress.finish();
    }
  }

  async #advance(job: Job): Promise<void> {
    const wasRunning = job.state === "running" && this.#done.has(job);
    const status = await advanceJob(this.#session, job);
    if (!status) return;
    if (isOpen(job)) this.#done.set(job, status.done ?? 0);
    // Someone has just cancelled the job, so don't submit its calls again.
    if (wasRunning && job.state.startsWith("cancel")) job.calls.forEach((place) => this.#submitted.add(place));
    if (status.queueFull) this.#makeRoom(job.calls);
  }

  /** Handles calls that a full queue rejected without billing. They wait for the open jobs, or else go in smaller jobs. */
  #makeRoom(places: number[]): void {
    const open = this.#session.batch.openJobs.length;
    if (open === 0 && this.#maxJobSize === 1) {
      throw new UievalError("the provider's batch queue is full: run again later");
    }
    if (open === 0) this.#maxJobSize = Math.min(this.#maxJobSize, Math.ceil(places.length / 2));
    this.#maxOpenJobs = Math.max(1, open);
    for (const place of places) {
      this.#submitted.delete(place);
      this.#rejectedByQueue.add(place);
    }
  }

  #due(): Call[] {
    const statusOf = this.#run.statuses();
    return this.#run.plan.calls.filter((call) => {
      const status = statusOf(call);
      const place = this.#session.batch.placeOf(call);
      if (call.error || this.#submitted.has(place)) return false;
      if (status.is !== "failed") return status.is === "unsent";
      return this.#retriesFailures || this.#rejectedByQueue.has(place) ||
        /^batch_(expired|abandoned)$/.test(status.error.code);
    });
  }

  /** Submits the calls that are due and fit under the cost cap. Returns a BudgetError if some did not fit. */
  async #submit(): Promise<Error | undefined> {
    const { batch, remote } = this.#session;
    if (this.#due().length === 0) return;
    try {
      // Another process may have sent some of the calls since the store was last read.
      await this.#run.read({ claim: true });
      this.#run.bill();
      const { calls, refusal } = this.#run.billing.affordable(this.#due());
      for (const job of splitJobs(calls, { ...remote.api.limits, items: this.#maxJobSize })) {
        if (batch.openJobs.length >= this.#maxOpenJobs) break;
        await submitJob(this.#session, job);
        job.forEach((call) => this.#submitted.add(batch.placeOf(call)));
        this.#lastSubmission = performance.now();
      }
      return refusal;
    } catch (error) {
      if (error instanceof BudgetError) return error;
      // Gemini reports a full queue as a rate limit on creating the job.
      if (!(error instanceof ProviderError && error.code === "rate_limited" && batch.openJobs.length > 0)) throw error;
    } finally {
      this.#run.paid.release();
    }
  }
}
