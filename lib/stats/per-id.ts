// Every id has the same weight in a statistic, however many candidate predictions it has.
import { groupBy } from "../base/group-by.ts";
import type { Item } from "./kind.ts";
import { mean } from "./math/describe.ts";

type Values = readonly (number | null)[];

/** Returns the id that an item counts under. A judge's verdict on the candidate `X#2` counts under `X`. */
export function sampleOf({ id, sample }: Item): string {
  return sample ?? id;
}

/** Returns whether some id has several predictions. Repeats of one request to a model are not candidates. */
export function hasCandidates(items: readonly Item[]): boolean {
  return items.some(({ sample, model, repeat }) => sample !== undefined || model === undefined && repeat);
}

export interface PerId<I> {
  /** Each id's first item. */
  items: readonly I[];
  /** Reduces one value per item to one per id: the mean of its candidates' values, or null if none has one. */
  collapse(values: Values, reduce?: (values: number[]) => number): Values;
}

/** Groups each id's candidates. Without candidates, items and values pass through unchanged. */
export function perId<I extends Item>(items: readonly I[]): PerId<I> {
  if (!hasCandidates(items)) return { items, collapse: (values) => values };
  const groups = [...groupBy(items.keys(), (i) => sampleOf(items[i])).values()];
  return {
    items: groups.map(([first]) => items[first]),
    collapse: (values, reduce = mean) =>
      groups.map((indices) => {
        const known = withoutNulls(indices.map((i) => values[i]));
        return known.length > 0 ? reduce(known) : null;
      }),
  };
}

export function withoutNulls(values: Values): number[] {
  return values.includes(null) ? values.filter((value) => value !== null) : values as number[];
}

export function hasAnyValue(values: Values): boolean {
  return values.some((value) => value !== null);
}

export function meanOrNull(values: Values): number | null {
  const known = withoutNulls(values);
  return known.length > 0 ? mean(known) : null;
}

/** Returns the value of each id that has one. */
export function idValues<I extends Item>(items: readonly I[], valueOf: (item: I) => number | null): number[] {
  return withoutNulls(perId(items).collapse(items.map(valueOf)));
}

/** Returns each item's share of its id's weight, and the number of ids, for statistics that are not a mean. */
export function idWeights(items: readonly Item[]): { weights: number[]; ids: number } {
  if (!hasCandidates(items)) return { weights: items.map(() => 1), ids: items.length };
  const groups = groupBy(items, sampleOf);
  return { weights: items.map((item) => 1 / groups.get(sampleOf(item))!.length), ids: groups.size };
}
