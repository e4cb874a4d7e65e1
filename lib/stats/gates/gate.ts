// What a gate is, and what it needs to know of a kind of results.
import type { Item } from "../kind.ts";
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

/** Before a field, it asks for the value of all the models together, in place of each one's. */
export const POOLED = "panel.";

/** A condition under which a run fails. */
export interface Gate extends Condition {
  /** As the user wrote it. */
  text: string;
  field: string;
  /** What the threshold is held against, for messages: `ssim`, `min(ssim)` or `count(ssim < 0.5)`. */
  figure: string;
  /** The kinds of run that have the field. */
  kinds: string[];
  /** Absent for a gate on the field's figure for the whole run. */
  aggregate?: typeof AGGREGATES[number];
  /** For `count`: the condition that items are counted by, and whether the threshold is their share. */
  counts?: Condition & { isShare: boolean };
}

export interface GateField {
  /** One that ends in `.VALUE` stands for all that start alike, and one in `@K` for those with a count there. */
  name: string;
  /** Its other names, in lower case. */
  aliases?: readonly string[];
  /** Its threshold is not a rate, and so never a percentage. */
  isScore?: boolean;
  /** It is left out of the list of fields in messages. */
  isHidden?: boolean;
  /** How the run's figure comes from its items: as their sum, or with no value for any single one. Default: their mean. */
  form?: "total" | "whole";
  /** For one that ends in `.VALUE`: an item has that word or lacks it, so `count(answer == yes)` can ask for it. */
  isChoice?: boolean;
  /** The only words that `VALUE` may be. */
  words?: readonly string[];
}

export interface GateOptions<I extends Item = Item> {
  /** The end of an item's range that brings the gate nearest to failing. */
  failingEnd(range: Interval): number;
  /** The whole run, of which the items may be one model's or one group's. */
  whole: readonly I[];
}

/** A field's figure for some results, and what it was made of. */
export interface GateValue {
  /** Null if nothing was measured, which fails any gate on the field. */
  value: number | null;
  /** The results that it is over, and each one's value. Null leaves one out. */
  items: readonly Item[];
  values: readonly (number | null)[];
  /** Where the values lie, if the parser can't know. */
  range?: Interval;
  /** How it was taken, to follow the value. */
  scope?: string;
  /** What goes beside the value, whether the gate passes or fails. */
  notes?: string[];
}

/** What gates need to know of a kind of results. */
export interface Gated<I extends Item = Item> {
  name: string;
  /** `missing` is the model's failure, and `failed` is not. */
  status(item: I): "scored" | "missing" | "failed";
  gateFields: readonly GateField[];
  /** The options are the caller's, with the {@link GateOptions}. */
  gateValue(field: string, items: readonly I[], options: object): GateValue;
  /** The items that a field is about, where that is not all of them. */
  gateItems?(field: string, items: readonly I[]): readonly I[];
  /** An item for each id from those of all the models, where they make a panel; else null. */
  pool?(items: readonly I[]): readonly I[] | null;
}

/** Summing leaves noise in the last bits: the mean of three scores of 0.7 must not count as under 0.7. */
export function withoutNoise(value: number): number {
  return Number(value.toPrecision(12));
}

export function holds({ comparison, threshold }: Condition, value: number): boolean {
  const isNear = Math.abs(value - threshold) <= 1e-11 * Math.abs(threshold);
  const isEqual = isNear && withoutNoise(value) === withoutNoise(threshold);
  return COMPARISONS[comparison](isEqual ? threshold : value, threshold);
}

/** Whether it is high values that meet a condition. */
export function isMetByHigh({ comparison, threshold }: Condition): boolean {
  if (comparison === "==") return threshold > 0;
  return comparison === "!=" ? threshold <= 0 : comparison.startsWith(">");
}
