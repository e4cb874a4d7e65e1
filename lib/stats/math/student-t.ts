/** The normal distribution's two-sided 95% point. */
export const Z_95 = 1.959963984540054;

/** Returns the chance that Student's t with `df` degrees of freedom is further from 0 than `t`. */
function tTwoSided(t: number, df: number): number {
  return incompleteBeta(df / (df + t * t), df / 2, 0.5);
}

/** The two-sided 95% point of Student's t, for at least 1 degree of freedom. */
export function t95(df: number): number {
  let low = Z_95, high = 13;
  while (high - low > 1e-13) {
    const middle = (low + high) / 2;
    if (tTwoSided(middle, df) > 0.05) low = middle;
    else high = middle;
  }
  return low;
}

/** The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22). */
export function incompleteBeta(x: number, a: number, b: number): number {
  if (x <= 0 || x >= 1) return x <= 0 ? 0 : 1;
  // The fraction converges quickly only left of the mode.
  if (x > (a + 1) / (a + b + 2)) return 1 - incompleteBeta(1 - x, b, a);
  const logFront = a * Math.log(x) + b * Math.log1p(-x) + logGamma(a + b) - logGamma(a) - logGamma(b);
  const term = (j: number) => {
    const m = j >> 1;
    return x * (j % 2 ? -(a + m) * (a + b + m) : m * (b - m)) / ((a + j - 1) * (a + j));
  };
  return Math.exp(logFront) / a / continuedFraction(term);
}

const MAX_TERMS = 100_000;
const NEAR_ZERO = 1e-300;

/** 1 + term(1) / (1 + term(2) / (1 + …)), by Lentz's method. */
function continuedFraction(term: (j: number) => number): number {
  let value = 1, c = 1, d = 0;
  for (let j = 1; j <= MAX_TERMS; j++) {
    c = (1 + term(j) / c) || NEAR_ZERO;
    d = 1 / ((1 + term(j) * d) || NEAR_ZERO);
    value *= c * d;
    if (Math.abs(c * d - 1) < 1e-15) break;
  }
  return value;
}

/** Uses Stirling's series, after raising `x` to where five terms reach double precision. */
function logGamma(x: number): number {
  if (x < 15) return logGamma(x + 1) - Math.log(x);
  const r = 1 / (x * x);
  const series = (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r * (1 / 1680 - r / 1188)))) / x;
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + series;
}
