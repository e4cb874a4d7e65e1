const TICK_MS = 100;
/** A longer gap between two ticks means that this process was suspended, or could not attend to its work. */
const MAX_GAP_MS = 250;

/** Measures the time during which this process runs. A pause of any length, as by SIGSTOP, counts as a quarter second. */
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
