import { clusterOf } from "../fields.ts";
import type { Item } from "../kind.ts";
import { perId, withoutNulls } from "../per-id.ts";
import { mean } from "./describe.ts";
import type { Estimate } from "./jackknife.ts";
import { type ClusterIndex, indexClusters, type Interval } from "./proportion.ts";
import { t95 } from "./student-t.ts";

/**
 * The mean of the ids that have a value, with Student's interval on the cluster-robust standard error (Liang and Zeger,
 * 1986), kept within `bounds`. With one item a cluster it is the plain t interval. Null if none has a value.
 */
export function meanOf<I extends Item>(
  items: readonly I[],
  valueOf: (item: I) => number | null,
  bounds: Interval,
): Estimate | null {
  const having = items.filter((item) => valueOf(item) !== null);
  if (having.length === 0) return null;
  const ids = perId(having);
  const { value, ci, n } = clusteredMean(ids.collapse(having.map(valueOf)), indexClusters(ids.items.map(clusterOf)))!;
  return { value, ci: ci && [Math.max(bounds[0], ci[0]), Math.min(bounds[1], ci[1])], n };
}

/** The same without bounds, of values whose clusters have been numbered. */
export function clusteredMean(values: readonly (number | null)[], clusters: ClusterIndex): Estimate | null {
  const having = withoutNulls(values);
  if (having.length === 0) return null;
  const [value, n] = [mean(having), having.length];
  const [residuals, isUsed] = [new Float64Array(clusters.count), new Uint8Array(clusters.count)];
  values.forEach((one, i) => {
    if (one === null) return;
    residuals[clusters.indices[i]] += one - value;
    isUsed[clusters.indices[i]] = 1;
  });
  const count = isUsed.reduce((sum, one) => sum + one, 0);
  if (count < 2) return { value, ci: null, n };
  const half = t95(count - 1) * Math.sqrt(residuals.reduce((sum, one) => sum + one * one, 0) * count / (count - 1)) / n;
  return { value, ci: [value - half, value + half], n };
}
