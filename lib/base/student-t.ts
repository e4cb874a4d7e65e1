import { incompleteBeta } from "./incomplete-beta.ts";

/** The normal distribution's two-sided 95% point. */
export const Z_95 = 1.959963984540054;

/** The chance that Student's t with `df` degrees of freedom is further from 0 than `t`. */
export function tTwoSided(t: number, df: number): number {
  return incompleteBeta(df / (df + t * t), df / 2, 0.5);
}

/** The two-sided 95% point of Student's t, for at least 1 degree of freedom. */
export function t95(df: number): number {
  let [low, high] = [Z_95, 13];
  while (high - low > 1e-13) {
    const middle = (low + high) / 2;
    if (tTwoSided(middle, df) > 0.05) low = middle;
    else high = middle;
  }
  return low;
}
