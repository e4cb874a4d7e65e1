import { MAX_QUEUE_MB } from "./defaults.ts";

/** A request's place in the queue, held from its first byte until its response is sent. */
export interface Ticket {
  /** Aborts when the ticket is cancelled, because the client disconnected or the server is stopping. */
  readonly signal: AbortSignal;
  /** Changes the room that the request takes. Returns false, and changes nothing, if the queue would overflow. */
  resize(candidates: number, bytes: number): boolean;
  cancel(): void;
  release(): void;
}

/** Limits the requests that are waiting or being scored, by their number of candidates and by their total size. */
export class Queue {
  readonly capacity: number;
  /** The number of candidates in the queue. */
  candidates = 0;
  #bytes = 0;
  readonly #tickets = new Set<Ticket>();
  #onEmpty: (() => void) | undefined;

  constructor(capacity: number) {
    this.capacity = capacity;
  }

  get isClosed(): boolean {
    return this.#onEmpty !== undefined;
  }

  /** Reserves room for a request of one candidate. Returns undefined if the queue is full or closed. */
  admit(bytes: number): Ticket | undefined {
    let held = { candidates: 0, bytes: 0 };
    const controller = new AbortController();
    const ticket: Ticket = {
      signal: controller.signal,
      resize: (candidates, bytes) => {
        const totalCandidates = this.candidates + candidates - held.candidates;
        const totalBytes = this.#bytes + bytes - held.bytes;
        if (totalCandidates > this.capacity || totalBytes > MAX_QUEUE_MB * 2 ** 20) return false;
        this.candidates = totalCandidates;
        this.#bytes = totalBytes;
        held = { candidates, bytes };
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

  /** Stops admitting requests, and resolves once every ticket has been released. */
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
