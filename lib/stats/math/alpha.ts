import type { Statistics } from "./bootstrap.ts";
import { centre, midRanks, rankLevels } from "./correlation.ts";

export type Alpha = "alpha_nominal" | "alpha_ordinal" | "alpha_interval";

/** All units' values in one list. Unit `u` has those from `starts[u]` up to `starts[u + 1]`, and has at least two. */
export interface Units {
  values: number[];
  starts: number[];
}

/**
 * Computes Krippendorff's alpha from sums over units. The usual coincidence matrix would need a row for each distinct
 * value. The ordinal distance between two values is the interval distance between their mid-ranks.
 */
export function alphaStatistics<Name extends Alpha>({ values, starts }: Units, names: Name[]): Statistics<Name> {
  const { codes, distinct } = rankLevels(values);
  const bounds = Uint32Array.from(starts);
  const [totals, centred] = [0, 1].map(() => new Float64Array(distinct.length));
  const perUnit = (disagreement: (from: number, to: number) => number) =>
    Float64Array.from({ length: bounds.length - 1 }, (_, unit) => disagreement(bounds[unit], bounds[unit + 1]));
  const squares = (scores: Float64Array) => (from: number, to: number) => squaredPairs(scores, codes, from, to);
  // Nominal and interval disagreement within a unit is the same in every resample. Only the ranks change.
  const unequal = (from: number, to: number) => unequalPairs(codes, from, to);
  const unitDisagreement = perUnit(names[0] === "alpha_nominal" ? unequal : squares(distinct));

  return (weights) => {
    totals.fill(0);
    let observed = 0;
    for (let unit = 0; unit < weights.length; unit++) {
      for (let i = bounds[unit]; i < bounds[unit + 1]; i++) totals[codes[i]] += weights[unit];
      observed += weights[unit] * unitDisagreement[unit];
    }
    const interval = (scores: Float64Array, disagreement: number) => {
      const { squares, n } = centre(scores, totals, centred);
      return 1 - disagreement * (n - 1) / (2 * n * squares);
    };
    const alphas: Record<Alpha, () => number> = {
      alpha_interval: () => interval(distinct, observed),
      alpha_ordinal() {
        const ranks = midRanks(totals);
        let disagreement = 0;
        for (let unit = 0; unit < weights.length; unit++) {
          disagreement += weights[unit] * squaredPairs(ranks, codes, bounds[unit], bounds[unit + 1]);
        }
        return interval(ranks, disagreement);
      },
      alpha_nominal() {
        const n = totals.reduce((sum, total) => sum + total, 0);
        return 1 - observed * (n - 1) / totals.reduce((sum, total) => sum + total * (n - total), 0);
      },
    };
    return Object.fromEntries(names.map((name) => [name, alphas[name]()])) as Record<Name, number>;
  };
}

/** Sums the squared differences of a unit's ordered pairs, divided by its size minus 1. */
function squaredPairs(scores: Float64Array, codes: Uint32Array, from: number, to: number): number {
  let sum = 0, squares = 0;
  for (let i = from + 1; i < to; i++) {
    const offset = scores[codes[i]] - scores[codes[from]];
    sum += offset;
    squares += offset * offset;
  }
  return 2 * ((to - from) * squares - sum * sum) / (to - from - 1);
}

/** Counts a unit's ordered pairs that differ, divided by its size minus 1. */
function unequalPairs(codes: Uint32Array, from: number, to: number): number {
  const sorted = codes.slice(from, to).sort();
  let unequal = 0;
  for (let i = 1, smaller = 0; i < sorted.length; i++) {
    if (sorted[i] !== sorted[i - 1]) smaller = i;
    unequal += 2 * smaller;
  }
  return unequal / (sorted.length - 1);
}
