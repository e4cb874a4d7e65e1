import { setMaxListeners } from "node:events";

/** Less than the 30 seconds that Slurm and Kubernetes leave between SIGTERM and SIGKILL. */
export const DEFAULT_GRACE_SECONDS = 25;

export interface StopOptions {
  /** Stops new work. Work in progress may finish and is saved, and the call then rejects with an AbortError. */
  signal?: AbortSignal;
  /** How many seconds work in progress may take to finish after `signal` aborts. @default 25 */
  grace?: number;
}

/** The two stages of stopping: `signal` aborts to stop new work, and `deadline` later to stop work in progress. */
export interface Stopping {
  signal: AbortSignal;
  deadline: AbortSignal;
  /** Removes the listener from the caller's signal, which may outlive many runs. */
  release(): void;
}

export function stopping({ signal: given, grace = DEFAULT_GRACE_SECONDS }: StopOptions): Stopping {
  const stop = new AbortController();
  const deadline = new AbortController();
  setMaxListeners(0, stop.signal, deadline.signal);
  let timer: ReturnType<typeof setTimeout> | undefined;
  const begin = () => {
    stop.abort(given?.reason);
    timer = setTimeout(() => deadline.abort(given?.reason), Math.min(grace * 1000, 2 ** 31 - 1));
  };
  if (given?.aborted) begin();
  else given?.addEventListener("abort", begin);
  const release = () => {
    given?.removeEventListener("abort", begin);
    clearTimeout(timer);
  };
  return { signal: stop.signal, deadline: deadline.signal, release };
}

export interface ConcurrencyOptions {
  /** How many items may be in progress at once. */
  limit: number;
  signal?: AbortSignal;
}

/**
 * Does `work` for each item, taking the next only when there is room for it, so memory does not grow with their number.
 * After an error or an abort it takes no more items, even if the source is waiting for input. It lets the work in
 * progress finish, and then rejects with the first error or the signal's reason.
 */
export async function forEachConcurrently<T>(
  items: Iterable<T> | AsyncIterable<T>,
  work: (item: T) => Promise<void>,
  { limit, signal }: ConcurrencyOptions,
): Promise<void> {
  const source = (async function* () {
    yield* items;
  })();
  const errors: unknown[] = [];
  const waiting = new Set<() => void>();
  const stop = (error: unknown) => {
    errors.push(error);
    for (const release of waiting) release();
  };
  const take = () =>
    new Promise<IteratorResult<T> | void>((resolve, reject) => {
      waiting.add(resolve);
      source.next().then(resolve, reject).finally(() => waiting.delete(resolve));
    });
  const worker = async () => {
    while (errors.length === 0) {
      const next = await take();
      if (!next || next.done) return;
      await work(next.value);
    }
  };

  signal?.throwIfAborted();
  const onAbort = () => stop(signal?.reason);
  signal?.addEventListener("abort", onAbort);
  await Promise.all(Array.from({ length: limit }, () => worker().catch(stop)));
  signal?.removeEventListener("abort", onAbort);
  if (errors.length > 0) throw errors[0];
}
