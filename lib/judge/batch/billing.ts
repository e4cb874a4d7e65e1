import { lazy } from "../../base/lazy.ts";
import type { ItemOutcome } from "../../providers/batch-api.ts";
import type { Model } from "../../providers/model.ts";
import { costOf, formatUsd, type Pricing, pricingOf, roundUsd } from "../../providers/prices.ts";
import type { ModelReply } from "../../providers/request.ts";
import type { TokenEstimate } from "../../providers/tokens.ts";
import { usageOf } from "../../providers/usage.ts";
import type { Charge } from "../../ratelimit/limited-model.ts";
import { BudgetError } from "../../run/ledger.ts";
import type { PaidRun } from "../../run/paid-run.ts";
import { shardName, WHOLE_RUN } from "../../run/shard.ts";
import { migrateJob } from "../../store/migrate.ts";
import { estimateTask, type Plan, type Task } from "../plan.ts";
import type { JudgeRecord } from "../record.ts";
import { isOpen, type Job } from "./manifest.ts";
import type { BatchState } from "./state.ts";

/** Posts jobs to a run's ledger: at their ceiling for as long as it is not known what they cost. */
export class JobBilling {
  readonly pricing: Pricing | null;
  /** Stands in for a call whose own ceiling was not recorded. */
  readonly largest: () => TokenEstimate;
  readonly #paid: PaidRun<JudgeRecord>;
  readonly #model: Model;

  constructor(paid: PaidRun<JudgeRecord>, { settings, tasks }: Plan, pricing: Pricing | null) {
    this.pricing = pricing;
    this.largest = lazy(() =>
      tasks.map(estimateTask).reduce((a, b) => b.ceiling.total_tokens > a.ceiling.total_tokens ? b : a, NO_TOKENS)
    );
    this.#paid = paid;
    this.#model = settings.model;
  }

  /** The first of these calls whose ceilings fit under the cap. `refusal` says why the next doesn't. */
  affordable(due: Task[]): { tasks: Task[]; refusal?: BudgetError } {
    let left = this.#paid.ledger.leftNow();
    if (left === Infinity) return { tasks: due };
    const fitting = due.findIndex((task) => roundUsd(left -= this.#ceiling(task)) < 0);
    if (fitting < 0) return { tasks: due };
    const next = formatUsd(this.#ceiling(due[fitting]));
    const spare = formatUsd(Math.max(0, roundUsd(left + this.#ceiling(due[fitting]))));
    return {
      tasks: due.slice(0, fitting),
      refusal: new BudgetError(`--max-cost reached: ${spare} is left, and the next call could cost ${next}`),
    };
  }

  ceilingOf(tasks: Task[]): NonNullable<Job["ceiling"]> {
    const sum = (amount: (task: Task) => number) => tasks.reduce((total, task) => total + amount(task), 0);
    return {
      usd: this.pricing && roundUsd(sum((task) => this.#ceiling(task))),
      usage: usageOf(
        sum((task) => estimateTask(task).ceiling.prompt_tokens),
        sum((task) => estimateTask(task).ceiling.completion_tokens),
      ),
    };
  }

  /** Before a job is created. Throws a BudgetError if another process has taken the money. */
  async hold(job: Job): Promise<void> {
    await this.#paid.ledger.hold({ model: this.#model.name, ...job.ceiling! }, { name: callOf(job) });
  }

  /** For a job that is known not to exist. */
  release(job: Job): void {
    if (this.#paid.ledger.isFinal(callOf(job)) === false) this.#post(job, { usd: 0 }, true);
  }

  update(batch: BatchState): void {
    const { provider, model_id: id } = batch.manifest.settings;
    const pricing = id === this.#model.id ? this.pricing : pricingOf({ provider, id, name: id }, {}, true);
    for (const job of batch.manifest.jobs) {
      const final = !isOpen(job) && job.state !== "abandoned";
      const posted = this.#paid.ledger.isFinal(callOf(job));
      if (posted || posted === final) continue;
      const { length } = job.calls;
      const { ceiling, isBilledFromStore } = migrateJob<Omit<Charge, "model">>(
        job,
        () => ({ usd: pricing && pricing.ceiling(this.largest()) * length }),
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
        roundUsd(sum((reply) => costOf(pricing, reply) ?? (ceiling.usd ?? pricing.cost(ceiling.usage!)) / length));
      this.#post(job, {
        usd: replies.length > 0 ? usd : 0,
        usage: usageOf(tokens("prompt_tokens"), tokens("completion_tokens")),
      }, true);
    }
  }

  #ceiling(task: Task): number {
    return this.pricing!.ceiling(estimateTask(task));
  }

  #post(job: Job, charge: Omit<Charge, "model">, final: boolean): void {
    this.#paid.ledger.post({
      ...charge,
      call: callOf(job),
      model: this.#model.name,
      shard: shardName(WHOLE_RUN),
      final,
    });
  }
}

const UNKNOWN_USAGE: ModelReply = { text: "", refusal: null, truncated: false, usage: null, responseModel: null };

/** A reply that the provider broke off, or that a finished job lost, has been worked on. */
function mayBeBilled({ state }: Job, outcome?: ItemOutcome): boolean {
  return outcome ? outcome.error?.code === "bad_response" : state === "completed";
}

const NO_TOKENS = { expected: usageOf(0, 0), ceiling: usageOf(0, 0) };

/** A label is used again if its job turns out not to exist. */
function callOf({ label, at }: Job): string {
  return `${label} ${at}`;
}
