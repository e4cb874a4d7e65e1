// An id weighs 1 in every figure, however many candidates it has.
import { groupBy } from "../base/group-by.ts";
import type { Item } from "./kind.ts";
import { mean } from "./math/describe.ts";

type Values = readonly (number | null)[];

/** The id that an item counts under. A judge's verdict on the candidate `X#2` counts under `X`. */
export function sampleOf({ id, sample }: Item): string {
  return sample ?? id;
}

/** Whether some id has several predictions. Asking a model the same thing several times makes no candidates. */
export function hasCandidates(items: readonly Item[]): boolean {
  return items.some(({ sample, model, repeat }) => sample !== undefined || model === undefined && repeat);
}

export interface PerId<I> {
  /** Each id's first item. */
  items: readonly I[];
  /** From a value for each item, one for each id: the mean over its candidates that have one, or null. */
  collapse(values: Values, reduce?: (values: number[]) => number): Values;
}

/** Takes each id's candidates together. Where there are none, items and values are given back as they are. */
export function perId<I extends Item>(items: readonly I[]): PerId<I> {
  if (!hasCandidates(items)) return { items, collapse: (values) => values };
  const groups = [...groupBy(items.keys(), (place) => sampleOf(items[place])).values()];
  return {
    items: groups.map(([first]) => items[first]),
    collapse: (values, reduce = mean) =>
      groups.map((places) => {
        const known = withoutNulls(places.map((place) => values[place]));
        return known.length > 0 ? reduce(known) : null;
      }),
  };
}

export function withoutNulls(values: Values): number[] {
  return values.includes(null) ? values.filter((value) => value !== null) : values as number[];
}

/** The mean of the values that are not null; null if all are. */
export function meanOrNull(values: Values): number | null {
  const known = withoutNulls(values);
  return known.length > 0 ? mean(known) : null;
}

/** The value of each id that has one. */
export function idValues<I extends Item>(items: readonly I[], valueOf: (item: I) => number | null): number[] {
  return withoutNulls(perId(items).collapse(items.map(valueOf)));
}

/** For statistics that are no mean: each item's share of its id's weight, and the number of ids. */
export function idWeights(items: readonly Item[]): { weights: number[]; ids: number } {
  if (!hasCandidates(items)) return { weights: items.map(() => 1), ids: items.length };
  const groups = groupBy(items, sampleOf);
  return { weights: items.map((item) => 1 / groups.get(sampleOf(item))!.length), ids: groups.size };
}
