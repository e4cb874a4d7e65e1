import { clusterOf } from "../fields.ts";
import type { Item } from "../kind.ts";
import { mean } from "./describe.ts";
import type { Estimate } from "./jackknife.ts";
import { indexClusters, type Interval } from "./proportion.ts";
import { t95 } from "./student-t.ts";

/**
 * The mean of the items that have a value, with Student's interval on the cluster-robust standard error (Liang and Zeger,
 * 1986), kept within `bounds`. With one item a cluster it is the plain t interval. Null if none has a value.
 */
export function meanOf<I extends Item>(
  items: readonly I[],
  valueOf: (item: I) => number | null,
  bounds: Interval,
): Estimate | null {
  const having = items.filter((item) => valueOf(item) !== null);
  if (having.length === 0) return null;
  const values = having.map((item) => valueOf(item)!);
  const [value, n] = [mean(values), values.length];
  const { indices, count } = indexClusters(having.map(clusterOf));
  if (count < 2) return { value, ci: null, n };
  const residuals = new Float64Array(count);
  values.forEach((one, i) => residuals[indices[i]] += one - value);
  const half = t95(count - 1) * Math.sqrt(residuals.reduce((sum, one) => sum + one * one, 0) * count / (count - 1)) / n;
  return { value, ci: [Math.max(bounds[0], value - half), Math.min(bounds[1], value + half)], n };
}
