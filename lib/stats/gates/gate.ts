// The types that describe a gate, and what gates need to know about a kind of run.
import type { Item, MeasureOptions } from "../kind.ts";
import type { Interval } from "../math/proportion.ts";

export const COMPARISONS = {
  "<=": (a: number, b: number) => a <= b,
  ">=": (a: number, b: number) => a >= b,
  "==": (a: number, b: number) => a === b,
  "!=": (a: number, b: number) => a !== b,
  "<": (a: number, b: number) => a < b,
  ">": (a: number, b: number) => a > b,
};

export interface Condition {
  comparison: keyof typeof COMPARISONS;
  threshold: number;
}

export const AGGREGATES = ["min", "max", "count", "mean", "median"] as const;

/** This prefix on a field tests all of a run's models combined, instead of each model. */
export const POOLED = "panel.";

/** A condition under which a run fails. */
export interface Gate extends Condition {
  /** The gate as the user wrote it. */
  text: string;
  field: string;
  /** The left side of the condition, for messages: `ssim`, `min(ssim)` or `count(ssim < 0.5)`. */
  figure: string;
  /** The kinds of run that have the field. */
  kinds: string[];
  /** Absent if the gate tests the field's value for the whole run. */
  aggregate?: typeof AGGREGATES[number];
  /** For `count`: the condition that selects items, and whether the threshold is a share of the items. */
  counts?: Condition & { isShare: boolean };
}

export interface GateField {
  /** A name that ends in `.VALUE` accepts any word there, and one that ends in `@K` any count. */
  name: string;
  /** Other names for the field, in lower case. */
  aliases?: readonly string[];
  /** Whether the field is a score and not a rate, so that its threshold is never a percentage. */
  isScore?: boolean;
  /** Whether to leave the field out of the list in error messages. */
  isHidden?: boolean;
  /** `total`: the run's value is the items' sum. `whole`: single items have no value. Default: the items' mean. */
  form?: "total" | "whole";
  /** For a `.VALUE` field: whether each item either has the word or not, which allows `count(answer == yes)`. */
  isChoice?: boolean;
  /** The only words that `VALUE` may be. */
  words?: readonly string[];
}

export interface GateOptions<I extends Item = Item> extends MeasureOptions {
  /** Returns the end of an item's range that brings the gate closest to failing. */
  failingEnd(range: Interval): number;
  /** All the run's items. The items under test may be only one model's or one group's. */
  whole: readonly I[];
}

/** A field's value for some results, and the items' values behind it. */
export interface GateValue {
  /** Null if nothing was measured, which fails any gate on the field. */
  value: number | null;
  /** The results covered, and the value of each. A null value leaves the result out. */
  items: readonly Item[];
  values: readonly (number | null)[];
  /** The range of possible values, if it depends on the run. */
  range?: Interval;
  /** A phrase that follows the value in messages, such as " in mode zero". */
  scope?: string;
  /** Remarks to show beside the value, whether the gate passes or fails. */
  notes?: string[];
}

/** What gates need to know about a kind of run. */
export interface Gated<I extends Item = Item> {
  name: string;
  /** `missing` means that the model gave no prediction. `failed` is an error that is not the model's fault. */
  status(item: I): "scored" | "missing" | "failed";
  gateFields: readonly GateField[];
  gateValue(field: string, items: readonly I[], options: GateOptions<I>): GateValue;
  /** Selects the items that a field applies to. Default: all of them. */
  gateItems?(field: string, items: readonly I[]): readonly I[];
  /** Combines all the models' items into one for each id. Returns null if the models do not form a panel. */
  pool?(items: readonly I[]): readonly I[] | null;
}

/** Rounds off floating-point noise, so that the mean of three scores of 0.7 does not count as under 0.7. */
export function withoutNoise(value: number): number {
  return Number(value.toPrecision(12));
}

export function holds({ comparison, threshold }: Condition, value: number): boolean {
  const isNear = Math.abs(value - threshold) <= 1e-11 * Math.abs(threshold);
  const isEqual = isNear && withoutNoise(value) === withoutNoise(threshold);
  return COMPARISONS[comparison](isEqual ? threshold : value, threshold);
}

/** Returns whether high values, rather than low ones, meet a condition. */
export function isMetByHigh({ comparison, threshold }: Condition): boolean {
  if (comparison === "==") return threshold > 0;
  return comparison === "!=" ? threshold <= 0 : comparison.startsWith(">");
}
