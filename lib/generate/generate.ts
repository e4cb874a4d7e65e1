import { PassThrough } from "node:stream";
import { reasonOf, UievalError, ValidationError } from "../base/errors.ts";
import { callInBatches, quoteBatches } from "../calls/batch/batch-run.ts";
import { asKeyError, type CallError, findEndpoint } from "../calls/call.ts";
import { callLive, type CallsEnded, quoteLive } from "../calls/live.ts";
import { findPricing, type Quote, quoteCalls, sumQuotes } from "../providers/prices.ts";
import { ItemMap } from "../run/identity.ts";
import { BudgetError } from "../run/ledger.ts";
import { PaidRun } from "../run/paid-run.ts";
import { forEachConcurrently } from "../run/stop.ts";
import {
  callOptions,
  estimateRevision,
  type GenerateOptions,
  type GeneratePlan,
  planGeneration,
  revisionCall,
  revisionHash,
} from "./plan.ts";
import { GENERATE_RUN, type Generated, type GenerateRecord, readReply } from "./record.ts";
import { Renders } from "./renders.ts";
import { type GenerateCall, RoundRun } from "./run.ts";
import { onOwnServer } from "./settings.ts";

/** A candidate's last round, or the reason that it has none yet. */
export type Candidate =
  & { id: string; repeat: number }
  & (
    | Pick<Generated, "round" | "truncated" | "refused" | "model" | "usage" | "cost_usd" | "prompt_sha256"> & {
      reply: string;
      error?: undefined;
    }
    | { error: CallError }
  );

/**
 * Asks a model to write the code for each screenshot or task, and saves every reply in the store. Calling it again with
 * the same `run` requests only what is missing, also after raising `repeat` or `revise`.
 *
 * @returns The run's name, and each candidate's last round. A candidate that is unfinished has an `error` instead.
 * @throws {ValidationError} For a bad option or input, before anything is sent; or if `run` was made from other inputs.
 * @throws {AuthenticationError} If the key is missing or rejected.
 *
 * @example
 * ```ts
 * import { generate } from "uieval";
 *
 * const { candidates } = await generate({ model: "gpt-6-luna", gtDir: "screenshots", store: "store", maxCost: 5 });
 * ```
 */
export async function generate(options: GenerateOptions): Promise<{ run: string; candidates: Candidate[] }> {
  const generation = await Generation.open(options);
  try {
    const { stopped } = await generation.run();
    if (stopped !== undefined && !(stopped instanceof BudgetError)) throw asKeyError(stopped);
    return { run: generation.name, candidates: generation.plan.calls.map((call) => generation.candidate(call)) };
  } finally {
    await generation.close();
  }
}

/** One process's part of a `generate` run, from checking its inputs to its last round. */
export class Generation {
  readonly name: string;
  readonly plan: GeneratePlan;
  /** The results so far, by id, repeat and round. */
  readonly results = new ItemMap<Generated>();
  readonly #options: ReturnType<typeof callOptions>;
  readonly #renders: Renders;
  /** The run as it was in the store when this process started. */
  readonly #stored: PaidRun<GenerateRecord>;
  /** Why the candidates without a result or an error of their own are unfinished. */
  #whyUnfinished: CallError = { code: "not_sent", message: "the run stopped before this request was sent" };

  /** Reads and checks the inputs. Nothing is sent, and with `dryRun` nothing is written. */
  static async open(given: GenerateOptions, { dryRun = false } = {}): Promise<Generation> {
    if (typeof given.store !== "string") {
      throw new ValidationError("store: name the folder in which to save the replies");
    }
    const options = { ...given, ...onOwnServer(given) };
    const stored = new PaidRun(GENERATE_RUN, options);
    const { env, reporter, store, signal } = options;
    const renders = new Renders({ ...options.render, env, reporter }, dryRun ? undefined : store, signal);
    try {
      const plan = await planGeneration(options, renders);
      // A server that takes no key sends no bill, so the cap needs no price for it.
      if (
        options.hasKey === false && options.maxCost !== undefined &&
        !findPricing(plan.settings.model, { ...options, maxCost: undefined })
      ) {
        reporter?.log("info", `--max-cost does not count ${options.model}, whose server takes no key`);
        options.maxCost = undefined;
      }
      if (!dryRun) await findEndpoint(plan.settings.model, options);
      if (!dryRun && plan.revise > 0) await renders.open();
      await stored.read();
      return new Generation(plan, callOptions({ ...options, run: stored.name }), renders, stored);
    } catch (error) {
      await renders.close();
      throw error;
    }
  }

  private constructor(
    plan: GeneratePlan,
    options: ReturnType<typeof callOptions>,
    renders: Renders,
    stored: PaidRun<GenerateRecord>,
  ) {
    this.name = options.run;
    this.plan = plan;
    this.#options = options;
    this.#renders = renders;
    this.#stored = stored;
  }

  /** Whether this run's calls count under `maxCost`. */
  get isCapped(): boolean {
    return this.#options.maxCost !== undefined;
  }

