// A quantity is a figure of a run, defined once for gates and for comparisons.
import type { GateField, GateValue } from "./gates/gate.ts";
import { asNumber, type FurtherMeasure, type Item, type Measure } from "./kind.ts";
import { meanOrNull, perId } from "./per-id.ts";
import { type Statistic, statisticOf, TOTAL } from "./statistics.ts";

export interface Quantity<I extends Item = Item> extends Omit<Measure, "values" | "statistic"> {
  /** An item's value; null leaves the item out. */
  of(item: I): number | null;
  /** How the figure is made of the items that have a value. Default: as the mean over ids. */
  statistic?: Statistic<I>;
}

/** The share of ids that pass a test, which gives null to leave an item out. */
export function rate<I extends Item>(
  name: string,
  better: Measure["better"],
  test: (item: NoInfer<I>) => boolean | null,
): Quantity<I> {
  return { name, better, span: 1, isShare: true, of: (item) => asNumber(test(item)) };
}

/** The sum of the items' numbers, or the count of those that pass a test. */
export function total<I extends Item>(
  name: string,
  better: Measure["better"],
  amountOf: (item: NoInfer<I>) => number | boolean | null,
): Quantity<I> {
  const of = (item: I) => {
    const amount = amountOf(item);
    return amount === null ? null : Number(amount);
  };
  return { name, better, span: 100, maxDifference: Infinity, statistic: TOTAL, of };
}

export function gateFieldOf<I extends Item>({ name, isShare, statistic }: Quantity<I>): GateField {
  return { name, isScore: !isShare, form: statistic && (statistic === TOTAL ? "total" : "whole") };
}

export function gateValueOf<I extends Item>(
  { of, statistic }: Pick<Quantity<I>, "of" | "statistic">,
  items: readonly I[],
): GateValue {
  const values = items.map((item) => of(item));
  const value = statistic ? statisticOf(statistic, items, values) : meanOrNull(perId(items).collapse(values));
  return { value, items, values };
}

/** Offers a quantity to `--metrics`. `all` has each system's items. */
export function furtherMeasure<I extends Item>(
  { of, statistic, ...rest }: Quantity<I>,
  all: readonly (readonly I[])[],
): FurtherMeasure {
  const measure = (): Measure => ({
    ...rest,
    statistic: statistic as Statistic | undefined,
    values: all.map((items) => items.map((item) => of(item))),
  });
  return { name: rest.name, isFurther: true, measure };
}
