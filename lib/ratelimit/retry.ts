import { setTimeout } from "node:timers/promises";
import { ProviderError } from "../providers/provider-error.ts";

export const DEFAULT_MAX_RETRIES = 5;
const FIRST_DELAY_MS = 500;
const MIN_DELAY_MS = 100;
const MAX_FLOOR_DELAY_MS = 10_000;
const MAX_DELAY_MS = 60_000;

export interface RetryOptions {
  /** The number of attempts after the first. */
  maxRetries?: number;
  signal?: AbortSignal;
  clock?: Clock;
  /** Handles rate limits itself, and returns whether to retry. Such a retry is immediate and is not counted. */
  onRateLimit?(): boolean;
  /** Called with each error that will be retried. */
  onRetry?(error: ProviderError, delayMs: number): void;
}

/** Calls `action` until it succeeds, throws an error that is not transient, or runs out of retries. */
export async function retry<T>(
  action: () => Promise<T>,
  { maxRetries = DEFAULT_MAX_RETRIES, signal, clock = REAL_CLOCK, onRetry, onRateLimit }: RetryOptions = {},
): Promise<T> {
  for (let retries = 0;;) {
    try {
      return await action();
    } catch (error) {
      if (!(error instanceof ProviderError && error.transient) || error === signal?.reason) throw error;
      if (onRateLimit && error.code === "rate_limited") {
        if (onRateLimit()) continue;
        throw error;
      }
      if (retries >= maxRetries) throw error;
      const delayMs = delayAfter(error, retries++);
      onRetry?.(error, delayMs);
      await clock.sleep(delayMs, signal).catch(() => signal?.throwIfAborted());
    }
  }
}

/** Returns the delay before a retry: at least what the provider requested, else exponential backoff with jitter. */
export function delayAfter({ retryAfterMs, code }: ProviderError, retries: number): number {
  // Apply a floor, because Gemini rounds the last second of a wait down to 0.
  if (retryAfterMs !== undefined) {
    return Math.max(retryAfterMs, Math.min(MAX_FLOOR_DELAY_MS, MIN_DELAY_MS * 2 ** retries));
  }
  // Rate limits refill once a minute, so the default retries must span more than a minute.
  const first = code === "rate_limited" ? 5 * FIRST_DELAY_MS : FIRST_DELAY_MS;
  return Math.min(MAX_DELAY_MS, first * 2 ** retries) * (0.5 + Math.random() / 2);
}

/** A clock in milliseconds, which tests can replace. */
export interface Clock {
  now(): number;
  /** Rejects as soon as `signal` aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const REAL_CLOCK: Clock = {
  now: () => performance.now(),
  sleep: (ms, signal) => setTimeout(Math.ceil(ms), undefined, { signal }),
};
