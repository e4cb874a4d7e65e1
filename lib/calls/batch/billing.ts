import { lazy } from "../../base/lazy.ts";
import type { ItemOutcome } from "../../providers/batch-api.ts";
import type { Model } from "../../providers/model.ts";
import { findPricing, formatUsd, type Pricing, replyCost, roundUsd } from "../../providers/prices.ts";
import type { ModelReply } from "../../providers/request.ts";
import type { TokenEstimate } from "../../providers/tokens.ts";
import { makeUsage } from "../../providers/usage.ts";
import type { Charge } from "../../ratelimit/limited-model.ts";
import { BudgetError } from "../../run/ledger.ts";
import type { PaidRun } from "../../run/paid-run.ts";
import { shardName, WHOLE_RUN } from "../../run/shard.ts";
import { migrateJob } from "../../store/migrate.ts";
import type { ResultRecord } from "../../store/records.ts";
import { type Call, estimateCall } from "../call.ts";
import type { CallPlan } from "../call-run.ts";
import { isOpen, type Job } from "./manifest.ts";
import type { BatchState } from "./state.ts";

/** Posts batch jobs to a run's ledger. A job counts at its ceiling until its real cost is known. */
export class JobBilling {
  readonly pricing: Pricing | null;
  /** The estimate for the largest call, which is used for an earlier call whose ceiling was not recorded. */
  readonly largestCall: () => TokenEstimate;
  readonly #paid: PaidRun<ResultRecord>;
  readonly #model: Model;

  constructor(paid: PaidRun<ResultRecord>, { settings, calls }: CallPlan, pricing: Pricing | null) {
    this.pricing = pricing;
    this.largestCall = lazy(() =>
      calls.map(estimateCall).reduce((a, b) => b.ceiling.total_tokens > a.ceiling.total_tokens ? b : a, NO_TOKENS)
    );
    this.#paid = paid;
    this.#model = settings.model;
  }

  /** Returns as many of the calls, in order, as fit under the cost cap. `refusal` is set if that is not all of them. */
  affordable(due: Call[]): { calls: Call[]; refusal?: BudgetError } {
    let left = this.#paid.ledger.leftNow();
    if (left === Infinity) return { calls: due };
    const fitting = due.findIndex((call) => roundUsd(left -= this.#ceiling(call)) < 0);
    if (fitting < 0) return { calls: due };
    const next = formatUsd(this.#ceiling(due[fitting]));
    const spare = formatUsd(Math.max(0, roundUsd(left + this.#ceiling(due[fitting]))));
    return {
      calls: due.slice(0, fitting),
      refusal: new BudgetError(`--max-cost reached: ${spare} is left, and the next call could cost ${next}`),
    };
  }

  ceilingOf(calls: Call[]): NonNullable<Job["ceiling"]> {
    const sum = (amount: (call: Call) => number) => calls.reduce((total, call) => total + amount(call), 0);
    return {
      usd: this.pricing && roundUsd(sum((call) => this.#ceiling(call))),
      usage: makeUsage(
        sum((call) => estimateCall(call).ceiling.prompt_tokens),
        sum((call) => estimateCall(call).ceiling.completion_tokens),
      ),
    };
  }

  /** Reserves a job's ceiling before it is created. Throws a BudgetError if another process has used the money up. */
  async hold(job: Job): Promise<void> {
    await this.#paid.ledger.hold({ model: this.#model.name, ...job.ceiling! }, { name: ledgerName(job) });
  }

  /** Frees the money reserved for a job that turned out not to exist. */
  release(job: Job): void {
    if (this.#paid.ledger.isFinal(ledgerName(job)) === false) this.#post(job, { usd: 0 }, true);
  }

  /** Posts each job of a batch: at its ceiling while it is open or abandoned, and otherwise at what its replies cost. */
  update(batch: BatchState): void {
    const { provider, model_id: id } = batch.manifest.settings;
    const pricing = id === this.#model.id ? this.pricing : findPricing({ provider, id, name: id }, {}, true);
    for (const job of batch.manifest.jobs) {
      const final = !isOpen(job) && job.state !== "abandoned";
      const posted = this.#paid.ledger.isFinal(ledgerName(job));
      if (posted || posted === final) continue;
      const { length } = job.calls;
      const { ceiling, isBilledFromStore } = migrateJob<Omit<Charge, "model">>(
        job,
        () => ({ usd: pricing && pricing.ceiling(this.largestCall()) * length }),
      );
      if (!final) {
        this.#post(job, ceiling, false);
        continue;
      }
      const isCounted = (place: number) =>
        isBilledFromStore && this.#paid.reply({ ...batch.manifest.calls[job.calls[place]], model: this.#model.name });
      const replies = batch.answers.of(job).flatMap((outcome, place) =>
        isCounted(place) ? [] : outcome?.reply ?? (mayBeBilled(job, outcome) ? UNKNOWN_USAGE : [])
      );
      const sum = (amount: (reply: ModelReply) => number) => replies.reduce((total, reply) => total + amount(reply), 0);
      const tokens = (part: "prompt_tokens" | "completion_tokens") =>
        sum(({ usage }) => usage?.[part] ?? (ceiling.usage?.[part] ?? 0) / length);
      const usd = pricing &&
        roundUsd(sum((reply) => replyCost(pricing, reply) ?? (ceiling.usd ?? pricing.cost(ceiling.usage!)) / length));
      this.#post(job, {
        usd: replies.length > 0 ? usd : 0,
        usage: makeUsage(tokens("prompt_tokens"), tokens("completion_tokens")),
      }, true);
    }
  }

  #ceiling(call: Call): number {
    return this.pricing!.ceiling(estimateCall(call));
  }

  #post(job: Job, charge: Omit<Charge, "model">, final: boolean): void {
    this.#paid.ledger.post({
      ...charge,
      call: ledgerName(job),
      model: this.#model.name,
      shard: shardName(WHOLE_RUN),
      final,
    });
  }
}

const UNKNOWN_USAGE: ModelReply = { text: "", refusal: null, truncated: false, usage: null, responseModel: null };

/** Whether a request without a reply may have been billed: its reply was broken, or a completed job left it out. */
function mayBeBilled({ state }: Job, outcome?: ItemOutcome): boolean {
  return outcome ? outcome.error?.code === "bad_response" : state === "completed";
}

const NO_TOKENS = { expected: makeUsage(0, 0), ceiling: makeUsage(0, 0) };

/** A job's name in the ledger. It includes the time, because a label is reused if its job turns out not to exist. */
function ledgerName({ label, at }: Job): string {
  return `${label} ${at}`;
}
