import { type Clock, REAL_CLOCK } from "./retry.ts";

export interface Limits {
  /** The maximum number of requests per minute. */
  rpm?: number;
  /** The maximum number of tokens per minute, prompt and reply together. */
  tpm?: number;
  /** The maximum number of calls in flight. @default 8, or 64 with `rpm` or `tpm` */
  concurrency?: number;
}

/** Permission to send one request. */
export interface Permit {
  /** Ends the call, and replaces its token estimate with the real count. */
  release(tokens: number): void;
}

interface Waiter {
  estimateTokens(): number;
  ticket: number;
  resolve(permit: Permit): void;
}

/** Slightly over a minute, because the provider's minute starts when a request arrives and not when it is sent. */
const MINUTE_MS = 61_000;
/** If a timer fires at most this late, the following starts make up for the delay. */
const CATCH_UP_MS = 50;

/** Returns the cap on calls in flight. With a rate limit the default is higher, so that the rate is the bottleneck. */
export function resolveConcurrency({ rpm, tpm, concurrency }: Limits): number {
  return concurrency ?? (rpm === undefined && tpm === undefined ? 8 : 64);
}

/**
 * Admits calls first come, first served. Starts are evenly spaced, as providers enforce a per-minute limit over spans
 * as short as a second. Tokens are counted over a sliding minute, and a call that exceeds the whole limit runs alone.
 */
export class Limiter {
  readonly #limits: Limits;
  readonly #clock: Clock;
  /** Sorted by ticket. */
  readonly #queue: Waiter[] = [];
  readonly #window: { at: number; tokens: number }[] = [];
  #inFlight = 0;
  /** Halved by each pause and raised again by each reply, like TCP's congestion window. */
  #maxInFlight = Infinity;
  #nextStart = -Infinity;
  #pausedUntil = -Infinity;
  #alarm?: AbortController;

  constructor(limits: Limits, clock: Clock = REAL_CLOCK) {
    this.#limits = limits;
    this.#clock = clock;
  }

  /**
   * Waits for permission to send. `estimateTokens` is called when the turn comes, so it can use the latest usage.
   * The lowest `ticket` goes first, which lets a retry keep its place in the queue.
   */
  acquire(estimateTokens: () => number, options: { signal?: AbortSignal; ticket?: number } = {}): Promise<Permit> {
    const { signal, ticket = Infinity } = options;
    if (signal?.aborted) return Promise.reject(signal.reason);
    let leave: () => void;
    return new Promise<Permit>((resolve, reject) => {
      const waiter = { estimateTokens, ticket, resolve };
      this.#queue.splice(this.#queue.findLastIndex((other) => other.ticket <= ticket) + 1, 0, waiter);
      leave = () => {
        const index = this.#queue.indexOf(waiter);
        if (index < 0) return;
        this.#queue.splice(index, 1);
        reject(signal?.reason);
        // Admit the next caller later, because it may be about to leave on the same signal.
        queueMicrotask(() => this.#admit());
      };
      signal?.addEventListener("abort", leave);
      this.#admit();
    }).finally(() => signal?.removeEventListener("abort", leave));
  }

  /** Admits no calls for `ms`, and fewer at a time afterwards. Returns false if a pause was already under way. */
  pause(ms: number): boolean {
    const now = this.#clock.now();
    const begins = this.#pausedUntil <= now;
    this.#pausedUntil = Math.max(this.#pausedUntil, now + ms);
    if (begins) this.#maxInFlight = Math.max(1, this.#inFlight / 2);
    return begins;
  }

  #admit(): void {
    this.#alarm?.abort();
    this.#alarm = undefined;
    const maxConcurrent = Math.min(Math.floor(this.#maxInFlight), resolveConcurrency(this.#limits));
    while (this.#queue.length > 0 && this.#inFlight < maxConcurrent) {
      const now = this.#clock.now();
      const tokens = this.#queue[0].estimateTokens();
      const ready = Math.max(this.#pausedUntil, this.#nextStart, this.#roomFor(tokens, now));
      if (ready > now) return this.#wakeIn(ready - now);
      this.#queue.shift()!.resolve(this.#start(tokens, now));
    }
  }

  /** Returns the time at which the window will have room for `tokens`. A released permit may make room sooner. */
  #roomFor(tokens: number, now: number): number {
    const { tpm } = this.#limits;
    if (tpm === undefined) return now;
    while (this.#window.length > 0 && this.#window[0].at + MINUTE_MS <= now) this.#window.shift();
    if (tokens > tpm && this.#inFlight > 0) return Infinity;
    let room = Math.max(0, tpm - tokens);
    const mustLapse = this.#window.findLast((entry) => (room -= entry.tokens) < 0);
    return mustLapse ? mustLapse.at + MINUTE_MS : now;
  }

  #start(tokens: number, now: number): Permit {
    const { rpm, tpm } = this.#limits;
    const entry = { at: now, tokens };
    if (tpm !== undefined) this.#window.push(entry);
    if (rpm !== undefined) {
      this.#nextStart = (now - this.#nextStart <= CATCH_UP_MS ? this.#nextStart : now) + MINUTE_MS / rpm;
    }
    this.#inFlight++;
    return {
      release: (used) => {
        entry.tokens = used;
        if (used > 0) this.#maxInFlight += 0.5;
        this.#inFlight--;
        this.#admit();
      },
    };
  }

  #wakeIn(ms: number): void {
    if (ms === Infinity) return;
    this.#alarm = new AbortController();
    this.#clock.sleep(ms, this.#alarm.signal).then(() => this.#admit(), () => {});
  }
}
