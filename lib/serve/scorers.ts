import { openScorer, type Scorer, type ScoringOptions } from "../bench/pool/scorer.ts";
import { definitionsOf, type MetricName } from "../metrics/metrics.ts";
import { shortList } from "../metrics/select.ts";

/**
 * The scorers that requests have needed so far. Each is opened when it is first needed, so a server loads no weights
 * that nobody asks for, and is retired when one with more networks can do its work.
 */
export class Scorers {
  /** What a request that names no metrics is scored with. */
  readonly usual: readonly MetricName[];
  readonly workers: number;
  readonly #options: ScoringOptions;
  readonly #live = new Set<SharedScorer>();
  readonly #opening = new Map<string, Promise<void>>();

  /** Opens the scorer of `options.metrics`. `options.signal` gives up on all work, downloads included. */
  static async open(options: ScoringOptions): Promise<Scorers> {
    return new Scorers(options, await openScorer(options, Infinity));
  }

  private constructor(options: ScoringOptions, first: Scorer) {
    [this.#options, this.usual, this.workers] = [options, first.settings.metrics, first.workers];
    this.#add(first);
  }

  /** Does `work` in its turn, with a scorer for `metrics`. If `signal` aborts first, it is never started. */
  async use<T>(metrics: readonly MetricName[], signal: AbortSignal, work: (scorer: Scorer) => Promise<T>): Promise<T> {
    for (;;) {
      signal.throwIfAborted();
      const found = [...this.#live].find((shared) => !shared.isRetired && covers(shared.metrics, metrics));
      if (found) return await found.run(signal, work);
      await this.#open(metrics);
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#opening.values());
    await Promise.all([...this.#live].map(({ scorer }) => scorer.close()));
  }

  /** Requests with the same needs share one attempt, and its error. The next request tries again. */
  #open(metrics: readonly MetricName[]): Promise<void> {
    const key = `${familyOf(metrics)} ${networksOf(metrics)}`;
    const kin = [...this.#live].flatMap((shared) =>
      familyOf(shared.metrics) === familyOf(metrics) ? shared.metrics : []
    );
    const opening = this.#opening.get(key) ??
      openScorer({ ...this.#options, metrics: requiring([...kin, ...metrics]) }, Infinity)
        .then((scorer) => this.#add(scorer))
        .finally(() => this.#opening.delete(key));
    this.#opening.set(key, opening);
    return opening;
  }

  #add(scorer: Scorer): void {
    for (const shared of this.#live) {
      if (!shared.isRetired && covers(scorer.settings.metrics, shared.metrics)) {
        shared.retire().then(() => this.#live.delete(shared), () => {});
      }
    }
    this.#live.add(new SharedScorer(scorer));
  }
}

/** Each by its own name, since a set's name may let its metrics go when their weights are missing. */
const requiring = (names: readonly MetricName[]) => definitionsOf(names).map(({ name }) => shortList([name]));

const networksOf = (names: readonly MetricName[]) => [
  ...new Set(definitionsOf(names).flatMap(({ needs }) => needs ?? [])),
];

/** Metrics of one family need the same renders, so that a request pays for none that only an earlier one needed. */
function familyOf(names: readonly MetricName[]): string {
  const needs = definitionsOf(names).map(({ readsPages, readsArtwork }) =>
    readsPages ? "page" : readsArtwork ? "artwork" : "picture"
  );
  return [...new Set(needs)].sort().join();
}

function covers(opened: readonly MetricName[], asked: readonly MetricName[]): boolean {
  const networks = networksOf(opened);
  return familyOf(opened) === familyOf(asked) && networksOf(asked).every((network) => networks.includes(network));
}

/** Lets only so much work at a scorer as keeps it busy. The rest waits here, where it can still be dropped. */
class SharedScorer {
  readonly scorer: Scorer;
  readonly metrics: readonly MetricName[];
  readonly #waiting = new Set<() => void>();
  #running = 0;
  #onIdle: (() => void) | undefined;

  constructor(scorer: Scorer) {
    [this.scorer, this.metrics] = [scorer, scorer.settings.metrics];
  }

  get isRetired(): boolean {
    return this.#onIdle !== undefined;
  }

  async run<T>(signal: AbortSignal, work: (scorer: Scorer) => Promise<T>): Promise<T> {
    if (this.#running < this.scorer.concurrency) this.#running++;
    else await this.#turn(signal);
    try {
      return await work(this.scorer);
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else if (--this.#running === 0) this.#onIdle?.();
    }
  }

  /** Closes the scorer once the work that it has taken is done. */
  async retire(): Promise<void> {
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve;
      if (this.#running === 0) resolve();
    });
    await this.scorer.close();
  }

  #turn(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = () => {
        this.#waiting.delete(leave);
        signal.removeEventListener("abort", leave);
        if (signal.aborted) reject(signal.reason);
        else resolve();
      };
      this.#waiting.add(leave);
      signal.addEventListener("abort", leave);
    });
  }
}
