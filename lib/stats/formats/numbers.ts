import { roundScaled } from "../../base/numbers.ts";
import type { Interval } from "../math/proportion.ts";

/** Formats a number, rounding half to even as the workbooks do. Null gives "". */
export function fixed(value: number | null, decimals: number): string {
  return value === null ? "" : roundScaled(value, decimals).toFixed(decimals);
}

/** Formats a fraction as a percentage. Null gives "". */
export function percent(value: number | null): string {
  return value === null ? "" : `${fixed(value * 100, 1)}%`;
}

export function range(interval: Interval | null, format: (value: number) => string): string {
  return interval ? `[${format(interval[0])}, ${format(interval[1])}]` : "";
}

export function intervalOf({ ci_low, ci_high }: { ci_low: number | null; ci_high: number | null }): Interval | null {
  return ci_low === null || ci_high === null ? null : [ci_low, ci_high];
}

/** Returns enough decimals to tell runs apart: 3 on a scale of 0 to 1, and 2 on a larger one. */
export function decimalsFor({ span }: { span: number }): number {
  return span > 1 ? 2 : 3;
}

export function scoreText({ best, worst }: { best: number; worst: number }, score: number | null): string {
  return fixed(score, decimalsFor({ span: Math.abs(best - worst) }));
}

/** Returns a measure's heading, with an arrow for the better direction. */
export function measureTitle(
  { name, title = name, better }: { name: string; title?: string; better: "higher" | "lower" | null },
): string {
  return better ? `${title} ${better === "higher" ? "↑" : "↓"}` : title;
}
