import { ProviderError } from "../providers/provider-error.ts";
import { setTimeout } from "node:timers/promises";

export const DEFAULT_MAX_RETRIES = 5;
const FIRST_DELAY_MS = 500;
const MIN_DELAY_MS = 100;
const LONGEST_MIN_DELAY_MS = 10_000;
const LONGEST_DELAY_MS = 60_000;

export interface RetryOptions {
  /** Tries after the first. */
  maxRetries?: number;
  signal?: AbortSignal;
  clock?: Clock;
  /** Takes rate limits over, and says whether to try again. Such a try follows at once, and is not counted. */
  onRateLimit?(): boolean;
  /** Told of each error that will be retried. */
  onRetry?(error: ProviderError, delayMs: number): void;
}

/** Calls `action` until it works, fails with an error that is not transient, or runs out of retries. */
export async function retry<T>(
  action: () => Promise<T>,
  { maxRetries = DEFAULT_MAX_RETRIES, signal, clock = REAL_CLOCK, onRetry, onRateLimit }: RetryOptions = {},
): Promise<T> {
  for (let retries = 0;;) {
    try {
      return await action();
    } catch (error) {
      if (!(error instanceof ProviderError && error.transient) || error === signal?.reason) throw error;
      const isTakenOver = onRateLimit && error.code === "rate_limited";
      if (isTakenOver ? !onRateLimit() : retries >= maxRetries) throw error;
      if (isTakenOver) continue;
      const delayMs = delayAfter(error, retries++);
      onRetry?.(error, delayMs);
      await clock.sleep(delayMs, signal).catch(() => signal?.throwIfAborted());
    }
  }
}

/** At least the wait that the provider asked for; else one that doubles, with jitter so that calls don't return together. */
export function delayAfter({ retryAfterMs, code }: ProviderError, retries: number): number {
  // Gemini rounds the last second of a wait down to 0.
  if (retryAfterMs !== undefined) {
    return Math.max(retryAfterMs, Math.min(LONGEST_MIN_DELAY_MS, MIN_DELAY_MS * 2 ** retries));
  }
  // Limits refill by the minute, which the default retries must be able to outlast.
  const first = code === "rate_limited" ? 5 * FIRST_DELAY_MS : FIRST_DELAY_MS;
  return Math.min(LONGEST_DELAY_MS, first * 2 ** retries) * (0.5 + Math.random() / 2);
}

/** Time, in milliseconds, so that tests can run it by hand. */
export interface Clock {
  now(): number;
  /** Rejects as soon as `signal` aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const REAL_CLOCK: Clock = {
  now: () => performance.now(),
  sleep: (ms, signal) => setTimeout(Math.ceil(ms), undefined, { signal }),
};
