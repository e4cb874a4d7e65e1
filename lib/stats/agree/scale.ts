import { ValidationError } from "../../base/errors.ts";
import type { Interval } from "../math/proportion.ts";
import type { Joined } from "./join.ts";

/** Parses `--scale`, and throws a ValidationError if any source has a number outside it. */
export function checkScale(text: string, sources: readonly Joined[], ids: readonly string[]): void {
  const [min, max] = /^\s*(-?[\d.]*\d)\.\.(-?[\d.]+)\s*$/.exec(text)?.slice(1).map(Number) ?? [];
  if (!(min < max)) throw new ValidationError(`--scale ${text}: expected MIN..MAX, as in 1..5`);
  for (const { source, votes: { values, places } } of sources) {
    const odd = values.findIndex((value) => typeof value !== "number" || value < min || value > max);
    if (odd < 0) continue;
    throw new ValidationError(`--scale ${text}: ${source.name} has ${values[odd]} for ${ids[places[odd]]}`);
  }
}

/** Returns a judge's declared range, or else the smallest and largest number in the source. */
export function sourceRange({ source: { type }, votes }: Joined): Interval {
  if (type?.kind === "number") return [type.min, type.max];
  const values = votes.values as number[];
  return [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
}

/**
 * Guesses whether two sources use one scale. They don't if a judge's range does not contain the other source's, or if
 * one reaches over four times as far as the other, as 100 does beside 5.
 */
export function shareScale(a: Joined, b: Joined): boolean {
  const [x, y] = [a, b].map(sourceRange);
  const contains = (outer: Interval, inner: Interval) => outer[0] <= inner[0] && inner[1] <= outer[1];
  if (a.source.type && !contains(x, y) || b.source.type && !contains(y, x)) return false;
  const [smaller, larger] = [x, y].map((ends) => Math.max(...ends.map(Math.abs))).sort((p, q) => p - q);
  // A rater who gave only 1s may well be using a scale of 5 or 10.
  return larger <= 4 * smaller || larger <= 10 && [a, b].every(hasOnlyIntegers);
}

export function hasOnlyIntegers({ source, votes }: Joined): boolean {
  return !source.metric && votes.values.every(Number.isInteger);
}
