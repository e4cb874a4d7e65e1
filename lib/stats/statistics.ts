// Figures that are no mean of the items' values. They are written over ids, so that ids can be resampled.
import { percentile } from "../base/numbers.ts";
import { clusterOf } from "./fields.ts";
import type { Item, Measure } from "./kind.ts";
import { bootstrap } from "./math/bootstrap.ts";
import { weightedMean } from "./math/categories.ts";
import { mean } from "./math/describe.ts";
import type { Estimate } from "./math/jackknife.ts";
import type { Weighted } from "./math/paired-statistic.ts";
import { hasCandidates, sampleOf } from "./per-id.ts";

/** One system's results for one id, without those that have no value. */
export interface IdResults<I extends Item = Item> {
  items: I[];
  values: number[];
}

/** Prepares a figure of some ids, which can then be taken with any count for each id. */
export type Statistic<I extends Item = Item> = (ids: readonly IdResults<I>[]) => Weighted;

/** The ids that have a value, by name. */
export function resultsById<I extends Item>(
  items: readonly I[],
  values: readonly (number | null)[],
): Map<string, IdResults<I>> {
  const ids = new Map<string, IdResults<I>>();
  items.forEach((item, place) => {
    const value = values[place];
    if (value === null) return;
    const results = ids.get(sampleOf(item)) ?? { items: [], values: [] };
    if (results.items.length === 0) ids.set(sampleOf(item), results);
    results.items.push(item);
    results.values.push(value);
  });
  return ids;
}

/** A statistic of the items that have a value; null if none has, or if it is undefined. */
export function statisticOf<I extends Item>(
  statistic: Statistic<I>,
  items: readonly I[],
  values: readonly (number | null)[],
): number | null {
  const ids = [...resultsById(items, values).values()];
  const value = ids.length > 0 ? statistic(ids)(new Uint8Array(ids.length).fill(1)) : NaN;
  return Number.isFinite(value) ? value : null;
}

/** The figure of a measure that has a `statistic`, with its bootstrap interval. */
export function statisticEstimate(
  { statistic, isExtreme }: Pick<Measure, "statistic" | "isExtreme">,
  items: readonly Item[],
  values: readonly (number | null)[],
): Estimate | null {
  const ids = [...resultsById(items, values).values()];
  if (ids.length === 0) return null;
  const figureOf = statistic!(ids);
  const clusters = ids.map(({ items }) => clusterOf(items[0]));
  const { figure } = bootstrap((counts) => ({ figure: figureOf(counts) }), clusters, () => -Infinity, {
    most: Infinity,
    ...isExtreme && { resamples: 0 },
  });
  return figure;
}

/** The sum of a number that each id has. */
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

/** The mean of a number that each id has. */
export function meanOverIds(valueOf: (id: IdResults) => number): Statistic {
  return (ids) => weightedMean(Float64Array.from(ids, valueOf));
}

/** A quantile of the ids' means, as NumPy gives it. */
export function quantile(q: number): Statistic {
  return (ids) => {
    const means = Float64Array.from(ids, ({ values }) => mean(values));
    const order = Uint32Array.from(means.keys()).sort((i, j) => means[i] - means[j]);
    return (counts) => {
      let n = 0;
      for (let i = 0; i < order.length; i++) n += counts[i];
      const atRank = (rank: number) => {
        let place = 0;
        for (let seen = counts[order[0]]; seen <= rank && place < order.length - 1;) seen += counts[order[++place]];
        return means[order[place]];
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
    let [squares, n] = [0, 0];
    for (let i = 0; i < means.length; i++) {
      squares += counts[i] * (means[i] - centre) ** 2;
      n += counts[i];
    }
    return Math.sqrt(squares / n);
  };
};

/** A statistic of weighted items, as one of ids. An id's candidates share a weight of 1; otherwise each item weighs 1. */
export function overItems<I extends Item>(prepare: (items: I[]) => Weighted): Statistic<I> {
  return (ids) => {
    const items = ids.flatMap((id) => id.items);
    const statistic = prepare(items);
    if (items.length === ids.length) return statistic;
    const owners = Uint32Array.from(ids.flatMap((id, place) => id.items.map(() => place)));
    const shares = hasCandidates(items) ? Float64Array.from(owners, (place) => 1 / ids[place].items.length) : undefined;
    const weights = new Float64Array(items.length);
    return (counts) => {
      for (let i = 0; i < weights.length; i++) weights[i] = counts[owners[i]] * (shares ? shares[i] : 1);
      return statistic(weights);
    };
  };
}
