import type { Estimate } from "../math/jackknife.ts";

/** Each statistic's display name and its minimum possible value. */
export const STATISTICS = {
  pearson: ["Pearson's r", -1],
  spearman: ["Spearman's ρ", -1],
  kendall: ["Kendall's τ-b", -1],
  accuracy: ["Accuracy", 0],
  kappa: ["Cohen's κ", -1],
  kappa_quadratic: ["Cohen's κ, quadratic", -1],
  f1_micro: ["F1 (micro)", 0],
  f1_macro: ["F1 (macro)", 0],
  jaccard: ["Jaccard", 0],
  alpha_interval: ["Krippendorff's α, interval", -1],
  alpha_ordinal: ["Krippendorff's α, ordinal", -1],
  alpha_nominal: ["Krippendorff's α, nominal", -1],
  preference_accuracy: ["Prefers the same candidate", 0],
} as const;

export type Statistic = keyof typeof STATISTICS;

export function minimumOf(statistic: Statistic): number {
  return STATISTICS[statistic][1];
}

/** One statistic: of the pair `a` and `b`, of the raters within the source `among`, or otherwise of all sources. */
export interface AgreementRow {
  statistic: Statistic;
  a?: string;
  b?: string;
  among?: string;
  /** Null if the statistic is undefined, in which case `reason` says why. */
  value: number | null;
  ci_low: number | null;
  ci_high: number | null;
  /** The number of ids used. */
  n: number;
  reason?: string;
  /** The ids left out because a source lacks them, and those left out for having no value. Absent if 0. */
  unmatched?: number;
  without_value?: number;
}

/** The sources that a row is about, and its counts of ids. */
type Subject = Pick<AgreementRow, "a" | "b" | "among" | "n"> & { unmatched: number; without_value: number };

export function agreementRow(statistic: Statistic, estimate: Estimate | null, subject: Subject, reason: () => string) {
  const { n, unmatched, without_value, ...names } = subject;
  const [ci_low, ci_high] = estimate?.ci ?? [null, null];
  const row: AgreementRow = { statistic, ...names, value: estimate?.value ?? null, ci_low, ci_high, n };
  if (!estimate) row.reason = reason();
  if (unmatched > 0) row.unmatched = unmatched;
  if (without_value > 0) row.without_value = without_value;
  return row;
}

/** An id on which two sources differ, or on which their numbers contradict people's choice. */
export interface Disagreement {
  a: string;
  b: string;
  id: string;
  value_a: unknown;
  value_b: unknown;
  /** For numbers on different scales (`by_rank`), this is the difference of percentile ranks, from 0 to 1. */
  difference: number;
  by_rank?: true;
  preferred?: "A" | "B";
}

/** Returns the indices of the `count` largest amounts above 0, largest first. */
export function largest(amounts: readonly number[], count: number): number[] {
  const cutoff = Float64Array.from(amounts).sort().at(-count) ?? 0;
  return [...amounts.keys()].filter((i) => amounts[i] > 0 && amounts[i] >= cutoff)
    .sort((i, j) => amounts[j] - amounts[i]).slice(0, count);
}
