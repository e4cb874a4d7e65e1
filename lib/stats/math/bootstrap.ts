import { percentile } from "../../base/numbers.ts";
import { describe } from "./describe.ts";
import type { Estimate } from "./jackknife.ts";
import { bootstrapStretch } from "./paired.ts";
import { indexClusters, type Interval } from "./proportion.ts";
import { drawCounts } from "./random.ts";
import { Z_95 } from "./student-t.ts";

/** Computes named statistics of observations that each count as often as their weight. NaN means undefined. */
export type Statistics<Name extends string = string> = (weights: Uint8Array) => Record<Name, number>;

/** Each observation's cluster, or just the number of observations if they are independent. */
export type Clusters = readonly string[] | number;

export interface BootstrapOptions {
  /** The seed of the resampling. @default 0 */
  seed?: number;
  /** How many resamples to draw. Over 10,000 observations get fewer by default, down to 100. @default 2000 */
  resamples?: number;
}

/** Fewer resamples can't locate the tails, but do give a standard error (Efron and Tibshirani, 1993, 6.4). */
const MIN_PERCENTILE_RESAMPLES = 1000;

/**
 * Computes statistics (null if undefined) with 95% intervals from resampling whole clusters. An interval is widened by
 * {@link bootstrapStretch}, and clipped to `minimumOf` and `most`. There is none for one cluster, or if a statistic
 * is undefined in most resamples.
 */
export function bootstrap<Name extends string>(
  statistics: Statistics<Name>,
  clusters: Clusters,
  minimumOf: (name: NoInfer<Name>) => number,
  { seed = 0, resamples: requested, most = 1 }: BootstrapOptions & { most?: number } = {},
): Record<Name, Estimate | null> {
  const n = typeof clusters === "number" ? clusters : clusters.length;
  const { indices, count } = typeof clusters === "number" ? { indices: [], count: n } : indexClusters(clusters);
  const resamples = count < 2 ? 0 : requested ?? Math.max(100, Math.min(2000, Math.round(2e7 / n)));
  const weights = new Uint8Array(n).fill(1);
  const values = Object.entries(statistics(weights)) as [Name, number][];
  const draws = values.map((): number[] => []);
  const counts = count === n ? weights : new Uint8Array(count);
  for (let r = 0; r < resamples; r++) {
    drawCounts(seed, r, counts);
    if (count < n) { for (let i = 0; i < n; i++) weights[i] = counts[indices[i]]; }
    const drawn = statistics(weights);
    values.forEach(([name], i) => Number.isFinite(drawn[name]) && draws[i].push(drawn[name]));
  }
  const estimates = values.map(([name, value], i) => {
    if (!Number.isFinite(value)) return [name, null];
    if (draws[i].length <= resamples / 2) return [name, { value, ci: null, n }];
    const stretch = bootstrapStretch(count);
    const [below, above] = spread(draws[i], value, resamples >= MIN_PERCENTILE_RESAMPLES).map((reach) =>
      reach * stretch
    );
    return [name, { value, ci: [Math.max(minimumOf(name), value - below), Math.min(most, value + above)], n }];
  });
  return Object.fromEntries(estimates);
}

/** Returns how far the interval reaches below and above the value. */
function spread(draws: number[], value: number, byPercentiles: boolean): Interval {
  if (!byPercentiles) return [Z_95 * describe(draws).std, Z_95 * describe(draws).std];
  const sorted = Float64Array.from(draws).sort();
  const [low, high] = [0.025, 0.975].map((q) => percentile((rank) => sorted[rank], sorted.length, q));
  return [Math.max(0, value - low), Math.max(0, high - value)];
}
