import process from "node:process";
import { jobLimits } from "../base/job-limits.ts";
import { planServerWorkers } from "../bench/pool/plan-pool.ts";
import { openScorer, type Scorer, type ScoringOptions } from "../bench/pool/scorer.ts";
import { withProtocol } from "../bench/protocols.ts";
import { metricDefinitions, type MetricName } from "../metrics/metrics.ts";
import { formatMetricsFlag } from "../metrics/select.ts";

export interface ServerScoringOptions extends ScoringOptions {
  /** The number of scoring processes, and of browsers. @default one per core that the job has, if its memory allows */
  workers?: number;
  /** The number of servers that divide the job's cores and memory. It lowers the default of `workers`. @default {1} */
  share?: number;
}

/** Opens a scorer that, unlike `bench`'s, uses all of the job's cores by default. */
export function openServerScorer(options: ServerScoringOptions): Promise<Scorer> {
  const { device = { kind: "cpu" }, env = process.env, share } = options;
  const holdsNetworks = device.kind === "cpu" && requiredNetworks(withProtocol(options).selection.metrics).length > 0;
  const workers = options.workers ?? planServerWorkers(jobLimits(env), holdsNetworks, share);
  return openScorer({ ...options, workers }, Infinity);
}

/**
 * A server's scorers. Each is opened by the first request that needs it, so unused weights are never loaded. A scorer
 * is closed once a newer one can compute all of its metrics.
 */
export class Scorers {
  /** The metrics for a request that names none. */
  readonly defaultMetrics: readonly MetricName[];
  readonly workers: number;
  readonly #options: ServerScoringOptions;
  readonly #scorers = new Set<SharedScorer>();
  readonly #opening = new Map<string, Promise<void>>();

  /** @param options the options for later scorers. Their `signal` aborts all work, including downloads. */
  constructor(first: Scorer, options: ServerScoringOptions) {
    this.#options = options;
    this.defaultMetrics = first.settings.metrics;
    this.workers = first.workers;
    this.#add(first);
  }

  /** Runs `work` when a scorer for `metrics` has room. If `signal` aborts first, it rejects without running `work`. */
  async use<T>(metrics: readonly MetricName[], signal: AbortSignal, work: (scorer: Scorer) => Promise<T>): Promise<T> {
    for (;;) {
      signal.throwIfAborted();
      const match = [...this.#scorers].find(({ isRetired, scorer }) => !isRetired && canCompute(scorer, metrics));
      if (match) return await match.run(signal, work);
      await this.#open(metrics);
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#opening.values());
    await Promise.all([...this.#scorers].map(({ scorer }) => scorer.close()));
  }

  /** Opens a scorer for `metrics`. Concurrent requests share one attempt; if it fails, the next request tries again. */
  #open(metrics: readonly MetricName[]): Promise<void> {
    const key = `${requiredRenders(metrics)} ${requiredNetworks(metrics)}`;
    // The new scorer also takes the metrics of the scorers that render alike, so that it can replace them.
    const inherited = [...this.#scorers].map(({ scorer }) => scorer.settings.metrics)
      .filter((names) => requiredRenders(names) === requiredRenders(metrics)).flat();
    // Each metric is named singly, because a set's name may silently drop metrics whose weights are missing.
    const names = metricDefinitions([...inherited, ...metrics]).map(({ name }) => formatMetricsFlag([name]));
    const opening = this.#opening.get(key) ??
      openServerScorer({ ...this.#options, metrics: names })
        .then((scorer) => this.#add(scorer))
        .finally(() => this.#opening.delete(key));
    this.#opening.set(key, opening);
    return opening;
  }

  #add(scorer: Scorer): void {
    for (const older of this.#scorers) {
      if (older.isRetired || !canCompute(scorer, older.scorer.settings.metrics)) continue;
      older.retire().then(() => this.#scorers.delete(older), () => {});
    }
    this.#scorers.add(new SharedScorer(scorer));
  }
}

function requiredNetworks(metrics: readonly MetricName[]): string[] {
  return [...new Set(metricDefinitions(metrics).flatMap(({ needs }) => needs ?? []))];
}

/** Returns a key for the kinds of render that the metrics need. */
function requiredRenders(metrics: readonly MetricName[]): string {
  const kinds = metricDefinitions(metrics).map(({ readsPages, readsArtwork }) => `${!!readsPages}/${!!readsArtwork}`);
  return [...new Set(kinds)].sort().join();
}

/** The renders must match exactly, so that a request is never slowed by renders that only an earlier one needed. */
function canCompute({ settings }: Scorer, metrics: readonly MetricName[]): boolean {
  const loaded = requiredNetworks(settings.metrics);
  const hasNetworks = requiredNetworks(metrics).every((network) => loaded.includes(network));
  return hasNetworks && requiredRenders(settings.metrics) === requiredRenders(metrics);
}

/** Gives a scorer just enough requests to keep it busy. The others wait here, where they can still be cancelled. */
class SharedScorer {
  readonly scorer: Scorer;
  readonly #waiting = new Set<() => void>();
  #running = 0;
  #onIdle: (() => void) | undefined;

  constructor(scorer: Scorer) {
    this.scorer = scorer;
  }

  get isRetired(): boolean {
    return this.#onIdle !== undefined;
  }

  async run<T>(signal: AbortSignal, work: (scorer: Scorer) => Promise<T>): Promise<T> {
    if (this.#running < this.scorer.concurrency) this.#running++;
    else await this.#waitForTurn(signal);
    try {
      return await work(this.scorer);
    } finally {
      const [wakeNext] = this.#waiting;
      if (wakeNext) wakeNext();
      else if (--this.#running === 0) this.#onIdle?.();
    }
  }

  /** Closes the scorer after its running and waiting requests have finished. */
  async retire(): Promise<void> {
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve;
      if (this.#running === 0) resolve();
    });
    await this.scorer.close();
  }

  #waitForTurn(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const wake = () => {
        this.#waiting.delete(wake);
        signal.removeEventListener("abort", wake);
        if (signal.aborted) reject(signal.reason);
        else resolve();
      };
      this.#waiting.add(wake);
      signal.addEventListener("abort", wake);
    });
  }
}
