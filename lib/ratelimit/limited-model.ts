import { setMaxListeners } from "node:events";
import { type Reporter, SILENT, warnOnce } from "../base/reporter.ts";
import { connect, type Connection, explainFatal } from "../providers/connect.ts";
import type { Endpoint } from "../providers/endpoint.ts";
import type { Model } from "../providers/model.ts";
import { costOf, type Pricing } from "../providers/prices.ts";
import { type ErrorCode, ProviderError } from "../providers/provider-error.ts";
import { PROVIDERS } from "../providers/providers.ts";
import type { ModelReply, ModelRequest } from "../providers/request.ts";
import { estimateTokens, type TokenEstimate } from "../providers/tokens.ts";
import type { Usage } from "../providers/usage.ts";
import { Limiter, type Limits } from "./limiter.ts";
import { type Clock, DEFAULT_MAX_RETRIES, delayAfter, REAL_CLOCK, retry } from "./retry.ts";

export const DEFAULT_TIMEOUT_SECONDS = 120;
const LONGEST_LIMIT_MS = 3_600_000;

/** A model is taken for dead once this many calls in a row have ended, after their retries, in one of these errors. */
const MAX_CONSECUTIVE_FAILURES = 16;
const SIGNS_OF_DEATH: ErrorCode[] = ["unreachable", "not_found", "rate_limited"];

/** What a call cost, or may cost. */
export interface Charge {
  model: string;
  /** Null if the model had no known price. */
  usd: number | null;
  /** By which it can be priced later. */
  usage?: Usage;
}

export interface ReserveOptions {
  timeoutMs: number;
  /** The server may bill more than the ceiling, as by thinking beyond the budget, so under a cap its first call runs alone. */
  isUnproven?: boolean;
  signal?: AbortSignal;
}

/** Counts what calls cost, and keeps them under a cap. Any number of models may share one. */
export interface Budget {
  /** Sets a ceiling aside, or throws if it doesn't fit. The function that it gives replaces that by what was spent. */
  reserve(ceiling: Charge, options: ReserveOptions): Promise<(spent: Charge) => void>;
}

export interface LimitedModelOptions extends Limits {
  pricing?: Pricing | null;
  budget?: Budget;
  maxRetries?: number;
  /** Seconds for one try. */
  timeout?: number;
  /** Turns waiting calls away. */
  signal?: AbortSignal;
  /** Gives up on the calls in flight. */
  deadline?: AbortSignal;
  reporter?: Reporter;
  clock?: Clock;
}

export interface PaidReply extends ModelReply {
  /** Null if the price or the usage is not known. */
  costUsd: number | null;
  /** Of the try that worked, without the wait for its turn. */
  latencyMs: number;
}

/** A model behind its rate limits, retries and budget. Make one for each model, and share it among all callers. */
export class LimitedModel {
  readonly model: Model;
  readonly #connection: Connection;
  readonly #options: LimitedModelOptions;
  readonly #clock: Clock;
  readonly #reporter: Reporter;
  readonly #limiter: Limiter;
  readonly #forecast = new Forecast();
  /** Aborted, with the reason, when no more tries may start. */
  readonly #stop = new AbortController();
  #tickets = 0;
  #consecutiveFailures = 0;
  #givenUp: ProviderError | null = null;
  /** When the provider began to refuse calls for their rate, and the pauses since; null after any reply. */
  #limited: { since: number; pauses: number } | null = null;
  readonly #warn: (message: string) => void;

  /** Sends nothing. */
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

  /** Once the model is taken for dead, the error that calls get without being sent. It is not `fatal`. */
  get givenUp(): ProviderError | null {
    return this.#givenUp;
  }

