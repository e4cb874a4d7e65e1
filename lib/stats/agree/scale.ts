import { ValidationError } from "../../base/errors.ts";
import type { Interval } from "../math/proportion.ts";
import type { Joined } from "./join.ts";

/** Reads `--scale`, and throws a ValidationError for a number outside it. */
export function checkScale(text: string, sources: readonly Joined[], ids: readonly string[]): void {
  const [min, max] = /^\s*(-?[\d.]*\d)\.\.(-?[\d.]+)\s*$/.exec(text)?.slice(1).map(Number) ?? [];
  if (!(min < max)) throw new ValidationError(`--scale ${text}: expected MIN..MAX, as in 1..5`);
  for (const { source, votes: { values, places } } of sources) {
    const odd = values.findIndex((value) => typeof value !== "number" || value < min || value > max);
    if (odd >= 0) {
      throw new ValidationError(`--scale ${text}: ${source.name} has ${values[odd]} for ${ids[places[odd]]}`);
    }
  }
}

/** A judge's range, or else the least and the greatest number that a source has. */
export function rangeOf({ source: { type }, votes }: Joined): Interval {
  if (type?.kind === "number") return [type.min, type.max];
  const values = votes.values as number[];
  return [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
}

/**
 * Whether two sources' numbers seem to be on one scale. They are not if judges' ranges differ, if one has numbers outside
 * the other's range, or if one reaches over four times as far as the other, as 100 does beside 5 or 5 beside 1.
 */
export function shareScale(a: Joined, b: Joined): boolean {
  const [x, y] = [rangeOf(a), rangeOf(b)];
  const holds = (outer: Interval, inner: Interval) => outer[0] <= inner[0] && inner[1] <= outer[1];
  if (a.source.type && !holds(x, y) || b.source.type && !holds(y, x)) return false;
  const [less, more] = [x, y].map((ends) => Math.max(...ends.map(Math.abs))).sort((p, q) => p - q);
  // Someone who gave only 1s may well be on a scale of 5 or 10.
  return more <= 4 * less || more <= 10 && [a, b].every(isWhole);
}

export function isWhole({ source, votes }: Joined): boolean {
  return !source.metric && votes.values.every(Number.isInteger);
}
