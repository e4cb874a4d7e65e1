import { setMaxListeners } from "node:events";
import { type Reporter, SILENT, warnOnce } from "../base/reporter.ts";
import { connect, type Connection, explainFatal } from "../providers/connect.ts";
import type { Endpoint } from "../providers/endpoint.ts";
import type { Model } from "../providers/model.ts";
import { type Pricing, replyCost } from "../providers/prices.ts";
import { type ErrorCode, ProviderError } from "../providers/provider-error.ts";
import { PROVIDERS } from "../providers/providers.ts";
import type { ModelReply, ModelRequest } from "../providers/request.ts";
import { estimateTokens, type TokenEstimate } from "../providers/tokens.ts";
import type { Usage } from "../providers/usage.ts";
import { Limiter, type Limits } from "./limiter.ts";
import { type Clock, DEFAULT_MAX_RETRIES, delayAfter, REAL_CLOCK, retry } from "./retry.ts";

export const DEFAULT_TIMEOUT_SECONDS = 120;
const MAX_RATE_LIMIT_WAIT_MS = 3_600_000;

/** A model is given up on after this many calls in a row fail, retries included, with one of the codes below. */
const MAX_CONSECUTIVE_FAILURES = 16;
const OUTAGE_CODES: ErrorCode[] = ["unreachable", "not_found", "rate_limited"];

/** What a call cost, or may cost. */
export interface Charge {
  model: string;
  /** Null if the model had no known price. */
  usd: number | null;
  /** The tokens, from which the cost can be computed once a price is known. */
  usage?: Usage;
}

export interface ReserveOptions {
  timeoutMs: number;
  /** The server may bill more than the ceiling, for example for thinking. Under a cap, its first call runs alone. */
  isUnproven?: boolean;
  signal?: AbortSignal;
}

/** Tracks the cost of calls and keeps it under a cap. Several models may share a budget. */
export interface Budget {
  /** Reserves a call's maximum cost, or throws if it does not fit. Call the returned function with the real cost. */
  reserve(ceiling: Charge, options: ReserveOptions): Promise<(spent: Charge) => void>;
}

export interface LimitedModelOptions extends Limits {
  pricing?: Pricing | null;
  budget?: Budget;
  maxRetries?: number;
  /** The time limit for one attempt, in seconds. */
  timeout?: number;
  /** Rejects the calls that have not been sent. */
  signal?: AbortSignal;
  /** Aborts the calls in flight. */
  deadline?: AbortSignal;
  reporter?: Reporter;
  clock?: Clock;
}

export interface PaidReply extends ModelReply {
  /** Null if the price or the usage is not known. */
  costUsd: number | null;
  /** The duration of the successful attempt, excluding time in the queue. */
  latencyMs: number;
}

/** Calls a model within rate limits and a budget, with retries. Share one instance among all callers of a model. */
export class LimitedModel {
  readonly model: Model;
  readonly #connection: Connection;
  readonly #options: LimitedModelOptions;
  readonly #clock: Clock;
  readonly #reporter: Reporter;
  readonly #limiter: Limiter;
  readonly #forecast = new TokenForecast();
  /** Aborted, with the reason, when no more attempts may start. */
  readonly #stop = new AbortController();
  #tickets = 0;
  #consecutiveFailures = 0;
  #givenUp: ProviderError | null = null;
  /** When the current spell of rate limiting began, and how many pauses it has caused. Any reply resets it to null. */
  #limited: { since: number; pauses: number } | null = null;
  readonly #warn: (message: string) => void;

  /** Loads the model's SDK without sending a request. */
  static async open(model: Model, endpoint: Endpoint, options: LimitedModelOptions = {}): Promise<LimitedModel> {
    return new LimitedModel(model, await connect(model, endpoint), options);
  }

  constructor(model: Model, connection: Connection, options: LimitedModelOptions = {}) {
    const { signal, clock = REAL_CLOCK, reporter = SILENT } = options;
    this.model = model;
    this.#connection = connection;
    this.#options = options;
    this.#clock = clock;
    this.#reporter = reporter;
    this.#warn = warnOnce(reporter);
    this.#limiter = new Limiter(options, clock);
    setMaxListeners(0, this.#stop.signal);
    if (signal?.aborted) this.stop(signal.reason);
    else signal?.addEventListener("abort", () => this.stop(signal.reason), { once: true });
  }

  /** The error that unsent calls throw once the model has been given up on. It is not `fatal`. */
  get givenUp(): ProviderError | null {
    return this.#givenUp;
  }

  /**
   * Waits for the limiter, calls the model and retries transient errors. Throws a ProviderError, a BudgetError or the
   * signal's reason. After a `fatal` ProviderError, unsent calls throw that error. After 16 calls in a row find no
   * server or model, or stay rate limited, unsent calls throw {@link givenUp}.
   */
  async call(request: ModelRequest): Promise<PaidReply> {
    const estimate = estimateTokens(this.model, request);
    const ticket = this.#tickets++;
    try {
      const reply = await retry(() => this.#try(request, estimate, ticket), {
        // A rate limit affects every call, so the limiter does the waiting and this call keeps its retries.
        onRateLimit: () => this.#mayWaitForLimit(),
        maxRetries: this.#options.maxRetries,
        signal: this.#stop.signal,
        clock: this.#clock,
        onRetry: ({ message }, ms) => this.#log("verbose", `${message}; trying again in ${(ms / 1000).toFixed(1)} s`),
      });
      this.#consecutiveFailures = 0;
      return reply;
    } catch (error) {
      if (error instanceof ProviderError) this.#countFailure(error);
      throw error;
    }
  }

