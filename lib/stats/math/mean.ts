import { clusterOf } from "../fields.ts";
import type { Item } from "../kind.ts";
import { perId, withoutNulls } from "../per-id.ts";
import { mean } from "./describe.ts";
import type { Estimate } from "./jackknife.ts";
import { type ClusterIndex, indexClusters, type Interval } from "./proportion.ts";
import { t95 } from "./student-t.ts";

/**
 * Returns the mean of the ids that have a value, or null if none has. The interval is Student's on the cluster-robust
 * standard error (Liang and Zeger, 1986), clipped to `bounds`. With one item per cluster it is the plain t interval.
 */
export function estimateMean<I extends Item>(
  items: readonly I[],
  valueOf: (item: I) => number | null,
  bounds: Interval,
): Estimate | null {
  const present = items.filter((item) => valueOf(item) !== null);
  if (present.length === 0) return null;
  const ids = perId(present);
  const { value, ci, n } = clusteredMean(ids.collapse(present.map(valueOf)), indexClusters(ids.items.map(clusterOf)))!;
  return { value, ci: ci && [Math.max(bounds[0], ci[0]), Math.min(bounds[1], ci[1])], n };
}

/** Like {@link estimateMean}, but without bounds, and for values whose clusters are already numbered. */
export function clusteredMean(values: readonly (number | null)[], clusters: ClusterIndex): Estimate | null {
  const present = withoutNulls(values);
  const n = present.length;
  if (n === 0) return null;
  const value = mean(present);
  const residuals = new Float64Array(clusters.count);
  const isUsed = new Uint8Array(clusters.count);
  values.forEach((observed, i) => {
    if (observed === null) return;
    residuals[clusters.indices[i]] += observed - value;
    isUsed[clusters.indices[i]] = 1;
  });
  const count = isUsed.reduce((sum, used) => sum + used, 0);
  if (count < 2) return { value, ci: null, n };
  const half = t95(count - 1) * Math.sqrt(residuals.reduce((sum, r) => sum + r * r, 0) * count / (count - 1)) / n;
  return { value, ci: [value - half, value + half], n };
}
