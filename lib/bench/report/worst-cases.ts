import type { Metric } from "../../metrics/metrics.ts";
import { type SampleOutcome, valueUnder } from "../summary/modes.ts";

/** At most this share of a run can stand out on a metric, or be flagged as bad on many. */
const MAX_FLAGGED_SHARE = 0.1;

/** A score's position among all of a metric's scores in the run. */
export interface Rank {
  /** How many scores are worse. */
  worse: number;
  /** How many are worse or equal, including this one. */
  worseOrEqual: number;
  total: number;
}

export interface WorstCases<S> {
  /** Each metric's worst samples, worst first. */
  lists: Map<Metric, S[]>;
  /** The samples that stand out on many metrics, with those metrics. The sample with the most comes first. */
  badOnMany: Map<S, Metric[]>;
  /** Returns undefined if the sample has no score for the metric. */
  rankOf(sample: S, metric: Metric): Rank | undefined;
}

/** Returns how far a sample's score is from the metric's best (0) towards its worst (1), or 0 if it has no score. */
export function badness(metric: Metric, sample: SampleOutcome): number {
  const { best, worst } = metric;
  return ((valueUnder("raw", metric, sample) ?? best) - best) / (worst - best);
}

/**
 * Finds each metric's worst scored samples. A perfect score is never listed, and ties keep the samples' order.
 *
 * A sample stands out on a metric if it is within the list's length and also in the run's worst tenth, where ties share
 * their mean rank. The second condition keeps a small run, most of which is on every list, from being flagged entirely.
 */
export function worstCases<S extends SampleOutcome>(
  samples: readonly S[],
  metrics: readonly Metric[],
  { badPerMetric, catastrophicMin }: { badPerMetric: number; catastrophicMin: number },
): WorstCases<S> {
  const lists = new Map<Metric, S[]>();
  const ranksByMetric = new Map<Metric, Map<number, Rank>>();
  const standsOutOn = new Map<S, Metric[]>();
  for (const metric of metrics) {
    const sorted = samples.filter((sample) => valueUnder("raw", metric, sample) !== null)
      .map((sample) => ({ sample, bad: badness(metric, sample) })).sort((a, b) => b.bad - a.bad);
    const total = sorted.length;
    const ranks = new Map<number, Rank>();
    sorted.forEach(({ bad }, i) => ranks.set(bad, { worse: ranks.get(bad)?.worse ?? i, worseOrEqual: i + 1, total }));
    ranksByMetric.set(metric, ranks);
    lists.set(metric, sorted.slice(0, badPerMetric).filter(({ bad }) => bad > 0).map(({ sample }) => sample));
    for (const { sample, bad } of sorted) {
      const { worse, worseOrEqual } = ranks.get(bad)!;
      const isInWorstTenth = (worse + worseOrEqual) / 2 <= Math.ceil(MAX_FLAGGED_SHARE * total);
      const isBestInRun = worseOrEqual === total;
      if (bad <= 0 || worse >= badPerMetric || !isInWorstTenth || isBestInRun) break;
      standsOutOn.set(sample, [...standsOutOn.get(sample) ?? [], metric]);
    }
  }
  const totalBadness = (sample: S) => metrics.reduce((sum, metric) => sum + badness(metric, sample), 0);
  const flagged = [...standsOutOn].filter(([, badMetrics]) => badMetrics.length >= catastrophicMin)
    .sort(([a, ofA], [b, ofB]) => ofB.length - ofA.length || totalBadness(b) - totalBadness(a))
    .slice(0, Math.ceil(MAX_FLAGGED_SHARE * samples.filter(({ status }) => status === "scored").length));
  const rankOf = (sample: S, metric: Metric) =>
    valueUnder("raw", metric, sample) === null ? undefined : ranksByMetric.get(metric)?.get(badness(metric, sample));
  return { lists, badOnMany: new Map(flagged), rankOf };
}
