import type { Metric } from "../../metrics/metrics.ts";
import { type Outcome, valueUnder } from "../summary/modes.ts";

/** Only this share of a run can stand out, on a metric or on many. */
const FEW = 0.1;

/** Where a score lies among a metric's: how many are worse, how many are as bad or worse, and how many there are. */
export interface Rank {
  worse: number;
  asBad: number;
  of: number;
}

export interface WorstCases<S> {
  /** For each metric, its worst samples, worst first. */
  lists: { metric: Metric; samples: S[] }[];
  /** The samples that stand out on many metrics, those on most first. */
  badOnMany: Map<S, Metric[]>;
  rankOf(sample: S, metric: Metric): Rank | undefined;
}

/** How far a sample's score is from the metric's best (0) towards its worst (1); 0 if it has none. */
export function badness(metric: Metric, sample: Outcome): number {
  const { best, worst } = metric;
  return ((valueUnder("raw", metric, sample) ?? best) - best) / (worst - best);
}

/**
 * The scored samples that most need a look. A perfect score is on no list, and ties keep the samples' order. A sample stands
 * out on a metric if it is within the length of the list and in the run's worst tenth, where ties share their mean
 * rank. So a small run, most of which is on every list, is not flagged whole.
 */
export function worstCases<S extends Outcome>(
  samples: readonly S[],
  metrics: readonly Metric[],
  { badPerMetric, catastrophicMin }: { badPerMetric: number; catastrophicMin: number },
): WorstCases<S> {
  const ranks = new Map<Metric, Map<number, Rank>>();
  const standsOutOn = new Map<S, Metric[]>();
  const lists = metrics.map((metric) => {
    const sorted = samples.filter((sample) => valueUnder("raw", metric, sample) !== null)
      .map((sample) => ({ sample, bad: badness(metric, sample) })).sort((a, b) => b.bad - a.bad);
    const own = new Map<number, Rank>();
    sorted.forEach(({ bad }, i) => own.set(bad, { worse: own.get(bad)?.worse ?? i, asBad: i + 1, of: sorted.length }));
    ranks.set(metric, own);
    for (const { sample, bad } of sorted) {
      const { worse, asBad, of } = own.get(bad)!;
      if (bad <= 0 || worse >= badPerMetric || (worse + asBad) / 2 > Math.ceil(FEW * of) || asBad === of) break;
      standsOutOn.set(sample, [...standsOutOn.get(sample) ?? [], metric]);
    }
    return { metric, samples: sorted.slice(0, badPerMetric).filter(({ bad }) => bad > 0).map(({ sample }) => sample) };
  });
  const total = (sample: S) => metrics.reduce((sum, metric) => sum + badness(metric, sample), 0);
  const badOnMany = [...standsOutOn].filter(([, own]) => own.length >= catastrophicMin)
    .sort(([a, ofA], [b, ofB]) => ofB.length - ofA.length || total(b) - total(a))
    .slice(0, Math.ceil(FEW * samples.filter(({ status }) => status === "scored").length));
  return {
    lists,
    badOnMany: new Map(badOnMany),
    rankOf: (sample, metric) =>
      valueUnder("raw", metric, sample) === null ? undefined : ranks.get(metric)?.get(badness(metric, sample)),
  };
}
