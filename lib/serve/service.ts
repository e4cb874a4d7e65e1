// Scores a group of candidates against one ground truth. Both protocols use this.
import type { Reporter } from "../base/reporter.ts";
import type { SampleResult } from "../bench/result.ts";
import { type SampleInput, scoreSample } from "../bench/score-sample.ts";
import type { Source } from "../bench/sources/read-side.ts";
import type { MetricName } from "../metrics/metrics.ts";
import type { Queue } from "./queue.ts";
import type { RolloutSample } from "./rollouts.ts";
import type { Root } from "./root.ts";
import type { Scorers } from "./scorers.ts";

/** The state of a running server. */
export interface Service {
  scorers: Scorers;
  queue: Queue;
  root: Root;
  /** Set by `--run`. */
  rollouts?: RolloutSample;
  /** The size limit for a request or a file. */
  maxBytes: number;
  token?: string;
  reporter: Reporter;
  /** How many candidates have been answered, and when the last one was, as from `Date.now()`. */
  progress: { completed: number; lastCompletedAt: number };
}

export interface Group extends Pick<SampleInput, "gt" | "gtPage" | "window" | "fields"> {
  candidates: (Source | null)[];
  /** Default: the server's `--metrics`. */
  metrics?: readonly MetricName[];
}

/** A larger group is scored in batches that each wait their turn, to limit the files held in memory. */
const MAX_BATCH_SIZE = 64;

/**
 * Returns a result for each candidate, in order. Problems with an image or with code are reported in the results.
 * Rejects if `signal` aborts, or for an error that every request would get, such as missing weights.
 */
export async function scoreGroup(service: Service, group: Group, signal: AbortSignal): Promise<SampleResult[]> {
  const { scorers, root, rollouts, progress } = service;
  const { gt, gtPage, window, fields, candidates, metrics = scorers.defaultMetrics } = group;
  const results: SampleResult[] = [];
  let truth: Awaited<ReturnType<Root["readTruth"]>> | undefined;
  while (results.length < candidates.length) {
    const batch = candidates.slice(results.length, results.length + MAX_BATCH_SIZE);
    const outcomes = await scorers.use(metrics, signal, async (scorer) => {
      const sides = truth ??= await root.readTruth(gt, gtPage);
      const reads = await Promise.all(batch.map((source) => source === null ? null : root.read(source)));
      return await Promise.allSettled(reads.map(async (pred, i) => {
        signal.throwIfAborted();
        const sample = { id: String(results.length + i), gt, gtPage, pred: batch[i], window, fields };
        const options = { metrics, sides: { ...sides, pred }, signal };
        const scored = await (rollouts?.score(sample, scorer, options) ?? scoreSample(sample, scorer, options));
        return scored.result;
      }));
    });
    // An aborted render can look like the candidate's fault, so its result must not be returned.
    signal.throwIfAborted();
    for (const outcome of outcomes) {
      if (outcome.status === "rejected") throw outcome.reason;
      results.push(outcome.value);
    }
    progress.completed += batch.length;
    progress.lastCompletedAt = Date.now();
  }
  return results;
}
