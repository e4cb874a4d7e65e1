/** Rounds to the nearest whole number, halves to the even one. */
export function rint(value: number): number {
  const nearest = Math.round(value);
  return nearest - value === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

/** Rounds as Python's `round` does: by the exact binary value, exact halves to even. */
export function roundDecimal(value: number, decimals: number): number {
  // toFixed is exact too, but sends halves away from zero. A half is an odd multiple of 2^-(decimals + 1).
  const isHalf = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  return isHalf ? roundScaled(value, decimals) : Number(value.toFixed(decimals));
}

/** Rounds as NumPy and pandas do: scale, round halves to even, scale back. */
export function roundScaled(value: number, decimals: number): number {
  return rint(value * 10 ** decimals) / 10 ** decimals;
}
