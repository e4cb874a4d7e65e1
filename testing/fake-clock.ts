import { setImmediate } from "node:timers/promises";

/** A `Clock` on which time passes only inside `run`, and there at once. */
export class FakeClock {
  #now = 0;
  #timers = [];

  now() {
    return this.#now;
  }

  sleep(ms, signal) {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const timer = { at: this.#now + ms, resolve };
      this.#timers.splice(this.#timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
      signal?.addEventListener("abort", () => {
        this.#timers = this.#timers.filter((other) => other !== timer);
        reject(signal.reason);
      });
    });
  }

  /** Jumps from timer to timer until `work` settles. Work that waits on nothing is a deadlock. */
  async run(work) {
    let settled = false;
    work.catch(() => {}).finally(() => settled = true);
    for (await setImmediate(); !settled; await setImmediate()) {
      const timer = this.#timers.shift();
      if (!timer) throw new Error("deadlock: nothing is left to wait for");
      this.#now = timer.at;
      timer.resolve();
    }
    return work;
  }
}
