import { setTimeout } from "node:timers/promises";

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
