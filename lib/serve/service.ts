// What both protocols ask for: the scores of some candidates against one ground truth.
import type { Reporter } from "../base/reporter.ts";
import type { SampleResult } from "../bench/result.ts";
import { type SampleInput, scoreSample } from "../bench/score-sample.ts";
import type { Source } from "../bench/sources/read-side.ts";
import type { MetricName } from "../metrics/metrics.ts";
import type { Queue } from "./queue.ts";
import type { Root } from "./root.ts";
import type { Scorers } from "./scorers.ts";

/** A running server's parts. */
export interface Service {
  scorers: Scorers;
  queue: Queue;
  root: Root;
  /** Of one request. */
  maxBytes: number;
  token?: string;
  reporter: Reporter;
  /** How many candidates have been answered, and when the last was, in milliseconds. */
  progress: { completed: number; at: number };
}

export interface Group extends Pick<SampleInput, "gt" | "gtPage" | "window"> {
  candidates: (Source | null)[];
  /** Default: the server's. */
  metrics?: readonly MetricName[];
}

/** So many candidates start together. A larger group then waits its turn again, which bounds the files held. */
const BATCH = 64;

/**
 * Gives a result for each candidate, in order. Whatever is wrong with a side is in its result. It rejects for what
 * every request would meet, such as missing weights, and once `signal` aborts.
 */
export async function scoreGroup(service: Service, group: Group, signal: AbortSignal): Promise<SampleResult[]> {
  const { scorers, root, progress } = service;
  const { gt, gtPage, window, candidates, metrics = scorers.usual } = group;
  const results: SampleResult[] = [];
  let truth: Awaited<ReturnType<Root["readTruth"]>> | undefined;
  while (results.length < candidates.length) {
    const batch = candidates.slice(results.length, results.length + BATCH);
    const outcomes = await scorers.use(metrics, signal, async (scorer) => {
      const sides = truth ??= await root.readTruth(gt, gtPage);
      const reads = await Promise.all(batch.map((source) => source === null ? null : root.read(source)));
      return await Promise.allSettled(reads.map(async (pred, i) => {
        signal.throwIfAborted();
        const sample = { id: String(results.length + i), gt, gtPage, pred: batch[i], window };
        return (await scoreSample(sample, scorer, { metrics, sides: { ...sides, pred }, signal })).result;
      }));
    });
    // Work that was cut short may look like the candidate's own failure.
    signal.throwIfAborted();
    for (const outcome of outcomes) {
      if (outcome.status === "rejected") throw outcome.reason;
      results.push(outcome.value);
    }
    Object.assign(progress, { completed: progress.completed + batch.length, at: Date.now() });
  }
  return results;
}
