/** Callers waiting their turn, in the order of their tickets. */
export class Queue<Want, Grant> {
  readonly #waiting: { want: Want; ticket: number; resolve(grant: Grant): void; reject(reason: unknown): void }[] = [];
  readonly #onLeave: () => void;

  /** `onLeave` is told when a caller gives up, since the one behind may now be served. */
  constructor(onLeave: () => void) {
    this.#onLeave = onLeave;
  }

  /** What the caller at the front wants. */
  get next(): Want | undefined {
    return this.#waiting[0]?.want;
  }

  join(want: Want, signal?: AbortSignal, ticket = Infinity): Promise<Grant> {
    if (signal?.aborted) return Promise.reject(signal.reason);
    let leave: () => void;
    return new Promise<Grant>((resolve, reject) => {
      const waiter = { want, ticket, resolve, reject };
      this.#waiting.splice(this.#waiting.findLastIndex((other) => other.ticket <= ticket) + 1, 0, waiter);
      leave = () => {
        const place = this.#waiting.indexOf(waiter);
        if (place < 0) return;
        this.#waiting.splice(place, 1);
        reject(signal?.reason);
        // Others may be leaving on the same signal, and must not be served meanwhile.
        queueMicrotask(this.#onLeave);
      };
      signal?.addEventListener("abort", leave);
    }).finally(() => signal?.removeEventListener("abort", leave));
  }

  grantNext(grant: Grant): void {
    this.#waiting.shift()?.resolve(grant);
  }

  refuseNext(reason: unknown): void {
    this.#waiting.shift()?.reject(reason);
  }
}
