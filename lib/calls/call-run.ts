import { resolve } from "node:path";
import { lazy } from "../base/lazy.ts";
import { findPricing, type Pricing, type Quote, quoteCalls, replyCost } from "../providers/prices.ts";
import { compareIds, differences, type RunKind } from "../run/identity.ts";
import type { Listing } from "../run/journal.ts";
import { type PaidListing, PaidRun, type PaidRunOptions, type ReconcileOptions } from "../run/paid-run.ts";
import type { ResultRecord } from "../store/records.ts";
import { JobBilling } from "./batch/billing.ts";
import type { ManifestOptions } from "./batch/locate-manifest.ts";
import { OtherBatches } from "./batch/other-batches.ts";
import type { Session } from "./batch/remote.ts";
import type { BatchState, BatchStatus } from "./batch/state.ts";
import { type Call, callInputs, type CallOptions, type CallOutcome, estimateCall } from "./call.ts";
import type { CallSettings } from "./settings.ts";

export interface CallRunOptions
  extends CallOptions, PaidRunOptions, Pick<ManifestOptions, "outputDir" | "manifestPath"> {
  /** With `resume`, send the requests whose inputs have changed again, instead of refusing to resume. @default false */
  redoChanged?: boolean;
}

/** The calls that one process makes to one model. */
export interface CallPlan<C extends Call = Call> {
  settings: CallSettings;
  calls: C[];
  /** The fields of the run record. */
  listing: Listing;
}

/** One model's calls, with the options that apply to that model. */
export interface ModelCalls<Plan, Options> {
  plan: Plan;
  options: Options;
}

/** The constructor of a kind's subclass of {@link CallRun}. */
export type CallRunClass<Plan extends CallPlan, Result> = new (
  plan: Plan,
  baseUrl: string,
  options: CallRunOptions,
  batch?: BatchState,
) => CallRun<Plan, ResultRecord, Result>;

/** A call's state: it has a result in the store (`kept`), or else some state in a batch. */
export type CallStatus<R> = BatchStatus | { is: "kept"; record: R };

/** Sorts models into the order in which every process takes their locks, so that two processes can't deadlock. */
export function inLockOrder<T extends { plan: CallPlan }>(models: readonly T[]): T[] {
  return models.toSorted((a, b) => compareIds(a.plan.settings.model.name, b.plan.settings.model.name));
}

/**
 * One process's calls to one model, live or in batches. It finds out which calls are already paid for, in the store or in
 * a batch, and records new results. Each kind of run subclasses it to say what its results and records are.
 */
export abstract class CallRun<
  Plan extends CallPlan = CallPlan,
  R extends ResultRecord = ResultRecord,
  Result = unknown,
