import { percentile } from "../../base/numbers.ts";
import { drawCounts } from "./random.ts";

/** Paired differences summed within each cluster, and the number of differences in each sum. */
export interface ClusterSums {
  sums: Float64Array;
  sizes: Float64Array;
}

export interface Resampling {
  seed: number;
  resamples: number;
}

/** Returns quantiles of each measure's resampled means. The measures share resamples, so need equally many clusters. */
export function quantilesOfMeans(all: readonly ClusterSums[], quantiles: number[], resampling: Resampling): number[][] {
  const count = all[0].sums.length;
  const hasSizes = ({ sizes }: ClusterSums) => sizes.some((size) => size !== 1);
  const columns = all.flatMap((measure) => hasSizes(measure) ? [measure.sums, measure.sizes] : [measure.sums]);
  const totals = resampledTotals(columns, resampling);
  return all.map((measure) => {
    const sizes = hasSizes(measure) ? totals[columns.indexOf(measure.sizes)] : undefined;
    const means = totals[columns.indexOf(measure.sums)].map((sum, r) => sum / (sizes?.[r] ?? count)).sort();
    return quantiles.map((q) => percentile((rank) => means[rank], means.length, q));
  });
}

/** Returns each column's total in each resample. It works on four resamples and three columns at a time. */
function resampledTotals(columns: Float64Array[], { seed, resamples }: Resampling): Float64Array[] {
  const totals = columns.map(() => new Float64Array(resamples));
  const counts = [0, 1, 2, 3].map(() => new Uint8Array(columns[0].length));
  for (let first = 0; first < resamples; first += 4) {
    counts.forEach((resample, r) => drawCounts(seed, first + r, resample));
    for (let c = 0; c < columns.length; c += 3) {
      const [x, y = x, z = x] = columns.slice(c, c + 3);
      // If `resamples` is not a multiple of four, the typed array ignores the writes past its end.
      twelveProducts(counts[0], counts[1], counts[2], counts[3], x, y, z).forEach((product, i) => {
        if (c + (i >> 2) < columns.length) totals[c + (i >> 2)][first + (i & 3)] = product;
      });
    }
  }
  return totals;
}

/** Computes the dot products of four lists of counts with three of values, in one pass that stays in registers. */
function twelveProducts(
  a: Uint8Array,
  b: Uint8Array,
  c: Uint8Array,
  d: Uint8Array,
  x: Float64Array,
  y: Float64Array,
  z: Float64Array,
): number[] {
  let xa = 0, xb = 0, xc = 0, xd = 0, ya = 0, yb = 0, yc = 0, yd = 0, za = 0, zb = 0, zc = 0, zd = 0;
  for (let i = 0; i < x.length; i++) {
    const p = x[i], q = y[i], r = z[i];
    let count = a[i];
    xa += count * p, ya += count * q, za += count * r;
    count = b[i];
    xb += count * p, yb += count * q, zb += count * r;
    count = c[i];
    xc += count * p, yc += count * q, zc += count * r;
    count = d[i];
    xd += count * p, yd += count * q, zd += count * r;
  }
  return [xa, xb, xc, xd, ya, yb, yc, yd, za, zb, zc, zd];
}