  /**
   * Waits for its turn, calls the model, and retries transient errors. It throws a ProviderError, a BudgetError or the
   * signal's reason. After a `fatal` ProviderError, every call that has not been sent throws that same error. After 16
   * calls in a row that reach no server or no model, or stay rate limited, they throw {@link givenUp}.
   */
  async call(request: ModelRequest): Promise<PaidReply> {
    const estimate = estimateTokens(this.model, request);
    const ticket = this.#tickets++;
    try {
      const reply = await retry(() => this.#try(request, estimate, ticket), {
        // A rate limit is the whole run's: the limiter does the waiting, and it uses up none of this call's retries.
        onRateLimit: () => this.#waitsOutLimit(),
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

  /** Makes every call that has not been sent throw `reason`. Those in flight go on. */
  stop(reason: unknown): void {
    this.#stop.abort(reason);
  }

  async #try(request: ModelRequest, estimate: TokenEstimate, ticket: number): Promise<PaidReply> {
    const { budget, pricing = null, timeout = DEFAULT_TIMEOUT_SECONDS, deadline } = this.#options;
    const { signal } = this.#stop;
    const [model, timeoutMs] = [this.model.name, timeout * 1000];
    const permit = await this.#limiter.acquire(() => this.#forecast.tokens(estimate), { signal, ticket });
    const nothing = { tokens: 0, charge: { model, usd: 0 } as Charge };
    let [used, settle]: [typeof nothing, ((spent: Charge) => void)?] = [nothing];
    try {
      const usd = pricing && pricing.ceiling(estimate);
      const ceiling = { model, usd, usage: estimate.ceiling };
      settle = await budget?.reserve(ceiling, { timeoutMs, signal, isUnproven: !PROVIDERS[this.model.provider].home });
      signal.throwIfAborted();
      // Until the provider says otherwise, a call that was sent counts as billed in full.
      used = { tokens: estimate.expected.total_tokens, charge: ceiling };
      const started = this.#clock.now();
      const reply = await this.#connection(request, { timeoutMs, signal: deadline });
      const latencyMs = Math.round(this.#clock.now() - started);
      const [{ usage }, costUsd] = [reply, costOf(pricing, reply)];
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
    this.#consecutiveFailures = SIGNS_OF_DEATH.includes(code) ? this.#consecutiveFailures + 1 : 0;
    if (this.#consecutiveFailures < MAX_CONSECUTIVE_FAILURES) return;
    this.#givenUp = new ProviderError(
      code,
      `not sent, after ${MAX_CONSECUTIVE_FAILURES} failures in a row: ${message}`,
    );
    this.stop(this.#givenUp);
  }

  /** Pauses every call to this model, for longer each time that no reply has come between. */
  #pause(error: ProviderError): void {
    const limited = this.#limited ??= { since: this.#clock.now(), pauses: 0 };
    if (!this.#waitsOutLimit()) return;
    const ms = delayAfter(error, limited.pauses);
    if (!this.#limiter.pause(ms)) return;
    this.#log(limited.pauses++ === 0 ? "info" : "verbose", `rate limited; pausing ${(ms / 1000).toFixed(1)} s`);
  }

  /** Until nothing has got through for 160 s, or as much longer or shorter as `maxRetries` asks. */
  #waitsOutLimit(): boolean {
    const longestMs = Math.min(5000 * 2 ** (this.#options.maxRetries ?? DEFAULT_MAX_RETRIES), LONGEST_LIMIT_MS);
    return !this.#limited || this.#clock.now() - this.#limited.since <= longestMs;
  }

  #log(level: "info" | "http" | "verbose", message: string): void {
    this.#reporter.log(level, `${this.model.name}: ${message}`);
  }
}

/** How much of its distance to a lower reading a peak keeps. */
const DECAY = 0.9;

/** Corrects estimates by the usage that a model has reported so far, erring high. */
class Forecast {
  #promptRatio = 0;
  #completion = 0;
  #learned = false;

  /** A call's tokens. Until one has ended there is no telling, so under a token limit the first call runs alone. */
  tokens({ expected, ceiling }: TokenEstimate): number {
    if (!this.#learned) return Infinity;
    return Math.ceil(
      expected.prompt_tokens * this.#promptRatio + Math.min(this.#completion, ceiling.completion_tokens),
    );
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
