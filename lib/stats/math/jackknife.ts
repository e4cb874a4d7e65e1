import { groupBy } from "../../base/group-by.ts";
import type { Interval } from "../../base/proportion.ts";
import { seededRandom } from "../../base/random.ts";
import { t95 } from "../../base/student-t.ts";
import { mean } from "./describe.ts";

/** A statistic of `n` observations. It has no 95% interval if the data show no variation to take one from. */
export interface Estimate {
  value: number;
  ci: Interval | null;
  n: number;
}

/** Running counts, from which an observation can be taken away again. */
export interface Tally<T> {
  add(observation: T, weight: 1 | -1): void;
}

/** More groups than this add time, and nothing to the interval. */
const MAX_GROUPS = 500;

/**
 * Counts the observations into the tally, and gives a function that estimates any statistic of it, with the jackknife's
 * interval over clusters (Efron and Tibshirani, 1993, ch. 11). Clusters beyond 500 are left out in random groups.
 * A statistic gives NaN where it is undefined, and its estimate is then null.
 */
export function jackknife<T>(
  tally: Tally<T>,
  clusters: readonly T[][],
): (statistic: () => number, bounds: Interval) => Estimate | null {
  const random = seededRandom(0);
  const groups = clusters.length <= MAX_GROUPS
    ? clusters
    : [...groupBy(clusters, () => Math.floor(random() * MAX_GROUPS)).values()].map((group) => group.flat());
  const weigh = (group: readonly T[], weight: 1 | -1) => group.forEach((one) => tally.add(one, weight));
  for (const group of groups) weigh(group, 1);
  const n = groups.reduce((sum, { length }) => sum + length, 0);

  return (statistic, [least, most]) => {
    const value = statistic();
    if (Number.isNaN(value)) return null;
    const without = groups.map((group) => {
      weigh(group, -1);
      const rest = statistic();
      weigh(group, 1);
      return rest;
    });
    const centre = mean(without);
    const error = Math.sqrt((groups.length - 1) * mean(without.map((one) => (one - centre) ** 2)));
    if (!(error > 1e-12)) return { value, ci: null, n };
    const half = t95(groups.length - 1) * error;
    return { value, ci: [Math.max(least, value - half), Math.min(most, value + half)], n };
  };
}
