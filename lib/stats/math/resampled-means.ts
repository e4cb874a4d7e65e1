import { percentile } from "../../base/numbers.ts";
import { drawCounts, drawPicks } from "./random.ts";

/** Paired differences, summed within each cluster, and how many each sum is of. */
export interface ClusterSums {
  sums: Float64Array;
  sizes: Float64Array;
}

export interface Resampling {
  seed: number;
  resamples: number;
}

/**
 * Quantiles of the resampled means of several measures that have equally many clusters, and so share their resamples.
 *
 * A resample's mean is its picks' sum in the order drawn. Adding them so jumps about in memory, and is slow. So all means
 * are first found to within rounding, as counts times values; only the few that may stand at a quantile are added in order.
 */
export function quantilesOfMeans(all: readonly ClusterSums[], quantiles: number[], resampling: Resampling): number[][] {
  const { seed, resamples } = resampling;
  const count = all[0].sums.length;
  const hasSizes = ({ sizes }: ClusterSums) => sizes.some((size) => size !== 1);
  const columns = all.flatMap((one) => hasSizes(one) ? [one.sums, one.sizes] : [one.sums]);
  const picks = new Uint32Array(count);
  const totals = resampledTotals(columns, resampling);
  return all.map((one) => {
    const sizes = hasSizes(one) ? totals[columns.indexOf(one.sizes)] : undefined;
    const rough = totals[columns.indexOf(one.sums)].map((sum, r) => sum / (sizes?.[r] ?? count));
    const sorted = rough.toSorted();
    const greatest = one.sums.reduce((most, sum) => Math.max(most, Math.abs(sum)), 0);
    // Whole numbers add up to the same in any order. Otherwise each order is within this of the true mean, twice over.
    const slack = one.sums.every(Number.isInteger) ? 0 : 4 * count * Number.EPSILON * greatest;
    const exact = new Map<number, number>();
    const exactMean = (r: number) =>
      exact.get(r) ?? exact.set(r, sumInOrder(one.sums, drawPicks(seed, r, picks)) / (sizes?.[r] ?? count)).get(r)!;
    const at = (rank: number) => {
      if (slack === 0) return sorted[rank];
      const near = [...rough.keys()].filter((r) => Math.abs(rough[r] - sorted[rank]) <= slack);
      const below = sorted.findIndex((mean) => Math.abs(mean - sorted[rank]) <= slack);
      return Float64Array.from(near, exactMean).sort()[rank - below];
    };
    return quantiles.map((q) => percentile(at, resamples, q));
  });
}

function sumInOrder(values: Float64Array, picks: Uint32Array): number {
  let sum = 0;
  for (let i = 0; i < picks.length; i++) sum += values[picks[i]];
  return sum;
}

/** For each column, its total in each resample. */
function resampledTotals(columns: Float64Array[], { seed, resamples }: Resampling): Float64Array[] {
  const totals = columns.map(() => new Float64Array(resamples));
  const counts = [0, 1, 2, 3].map(() => new Uint8Array(columns[0].length));
  for (let first = 0; first < resamples; first += 4) {
    counts.forEach((own, r) => drawCounts(seed, first + r, own));
    for (let c = 0; c < columns.length; c += 3) {
      const [x, y = x, z = x] = columns.slice(c, c + 3);
      // A write past the last resample is dropped.
      twelveProducts(counts[0], counts[1], counts[2], counts[3], x, y, z).forEach((product, i) => {
        if (c + (i >> 2) < columns.length) totals[c + (i >> 2)][first + (i & 3)] = product;
      });
    }
  }
  return totals;
}

/** Four lists of counts times three of values, in one pass whose sums all stay in registers. */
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
