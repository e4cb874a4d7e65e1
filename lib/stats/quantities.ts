// A quantity is a number that describes a run, such as a rate or a count. Gates and comparisons share its definition.
import type { GateField, GateValue } from "./gates/gate.ts";
import { asNumber, type FurtherMeasure, type Item, type Measure } from "./kind.ts";
import { measureValue, type Statistic, TOTAL } from "./statistics.ts";

export interface Quantity<I extends Item = Item> extends Omit<Measure, "values" | "statistic"> {
  /** Returns an item's value, or null to leave the item out. */
  of(item: I): number | null;
  /** Combines the items that have a value. Default: the mean over ids. */
  statistic?: Statistic<I>;
}

/** Defines the share of ids that pass a test. A test result of null leaves the item out. */
export function rate<I extends Item>(
  name: string,
  better: Measure["better"],
  test: (item: NoInfer<I>) => boolean | null,
): Quantity<I> {
  return { name, better, span: 1, isShare: true, of: (item) => asNumber(test(item)) };
}

/** Defines the sum of the items' numbers, or the count of the items that pass a test. */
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

export function toGateField<I extends Item>({ name, isShare, statistic }: Quantity<I>): GateField {
  return { name, isScore: !isShare, form: statistic && (statistic === TOTAL ? "total" : "whole") };
}

export function computeGateValue<I extends Item>(
  { of, statistic }: Pick<Quantity<I>, "of" | "statistic">,
  items: readonly I[],
): GateValue {
  const values = items.map((item) => of(item));
  return { value: measureValue({ statistic }, items, values), items, values };
}

/** Offers a quantity to `--metrics`. `all` holds each system's items. */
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