> {
  /** The words for progress messages, such as "judging", "verdict" and "verdicts". */
  abstract readonly words: { activity: string; result: string; results: string };
  readonly plan: Plan;
  readonly paid: PaidRun<R>;
  readonly pricing: Pricing | null;
  readonly billing: JobBilling;
  readonly others: OtherBatches;
  protected readonly options: CallRunOptions;
  protected readonly listing: Listing;
  /** The other models that this process calls in the same run. */
  protected readonly peers: string[];
  /** The stored replies that need no new call. */
  protected kept = new Map<Plan["calls"][number], R>();
  readonly #kind: RunKind<R>;
  readonly #batch?: BatchState;
  #hasBegun = false;

  /** @param batch the manifest to submit jobs from; absent for live calls */
  constructor(kind: RunKind<R>, plan: Plan, baseUrl: string, options: CallRunOptions, batch?: BatchState) {
    const { model } = plan.settings;
    this.plan = plan;
    this.options = options;
    this.pricing = findPricing(model, options, batch !== undefined);
    this.paid = new PaidRun(kind, options);
    this.billing = new JobBilling(this.paid, plan, findPricing(model, options, true));
    this.others = new OtherBatches(plan, baseUrl, this.paid, options, batch);
    const settings = { ...plan.listing.settings, base_url: baseUrl };
    this.listing = { ...plan.listing, settings, manifest: batch && resolve(batch.path) };
    this.peers = options.panel?.filter((name) => name !== model.name) ?? [];
    this.#kind = kind;
    this.#batch = batch;
  }

  /** Makes the result of a call from its reply or error. */
  abstract newResult(call: Plan["calls"][number], outcome: CallOutcome): Result;

  /** Makes the result of a call from its stored record. */
  protected abstract storedResult(call: Plan["calls"][number], record: R): Result;

  /** Records a result. One that `isOld` was paid for earlier, and is skipped if the store already has it. */
  abstract save(call: Plan["calls"][number], result: Result, options?: { isOld?: boolean }): void;

  /** Sets `kept`, using `paid.reconcile`. Throws a ValidationError if the run has results of other inputs or settings. */
  protected abstract reconcile(
    listing: PaidListing<Plan["calls"][number]>,
    options: ReconcileOptions<Plan["calls"][number]>,
  ): void;

  /** Reads the store and the run's batches. With `claim`, no other process can send these calls until `paid.release`. */
  async read({ claim }: { claim: boolean }): Promise<void> {
    const { paid, plan: { calls } } = this;
    await (claim ? paid.claim(calls) : paid.read());
    await this.others.read();
    if (!this.#hasBegun) {
      const redoes = this.options.redoChanged ? () => true : undefined;
      const options = { inputsOf: callInputs, elsewhere: this.others.unrecorded(), redoes };
      return this.reconcile({ ...this.listing, items: calls }, options);
    }
    for (const call of this.options.resume ? calls : []) {
      const reply = paid.reply(call);
      if (reply && differences(this.#kind.paid!.inputs(reply), callInputs(call)).length === 0) {
        this.kept.set(call, reply);
      }
    }
  }

  /** Writes the run record and opens the ledger. */
  begin(): void {
    this.paid.warnOfRepeats(this.due());
    this.paid.begin(
      this.listing,
      ({ usage }) =>
        (usage?.total_tokens ? this.pricing?.cost(usage) : this.pricing?.ceiling(this.billing.largestCall())) ?? 0,
    );
    this.#hasBegun = true;
    this.bill();
  }

  /** Posts the current cost of the run's batch jobs to the ledger. */
  bill(): void {
    // Another model of the panel posts its own jobs, at its own prices.
    const isPeers = ({ manifest }: BatchState) =>
      this.paid.runRecords.some(({ settings }) =>
        this.peers.includes(settings.model as string) && settings.model_id === manifest.settings.model_id &&
        settings.provider === manifest.settings.provider
      );
    if (this.#batch) this.billing.update(this.#batch);
    for (const batch of this.others.ofRun) if (!isPeers(batch)) this.billing.update(batch);
  }

  /** Returns a function that gives any call's present status. */
  statuses(): (call: Call) => CallStatus<R> {
    const inOurBatch = this.#batch?.statuses();
    const inOtherBatches = this.others.statuses();
    return (call) => {
      const record = this.kept.get(call);
      if (record) return { is: "kept", record };
      const status = inOurBatch?.(call) ?? { is: "unsent" };
      return status.is === "answered" || status.is === "pending" ? status : inOtherBatches(call) ?? status;
    };
  }

  /** Returns the other batches in which some of our calls are pending. */
  awaitedBatches(): BatchState[] {
    return this.others.awaitedBy(lazy(() => this.#callsThatAre("pending")));
  }

  /** Downloads the results of the other batches' jobs that have ended. */
  async collectOthers(session: Omit<Session, "batch">): Promise<void> {
    const awaited = this.awaitedBatches();
    if (awaited.length > 0) await this.others.collect(awaited, session);
    this.bill();
  }

  /** Counts the calls that are answered or pending in other batches. */
  countInOtherBatches(): number {
    const inOurBatch = this.#batch?.statuses();
    const statusOf = this.statuses();
    return this.#callsThatAre("answered", "pending").filter((call) => statusOf(call).is !== inOurBatch?.(call).is)
      .length;
  }

  /** Returns the calls that have not been paid for. */
  due(): Plan["calls"][number][] {
    return this.#callsThatAre("unsent", "failed");
  }

  /** Estimates the cost of the calls that are due and can be sent. */
  quote(): Quote {
    return quoteCalls([[this.pricing, this.due().filter(({ error }) => !error).map(estimateCall)]]);
  }

  /** Returns the results that are already paid for, in the order of the calls. A reply is kept even if its images are gone. */
  paidResults(): Map<Plan["calls"][number], Result> {
    const statusOf = this.statuses();
    const results = new Map<Plan["calls"][number], Result>();
    for (const call of this.plan.calls) {
      const status = statusOf(call);
      if (status.is === "kept") results.set(call, this.storedResult(call, status.record));
      if (status.is !== "answered") continue;
      const { reply } = status;
      const imageHashes = call.imageHashes.includes(undefined)
        ? status.imageHashes ?? call.imageHashes
        : call.imageHashes;
      const outcome = { reply, costUsd: replyCost(this.billing.pricing, reply) };
      results.set(call, this.newResult({ ...call, imageHashes }, outcome));
    }
    return results;
  }

  #callsThatAre(...states: CallStatus<R>["is"][]): Plan["calls"][number][] {
    const statusOf = this.statuses();
    return this.plan.calls.filter((call) => states.includes(statusOf(call).is));
  }
}
