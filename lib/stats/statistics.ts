// Statistics that are not a mean of the items' values, such as F1 or a median. They work on ids, to allow resampling.
import { percentile } from "../base/numbers.ts";
import { clusterOf } from "./fields.ts";
import type { Item, Measure } from "./kind.ts";
import { bootstrap } from "./math/bootstrap.ts";
import { weightedMean } from "./math/categories.ts";
import { mean } from "./math/describe.ts";
import type { Estimate } from "./math/jackknife.ts";
import type { Weighted } from "./math/paired-statistic.ts";
import { hasCandidates, meanOrNull, perId, sampleOf } from "./per-id.ts";

/** One system's results for one id, leaving out results that have no value. */
export interface IdResults<I extends Item = Item> {
  items: I[];
  values: number[];
}

/** Takes some ids' results, and returns a function that computes the statistic for any count of each id. */
export type Statistic<I extends Item = Item> = (ids: readonly IdResults<I>[]) => Weighted;

/** Groups the items that have a value by id. */
export function resultsById<I extends Item>(
  items: readonly I[],
  values: readonly (number | null)[],
): Map<string, IdResults<I>> {
  const ids = new Map<string, IdResults<I>>();
  items.forEach((item, i) => {
    const value = values[i];
    if (value === null) return;
    const results = ids.get(sampleOf(item)) ?? { items: [], values: [] };
    if (results.items.length === 0) ids.set(sampleOf(item), results);
    results.items.push(item);
    results.values.push(value);
  });
  return ids;
}

/**
 * Computes the number shown for a measure, or null if it is undefined. Gates, rankings and every format of table call
 * this, so that they agree. Pass `ids` to reuse it across measures.
 */
export function measureValue<I extends Item>(
  { estimateOf, statistic }: Pick<Measure, "estimateOf"> & { statistic?: Statistic<I> },
  items: readonly I[],
  values: readonly (number | null)[],
  ids = perId(items),
): number | null {
  if (estimateOf) return estimateOf(items)?.value ?? null;
  if (!statistic) return meanOrNull(ids.collapse(values));
  const results = [...resultsById(items, values).values()];
  const value = results.length > 0 ? statistic(results)(new Uint8Array(results.length).fill(1)) : NaN;
  return Number.isFinite(value) ? value : null;
}

/** Computes a measure that has a `statistic`, with its bootstrap interval. */
export function statisticEstimate(
  { statistic, isExtreme }: Pick<Measure, "statistic" | "isExtreme">,
  items: readonly Item[],
  values: readonly (number | null)[],
): Estimate | null {
  const ids = [...resultsById(items, values).values()];
  if (ids.length === 0) return null;
  const compute = statistic!(ids);
  const clusters = ids.map(({ items }) => clusterOf(items[0]));
  const options = { most: Infinity, ...isExtreme && { resamples: 0 } };
  return bootstrap((counts) => ({ value: compute(counts) }), clusters, () => -Infinity, options).value;
}

/** Builds a statistic that sums one number for each id. */
export function totalOverIds<I extends Item>(valueOf: (id: IdResults<I>) => number): Statistic<I> {
  return (ids) => {
    const values = Float64Array.from(ids, valueOf);
    return (counts) => {
      let total = 0;
      for (let i = 0; i < values.length; i++) total += counts[i] * values[i];
      return total;
    };
  };
}

/** The sum of all the items' values. */
export const TOTAL: Statistic = totalOverIds(({ values }) => values.reduce((sum, value) => sum + value, 0));

/** Builds a statistic that averages one number for each id. */
export function meanOverIds(valueOf: (id: IdResults) => number): Statistic {
  return (ids) => weightedMean(Float64Array.from(ids, valueOf));
}

/** Builds a statistic for a quantile of the ids' means, interpolated as in NumPy. */
export function quantile(q: number): Statistic {
  return (ids) => {
    const means = Float64Array.from(ids, ({ values }) => mean(values));
    const order = Uint32Array.from(means.keys()).sort((i, j) => means[i] - means[j]);
    return (counts) => {
      let n = 0;
      for (let i = 0; i < order.length; i++) n += counts[i];
      const atRank = (rank: number) => {
        let i = 0;
        for (let seen = counts[order[0]]; seen <= rank && i < order.length - 1;) seen += counts[order[++i]];
        return means[order[i]];
      };
      return n > 0 ? percentile(atRank, n, q) : NaN;
    };
  };
}

/** The standard deviation of the ids' means, dividing by n. */
export const DEVIATION: Statistic = (ids) => {
  const means = Float64Array.from(ids, ({ values }) => mean(values));
  const centreOf = weightedMean(means);
  return (counts) => {
    const centre = centreOf(counts);
    let squares = 0, n = 0;
    for (let i = 0; i < means.length; i++) {
      squares += counts[i] * (means[i] - centre) ** 2;
      n += counts[i];
    }
    return Math.sqrt(squares / n);
  };
};

/** Adapts a statistic of weighted items to ids. An id's candidates share a weight of 1; any other item weighs 1. */
export function overItems<I extends Item>(prepare: (items: I[]) => Weighted): Statistic<I> {
  return (ids) => {
    const items = ids.flatMap((id) => id.items);
    const statistic = prepare(items);
    if (items.length === ids.length) return statistic;
    const owners = Uint32Array.from(ids.flatMap((id, i) => id.items.map(() => i)));
    const shares = hasCandidates(items) ? Float64Array.from(owners, (i) => 1 / ids[i].items.length) : undefined;
    const weights = new Float64Array(items.length);
    return (counts) => {
      for (let i = 0; i < weights.length; i++) weights[i] = counts[owners[i]] * (shares ? shares[i] : 1);
      return statistic(weights);
    };
  };
}
