import type { Estimate } from "../math/jackknife.ts";

/** Each statistic's name for people, and the least value that it can take. */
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

export function leastOf(statistic: Statistic): number {
  return STATISTICS[statistic][1];
}

/** One statistic: of a pair of sources, of the raters or judges within one, or else of all. */
export interface AgreementRow {
  statistic: Statistic;
  a?: string;
  b?: string;
  among?: string;
  /** Null if it is undefined. */
  value: number | null;
  ci_low: number | null;
  ci_high: number | null;
  /** The ids that it is over. */
  n: number;
  /** Only where the value is null: why. */
  reason?: string;
  /** Only where there are any: the ids that some of its sources lack, and the other ids that it leaves out. */
  unmatched?: number;
  without_value?: number;
}

/** Says which sources a row is about. */
export function subjectOf({ a, b, among }: Partial<AgreementRow>): string {
  if (a !== undefined) return `${a} against ${b}`;
  return among === undefined ? "all sources" : `the raters of ${among}`;
}

/** What a row is about, and what it leaves out. */
export type Subject = Pick<AgreementRow, "a" | "b" | "among" | "n"> & { unmatched: number; without_value: number };

export function rowOf(
  statistic: Statistic,
  estimate: Estimate | null,
  subject: Subject,
  reason: () => string,
): AgreementRow {
  const { n, unmatched, without_value, ...names } = subject;
  const [ci_low, ci_high] = estimate?.ci ?? [null, null];
  return {
    statistic,
    ...names,
    value: estimate?.value ?? null,
    ci_low,
    ci_high,
    n,
    ...!estimate && { reason: reason() },
    ...unmatched > 0 && { unmatched },
    ...without_value > 0 && { without_value },
  };
}

/** One id on which a pair differs, or on which two sources' numbers side against people's choice. */
export interface Disagreement {
  a: string;
  b: string;
  id: string;
  value_a: unknown;
  value_b: unknown;
  /** For numbers on different scales, that of their percentile ranks, from 0 to 1. */
  difference: number;
  by_rank?: true;
  preferred?: "A" | "B";
}

/** The places of the `count` greatest amounts above 0, the greatest first. */
export function largest(amounts: readonly number[], count: number): number[] {
  const least = Float64Array.from(amounts).sort().at(-count) ?? 0;
  return [...amounts.keys()].filter((i) => amounts[i] > 0 && amounts[i] >= least)
    .sort((i, j) => amounts[j] - amounts[i]).slice(0, count);
}
