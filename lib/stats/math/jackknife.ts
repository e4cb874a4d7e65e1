import { groupBy } from "../../base/group-by.ts";
import { mean } from "./describe.ts";
import type { Interval } from "./proportion.ts";
import { seededRandom } from "./random.ts";
import { t95 } from "./student-t.ts";

/** A statistic of `n` observations. Its 95% interval is null if the data don't allow one. */
export interface Estimate {
  value: number;
  ci: Interval | null;
  n: number;
}

/** Running counts, from which an observation can be removed again. */
export interface Tally<T> {
  add(observation: T, sign: 1 | -1): void;
}

export interface Clustered {
  /** The cluster's number, from 0. */
  cluster: number;
}

/** More groups than this take longer without improving the interval. */
const MAX_GROUPS = 500;

/**
 * Returns a function that gives the half-width of a statistic's 95% interval, or null if it does not vary. It
 * uses the jackknife over clusters (Efron and Tibshirani, 1993, ch. 11), merging them at random if there are over 500.
 * `tally` must already hold the observations.
 */
export function jackknife<T extends Clustered>(
  tally: Tally<T>,
  observations: readonly T[],
): (statistic: () => number) => number | null {
  const random = seededRandom(0);
  const count = observations.reduce((count, { cluster }) => Math.max(count, cluster + 1), 0);
  const groupOf = Array.from({ length: count }, (_, i) => count <= MAX_GROUPS ? i : Math.floor(random() * MAX_GROUPS));
  const groups = [...groupBy(observations, ({ cluster }) => groupOf[cluster]).values()];
  const t = groups.length > 1 ? t95(groups.length - 1) : NaN;

  return (statistic) => {
    const leaveOneOut = groups.map((group) => {
      for (const observation of group) tally.add(observation, -1);
      const rest = statistic();
      for (const observation of group) tally.add(observation, 1);
      return rest;
    });
    const centre = mean(leaveOneOut);
    const error = Math.sqrt((groups.length - 1) * mean(leaveOneOut.map((value) => (value - centre) ** 2)));
    return error > 1e-12 ? t * error : null;
  };
}
