import { UievalError } from "../../base/errors.ts";
import type { Reporter } from "../../base/reporter.ts";
import { ProviderError } from "../../providers/provider-error.ts";
import { REAL_CLOCK } from "../../ratelimit/retry.ts";
import { BudgetError } from "../../run/ledger.ts";
import type { Task } from "../plan.ts";
import type { JudgeRun } from "../run.ts";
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
 * Runs the drivers of a panel side by side, and gives what ended any of them early. A judge that the cap held back tries
 * again after the others, whose jobs were counted at their ceilings and have mostly cost less.
 */
export async function driveAll(drivers: readonly Driver[], reporter: Reporter): Promise<unknown> {
  const attempt = (driver: Driver): Promise<unknown> => driver.run().catch((error) => error);
  if (drivers.length === 1) return await attempt(drivers[0]);
  const isFatal = (error: unknown) => error !== undefined && !(error instanceof BudgetError);
  const errors = await Promise.all(drivers.map(async (driver) => {
    const error = await attempt(driver);
    // The others may wait for hours yet.
    if (isFatal(error) && error instanceof UievalError) reporter.log("warn", `one judge has stopped: ${error.message}`);
    return error;
  }));
  for (const [i, driver] of drivers.entries()) {
    if (errors[i] instanceof BudgetError && !errors.some(isFatal)) errors[i] = await attempt(driver);
  }
  // While jobs are open, the cap is not reached for good.
  return errors.find(isFatal) ?? (drivers.some(({ pending }) => pending > 0) ? undefined : errors.find(Boolean));
}

/** Takes a manifest as far as it can go: collects its jobs, and submits what they left, each call at most once. */
export class Driver {
  readonly #session: Session;
  readonly #run: JudgeRun;
  readonly #options: DriverOptions;
  /** The places of the calls that this process will not submit, or not again. */
  readonly #submitted = new Set<number>();
  /** Those that a full queue refused. */
  readonly #turnedAway = new Set<number>();
  /** Items finished, for each job that was seen running. */
  readonly #done = new Map<Job, number>();
  readonly #retriesFailures: boolean;
  #mostOpen = Infinity;
  #mostItems: number;
  #lastSubmission = performance.now();

  constructor(session: Session, run: JudgeRun, options: DriverOptions) {
    this.#session = session;
    this.#run = run;
    this.#options = options;
    this.#mostItems = Math.min(options.jobSize ?? Infinity, session.remote.api.limits.items);
    // Otherwise a request that is always refused would keep a loop of --no-wait runs pending for ever.
    this.#retriesFailures = options.waitMs !== null || this.pending === 0;
  }

  /** The jobs that have not ended, in this batch and in the others that hold its calls. */
  get pending(): number {
    return [this.#session.batch, ...this.#run.waitedFor()].flatMap(({ openJobs }) => openJobs).length;
  }

  /** Ends when no job is open, or the wait is over. Throws a BudgetError if calls are left that can't be afforded. */
  async run(): Promise<void> {
    const { batch, pollMs, signal, reporter } = this.#session;
    const { waitMs, submit } = this.#options;
    const { tasks } = this.#run.plan;
    const progress = reporter.progress("waiting for jobs", waitMs === null ? 0 : tasks.length);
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
          tasks.length,
          running + tasks.filter((task) => ["answered", "kept"].includes(statusOf(task).is)).length,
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
    // Someone has just cancelled it, and would not want it back.
    if (wasRunning && job.state.startsWith("cancel")) job.calls.forEach((call) => this.#submitted.add(call));
    if (status.queueFull) this.#makeRoom(job.calls);
  }

  /** The provider turned these calls away unbilled: they wait for the open jobs, or with none go in smaller ones. */
  #makeRoom(calls: number[]): void {
    const open = this.#session.batch.openJobs.length;
    if (open === 0 && this.#mostItems === 1) {
      throw new UievalError("the provider's batch queue is full: run again later");
    }
    if (open === 0) this.#mostItems = Math.min(this.#mostItems, Math.ceil(calls.length / 2));
    this.#mostOpen = Math.max(1, open);
    for (const call of calls) {
      this.#submitted.delete(call);
      this.#turnedAway.add(call);
    }
  }

  #due(): Task[] {
    const statusOf = this.#run.statuses();
    return this.#run.plan.tasks.filter((task) => {
      const [status, place] = [statusOf(task), this.#session.batch.placeOf(task)];
      if (task.error || this.#submitted.has(place)) return false;
      if (status.is !== "failed") return status.is === "unsent";
      return this.#retriesFailures || this.#turnedAway.has(place) ||
        /^batch_(expired|abandoned)$/.test(status.error.code);
    });
  }

  /** Submits what is due and fits. Gives the reason if the cap on cost held something back. */
  async #submit(): Promise<Error | undefined> {
    const { batch, remote } = this.#session;
    if (this.#due().length === 0) return;
    try {
      // Another process may have bought some of them since this one last looked.
      await this.#run.read({ claim: true });
      this.#run.bill();
      const { tasks, refusal } = this.#run.billing.affordable(this.#due());
      for (const job of splitJobs(tasks, { ...remote.api.limits, items: this.#mostItems })) {
        if (batch.openJobs.length >= this.#mostOpen) break;
        await submitJob(this.#session, job);
        job.forEach((task) => this.#submitted.add(batch.placeOf(task)));
        this.#lastSubmission = performance.now();
      }
      return refusal;
    } catch (error) {
      if (error instanceof BudgetError) return error;
      // Gemini tells of a full queue by refusing to create.
      if (!(error instanceof ProviderError && error.code === "rate_limited" && batch.openJobs.length > 0)) throw error;
    } finally {
      this.#run.paid.release();
    }
  }
}
