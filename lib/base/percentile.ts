/** The `q`-quantile (0 to 1) of `count` values, linear between ranks; `at` gives the value of a rank from 0. */
export function percentile(at: (rank: number) => number, count: number, q: number): number {
  const position = q * (count - 1);
  const rank = Math.floor(position);
  const t = position - rank;
  const [low, high] = [at(rank), at(Math.min(rank + 1, count - 1))];
  // NumPy interpolates from the nearer end, which shows in the last bit.
  return t < 0.5 ? low + (high - low) * t : high - (high - low) * (1 - t);
}