  /** Makes every unsent call throw `reason`. Calls in flight continue. */
  stop(reason: unknown): void {
    this.#stop.abort(reason);
  }

  async #try(request: ModelRequest, estimate: TokenEstimate, ticket: number): Promise<PaidReply> {
    const { budget, pricing = null, timeout = DEFAULT_TIMEOUT_SECONDS, deadline } = this.#options;
    const { signal } = this.#stop;
    const model = this.model.name;
    const timeoutMs = timeout * 1000;
    const permit = await this.#limiter.acquire(() => this.#forecast.tokens(estimate), { signal, ticket });
    const nothing = { tokens: 0, charge: { model, usd: 0 } as Charge };
    let used = nothing;
    let settle: ((spent: Charge) => void) | undefined;
    try {
      const ceiling = { model, usd: pricing && pricing.ceiling(estimate), usage: estimate.ceiling };
      const isUnproven = !PROVIDERS[this.model.provider].defaultUrl;
      settle = await budget?.reserve(ceiling, { timeoutMs, signal, isUnproven });
      signal.throwIfAborted();
      // A call that was sent counts at its ceiling until the provider reports its usage.
      used = { tokens: estimate.expected.total_tokens, charge: ceiling };
      const started = this.#clock.now();
      const reply = await this.#connection(request, { timeoutMs, signal: deadline });
      const latencyMs = Math.round(this.#clock.now() - started);
      const { usage } = reply;
      const costUsd = replyCost(pricing, reply);
      if (usage) used = { tokens: usage.total_tokens, charge: { model, usd: costUsd, usage } };
      this.#forecast.learn(estimate, usage?.total_tokens ? usage : estimate.expected);
      this.#limited = null;
      for (const [name, sent] of Object.entries(reply.adjusted ?? {})) {
        this.#warn(`${model} does not take ${name}, which is ${sent ? `sent as ${sent}` : "left out"}`);
      }
      this.#log("http", `${used.tokens} tokens in ${latencyMs} ms`);
      return { ...reply, costUsd, latencyMs };
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      if (error.mayBeBilled) this.#forecast.learn(estimate, estimate.expected);
      else used = nothing;
      if (error.code === "rate_limited") this.#pause(error);
      if (!error.fatal) throw error;
      this.stop(explainFatal(this.model, error));
      throw signal.reason;
    } finally {
      settle?.(used.charge);
      permit.release(used.tokens);
    }
  }

  #countFailure({ code, message }: ProviderError): void {
    if (this.#stop.signal.aborted) return;
    this.#consecutiveFailures = OUTAGE_CODES.includes(code) ? this.#consecutiveFailures + 1 : 0;
    if (this.#consecutiveFailures < MAX_CONSECUTIVE_FAILURES) return;
    const reason = `not sent, after ${MAX_CONSECUTIVE_FAILURES} failures in a row: ${message}`;
    this.#givenUp = new ProviderError(code, reason);
    this.stop(this.#givenUp);
  }

  /** Pauses every call to this model. The pause grows each time until a reply arrives. */
  #pause(error: ProviderError): void {
    const limited = this.#limited ??= { since: this.#clock.now(), pauses: 0 };
    if (!this.#mayWaitForLimit()) return;
    const ms = delayAfter(error, limited.pauses);
    if (!this.#limiter.pause(ms)) return;
    this.#log(limited.pauses++ === 0 ? "info" : "verbose", `rate limited; pausing ${(ms / 1000).toFixed(1)} s`);
  }

  /** Whether to keep waiting. Gives up after 5 s × 2^`maxRetries` without a reply, which is 160 s by default. */
  #mayWaitForLimit(): boolean {
    const longestMs = Math.min(5000 * 2 ** (this.#options.maxRetries ?? DEFAULT_MAX_RETRIES), MAX_RATE_LIMIT_WAIT_MS);
    return !this.#limited || this.#clock.now() - this.#limited.since <= longestMs;
  }

  #log(level: "info" | "http" | "verbose", message: string): void {
    this.#reporter.log(level, `${this.model.name}: ${message}`);
  }
}

/** After a lower reading, a peak keeps this share of its distance from that reading. */
const DECAY = 0.9;

/** Corrects estimates by the usage that a model has reported so far, erring high. */
class TokenForecast {
  #promptRatio = 0;
  #completion = 0;
  #learned = false;

  /** Predicts a call's tokens. Returns Infinity until a call has ended, so under `tpm` the first call runs alone. */
  tokens({ expected, ceiling }: TokenEstimate): number {
    if (!this.#learned) return Infinity;
    const completion = Math.min(this.#completion, ceiling.completion_tokens);
    return Math.ceil(expected.prompt_tokens * this.#promptRatio + completion);
  }

  learn({ expected }: TokenEstimate, usage: Usage): void {
    this.#learned = true;
    this.#promptRatio = peak(this.#promptRatio, usage.prompt_tokens / Math.max(1, expected.prompt_tokens));
    this.#completion = peak(this.#completion, usage.completion_tokens);
  }
}

function peak(previous: number, reading: number): number {
  return Math.max(reading, reading + (previous - reading) * DECAY);
}