  /** Estimates the cost of the calls that all rounds still need. Throws a ValidationError if the run can't be resumed. */
  async quote(): Promise<Quote> {
    const firstRound = { plan: this.plan, options: this.#options };
    const first = this.#options.batch
      ? (await quoteBatches(RoundRun, [firstRound]))[0][1]
      : await quoteLive(RoundRun, firstRound);
    const revisions = this.plan.calls.flatMap((call) => {
      let round = 0;
      let reply = this.#storedReply(call, 0, call.promptHash);
      while (
        reply && round < this.plan.revise &&
        (reply = this.#storedReply(call, round + 1, revisionHash(call.task, reply)))
      ) round++;
      return Array(this.plan.revise - round).fill(estimateRevision(call));
    });
    const pricing = findPricing(this.plan.settings.model, this.#options, this.#options.batch);
    return sumQuotes([first, quoteCalls([[pricing, revisions]])]);
  }

  /**
   * Runs the rounds one after another. Each reply is rendered for its revision while the round's other calls go on.
   *
   * @param onResult gets each result of each round, old or new, once it is in the store
   * @param capSharedWith other runs whose cost counts under the same `maxCost`
   */
  async run(
    onResult?: (result: Generated) => void | Promise<void>,
    capSharedWith: string[] = [],
  ): Promise<Omit<CallsEnded, "run">> {
    let { calls } = this.plan;
    let options = { ...this.#options, capSharedWith };
    for (let round = 0;; round++) {
      const toRevise = new PassThrough({ objectMode: true });
      const revisions = this.#planRevisions(toRevise);
      // The error is thrown below, once the calls in flight are saved.
      revisions.catch(() => {});
      const take = async (result: Generated) => {
        this.results.set(result, result);
        if (!result.error && round < this.plan.revise) toRevise.write(result);
        await onResult?.(result);
      };
      const model = { plan: { ...this.plan, calls }, options };
      let ended: Omit<CallsEnded, "run">;
      try {
        // A round that is already in the store needs no batch. Its calls are "made" live, which sends nothing.
        if (options.batch && calls.some((call) => !this.#storedReply(call, round, call.promptHash))) {
          const batch = ended = await callInBatches(RoundRun, [model]);
          for (const result of batch.results) await take(result);
          options = { ...options, adopt: undefined, abandon: undefined };
        } else ended = await callLive(RoundRun, [model], take);
        toRevise.end();
        if (ended.stopped === undefined && ended.pending === 0) calls = await revisions;
      } catch (error) {
        if (round === 0 && this.results.values().length === 0) throw error;
        ended = { pending: 0, stopped: error };
      } finally {
        toRevise.destroy();
      }
      if (ended.pending > 0) this.#whyUnfinished = { code: "batch_pending", message: "its batch job has not ended" };
      if (ended.stopped instanceof UievalError) this.#whyUnfinished.message = reasonOf(ended.stopped);
      if (ended.stopped !== undefined || ended.pending > 0 || round === this.plan.revise || calls.length === 0) {
        return ended;
      }
    }
  }

  /** Returns a candidate's last round, or the reason that it has none. */
  candidate({ id, model, repeat }: Pick<Generated, "id" | "model" | "repeat">): Candidate {
    for (let round = 0;; round++) {
      const result = this.results.get({ id, model, repeat, round });
      if (!result || result.error) return { id, repeat, error: result?.error ?? this.#whyUnfinished };
      if (round < this.plan.revise) continue;
      const { truncated, refused, usage, cost_usd, prompt_sha256 } = result;
      return { id, repeat, round, reply: readReply(result), truncated, refused, model, usage, cost_usd, prompt_sha256 };
    }
  }

  close(): Promise<void> {
    return this.#renders.close();
  }

  /** Renders replies as they arrive, and returns the calls that revise them, in the order of the candidates. */
  async #planRevisions(replies: AsyncIterable<Generated>): Promise<GenerateCall[]> {
    const firstCalls = new ItemMap<GenerateCall>();
    for (const call of this.plan.calls) firstCalls.set(call, call);
    const revisions = new Map<GenerateCall, GenerateCall>();
    await forEachConcurrently(replies, async (previous) => {
      const first = firstCalls.get({ ...previous, round: 0 })!;
      const isStored = this.#storedReply(first, previous.round + 1, revisionHash(first.task, previous)) !== undefined;
      const feedback = isStored ? undefined : await this.#renders.ofReply(first.task, readReply(previous));
      revisions.set(first, revisionCall(first, previous, feedback));
    }, { limit: this.#renders.concurrency, signal: this.#options.signal });
    return this.plan.calls.flatMap((first) => revisions.get(first) ?? []);
  }

  /** Finds a candidate's stored reply to these inputs. */
  #storedReply(call: GenerateCall, round: number, inputsHash: string): Generated | undefined {
    return this.#stored.replies({ ...call, round }).map(({ value }) => value).findLast((reply) =>
      reply.inputs_sha256 === inputsHash && reply.image_sha256.join() === call.imageHashes.join()
    );
  }
}
