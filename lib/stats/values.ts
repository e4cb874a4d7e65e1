/** What a judge, a metric or a person gives an id: a number, a choice or a set of labels. */
export type Value = number | string | readonly string[];

export type ValueType =
  | { kind: "number"; min: number; max: number }
  | { kind: "choice" | "labels"; options: readonly string[] };

/**
 * Combines votes of one type: the mean of numbers, the most common choice, or the labels that over half the votes have,
 * sorted by `order` if it is given. Returns null if there are no votes, or if choices are tied.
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
  const [[winner, winnerVotes], next] = [...counts].sort((a, b) => b[1] - a[1]);
  return winnerVotes === next?.[1] ? null : winner;
}

export function valueText(value: Value | null): string {
  if (typeof value === "number") return String(Number(value.toPrecision(6)));
  return Array.isArray(value) ? value.join(", ") || "none" : String(value ?? "");
}

/** Returns whether two values of one type are equal. Sets must list their labels in the same order. */
export function isSameValue(a: Value, b: Value): boolean {
  if (typeof a !== "object" || typeof b !== "object") return a === b;
  return a.length === b.length && a.every((label, i) => label === b[i]);
}

function countShared(a: readonly string[], b: readonly string[]): number {
  return a.reduce((count, label) => count + Number(b.includes(label)), 0);
}

/** Two empty sets score 0, as in scikit-learn. */
export function jaccard(a: readonly string[], b: readonly string[]): number {
  const shared = countShared(a, b);
  return shared / Math.max(1, a.length + b.length - shared);
}

/** Returns the difference between numbers, 1 for unequal choices, or the number of labels that only one set has. */
export function distance(a: Value, b: Value): number {
  if (typeof a === "number") return Math.abs(a - (b as number));
  if (typeof a === "string") return Number(a !== b);
  return a.length + (b as string[]).length - 2 * countShared(a, b as string[]);
}
