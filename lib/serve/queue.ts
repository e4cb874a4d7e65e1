import { QUEUE_MB } from "./defaults.ts";

/** One request's place in the queue, from its first byte to its answer. */
export interface Ticket {
  /** Aborts when the answer is no longer wanted. */
  readonly signal: AbortSignal;
  /** Sets how much the request holds. False, and no change, if there is no room for that. */
  resize(candidates: number, bytes: number): boolean;
  cancel(): void;
  release(): void;
}

/** Counts the requests that the server holds, waiting or under way, and bounds them by candidates and by bytes. */
export class Queue {
  readonly capacity: number;
  #candidates = 0;
  #bytes = 0;
  readonly #tickets = new Set<Ticket>();
  #onEmpty: (() => void) | undefined;

  constructor(capacity: number) {
    this.capacity = capacity;
  }

  get candidates(): number {
    return this.#candidates;
  }

  get isClosed(): boolean {
    return this.#onEmpty !== undefined;
  }

  /** A place for a request of one candidate; undefined if the queue is full or closed. */
  admit(bytes: number): Ticket | undefined {
    const held = { candidates: 0, bytes: 0 };
    const controller = new AbortController();
    const ticket: Ticket = {
      signal: controller.signal,
      resize: (candidates, bytes) => {
        const total = [this.#candidates + candidates - held.candidates, this.#bytes + bytes - held.bytes];
        if (total[0] > this.capacity || total[1] > QUEUE_MB * 2 ** 20) return false;
        [this.#candidates, this.#bytes] = total;
        Object.assign(held, { candidates, bytes });
        return true;
      },
      cancel: () => controller.abort(),
      release: () => {
        ticket.resize(0, 0);
        this.#tickets.delete(ticket);
        if (this.#tickets.size === 0) this.#onEmpty?.();
      },
    };
    if (this.isClosed || !ticket.resize(1, bytes)) return;
    this.#tickets.add(ticket);
    return ticket;
  }

  /** Admits no more, and resolves once every ticket has been released. */
  close(): Promise<void> {
    return new Promise((resolve) => {
      this.#onEmpty = resolve;
      if (this.#tickets.size === 0) resolve();
    });
  }

  cancelAll(): void {
    for (const ticket of this.#tickets) ticket.cancel();
  }
}
