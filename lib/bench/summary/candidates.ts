import { counted } from "../../base/text.ts";
import { type Metric, type Scores, scoresFrom } from "../../metrics/metrics.ts";
import type { Item } from "../../stats/kind.ts";
import { hasCandidates, meanOrNull, perId } from "../../stats/per-id.ts";
import { type SampleOutcome, valueUnder } from "./modes.ts";

/** The summary of a run with several predictions per id. Ids have equal weight, and missing ones score worst. */
export interface Candidates {
  ids: number;
  /** The smallest and largest number of candidates for an id. */
  min_k: number;
  k: number;
  /** The mean over ids of the candidates' mean. It equals the mean in mode `zero`. */
  mean: Scores;
  /** The mean over ids of the best candidate's score. Each metric picks its own best candidate. */
  best_of_k: Scores;
}

/** Returns undefined if no id has more than one candidate. */
export function summariseCandidates(
  samples: readonly (SampleOutcome & Item)[],
  computed: Metric[],
  mean: Scores,
): Candidates | undefined {
  if (!hasCandidates(samples)) return;
  const { collapse } = perId(samples);
  const sizes = Float64Array.from(collapse(samples.map(() => 1), ({ length }) => length) as number[]).sort();
  const best_of_k = scoresFrom((metric) => {
    if (!computed.includes(metric)) return undefined;
    const values = samples.map((sample) => valueUnder("zero", metric, sample));
    const best = metric.better === "higher" ? Math.max : Math.min;
    return meanOrNull(collapse(values, (ofId) => ofId.reduce((a, b) => best(a, b))));
  });
  return { ids: sizes.length, min_k: sizes[0], k: sizes.at(-1)!, mean, best_of_k };
}

export function describeCandidates({ ids, min_k, k }: Candidates): string {
  const count = `${counted(ids, "id")} with ${min_k < k ? `${min_k} to ${k}` : k} candidates each`;
  return `${count}. Ids are weighted equally. In the mean and best of k, a missing prediction gets the worst score`;
}
