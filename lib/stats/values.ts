/** What a judge, a metric or a person says of one id: a number, a choice or a set of labels. */
export type Value = number | string | readonly string[];

export type ValueType =
  | { kind: "number"; min: number; max: number }
  | { kind: "choice" | "labels"; options: readonly string[] };

/**
 * Several votes of one type as one value: the mean of numbers, the commonest choice, and the labels that more than half
 * of the votes have. Null if there are no votes, or choices are tied.
 *
 * @param order that of the labels. Default: as they first appear.
 */
export function combineVotes(votes: readonly Value[], order?: readonly string[]): Value | null {
  const [first = null] = votes;
  // The mean of equal numbers may be off in its last bit, which would break a tie between ids.
  if (votes.every((vote) => vote === first)) return first;
  if (typeof first === "number") {
    return (votes as number[]).toSorted((a, b) => a - b).reduce((sum, vote) => sum + vote, 0) / votes.length;
  }
  const counts = new Map<string, number>();
  for (const name of votes.flat() as string[]) counts.set(name, (counts.get(name) ?? 0) + 1);
  if (typeof first !== "string") {
    return (order ?? [...counts.keys()]).filter((label) => (counts.get(label) ?? 0) > votes.length / 2);
  }
  const [[commonest, most], next] = [...counts].sort((a, b) => b[1] - a[1]);
  return most === next?.[1] ? null : commonest;
}

/** A value for people. */
export function valueText(value: Value | null): string {
  if (typeof value === "number") return String(Number(value.toPrecision(6)));
  return value === null ? "" : typeof value === "string" ? value : value.join(", ") || "none";
}

/** Whether two values of one type are the same. Sets must list their labels in one order. */
export function isSameValue(a: Value, b: Value): boolean {
  return typeof a === "object" && typeof b === "object"
    ? a.length === b.length && a.every((label, i) => label === b[i])
    : a === b;
}

export function countShared(a: readonly string[], b: readonly string[]): number {
  return a.reduce((count, label) => count + Number(b.includes(label)), 0);
}

/** Two empty sets score 0, as in scikit-learn. */
export function jaccard(a: readonly string[], b: readonly string[]): number {
  const shared = countShared(a, b);
  return shared / Math.max(1, a.length + b.length - shared);
}

/** How far apart two values of one type are: their difference, 1 for unequal choices, or the labels that only one has. */
export function distance(a: Value, b: Value): number {
  if (typeof a === "number") return Math.abs(a - (b as number));
  if (typeof a === "string") return Number(a !== b);
  return a.length + (b as string[]).length - 2 * countShared(a, b as string[]);
}
