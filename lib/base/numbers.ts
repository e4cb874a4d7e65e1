/** Rounds to the nearest integer, and halves to the even integer. */
export function rint(value: number): number {
  const nearest = Math.round(value);
  return nearest - value === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

/** Rounds as Python's `round` does: by the exact binary value, exact halves to even. */
export function roundDecimal(value: number, decimals: number): number {
  // toFixed is exact too, but rounds halves away from zero. An exact half is an odd multiple of 2^-(decimals + 1).
  const isHalf = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  return isHalf ? roundScaled(value, decimals) : Number(value.toFixed(decimals));
}

/** Rounds as NumPy and pandas do: scale, round halves to even, scale back. */
export function roundScaled(value: number, decimals: number): number {
  return rint(value * 10 ** decimals) / 10 ** decimals;
}

/** Returns the `q`-quantile (0 to 1) of `count` values, interpolated linearly. `at(0)` is the smallest value. */
export function percentile(at: (rank: number) => number, count: number, q: number): number {
  const position = q * (count - 1);
  const rank = Math.floor(position);
  const t = position - rank;
  const low = at(rank);
  const high = at(Math.min(rank + 1, count - 1));
  // NumPy interpolates from the nearer end, which affects the last bit.
  return t < 0.5 ? low + (high - low) * t : high - (high - low) * (1 - t);
}
