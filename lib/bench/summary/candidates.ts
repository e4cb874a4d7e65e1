import { counted } from "../../base/text.ts";
import { type Metric, type Scores, scoresFrom } from "../../metrics/metrics.ts";
import type { Item } from "../../stats/kind.ts";
import { hasCandidates, meanOrNull, perId } from "../../stats/per-id.ts";
import { type Outcome, valueUnder } from "./modes.ts";

/** Of a run in which ids have several predictions. Each id weighs the same, and a missing prediction counts at its worst. */
export interface Candidates {
  ids: number;
  /** The fewest and the most that an id has. */
  min_k: number;
  k: number;
  /** The mean over the ids of each one's mean, which is that of mode `zero`. */
  mean: Scores;
  /** The mean over the ids of each one's best, which may be another candidate's for each metric. */
  best_of_k: Scores;
}

/** Undefined if no id has more than one. */
export function summariseCandidates(
  samples: readonly (Outcome & Item)[],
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
  return `${counted(ids, "id")} with ${
    min_k < k ? `${min_k} to ${k}` : k
  } candidates each. Each id weighs 1 in every figure. In their mean and their best, a missing prediction counts at its worst`;
}
