const TICK_MS = 100;
/** A longer gap between two ticks means that the process was suspended, or its event loop was blocked. */
const MAX_GAP_MS = 250;

/** Measures how long this process has been running. A pause of any length, such as SIGSTOP, counts as 250 ms. */
export class RunningTime {
  #elapsed = 0;
  #lastTick = performance.now();
  readonly #timer: ReturnType<typeof setInterval>;

  /** Calls `onTick` ten times a second, until it is stopped. */
  constructor(onTick: (elapsedMs: number) => void) {
    this.#timer = setInterval(() => onTick(this.elapsedMs()), TICK_MS);
  }

  elapsedMs(): number {
    const now = performance.now();
    this.#elapsed += Math.min(now - this.#lastTick, MAX_GAP_MS);
    this.#lastTick = now;
    return this.#elapsed;
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
