import { roundScaled } from "../../base/numbers.ts";
import type { Measure } from "../kind.ts";
import type { Interval } from "../math/proportion.ts";
import type { NumberCell } from "./table.ts";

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
export function decimalsFor({ span, decimals }: { span: number; decimals?: number }): number {
  return decimals ?? (span > 1 ? 2 : 3);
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

/** Returns the factor and decimal places of a measure's numbers. Only tables for a paper apply `paperScale`. */
export function numberStyle(measure: Omit<Measure, "values">, decimals?: number, isForPaper = false) {
  const scale = isForPaper ? measure.paperScale ?? 1 : 1;
  return { scale, places: measure.decimals ?? decimals ?? decimalsFor({ span: measure.span * scale }) };
}

export function signed(value: number, decimals: number): NumberCell {
  const text = fixed(value, decimals);
  return { value, text: Number(text) > 0 ? `+${text}` : text };
}
