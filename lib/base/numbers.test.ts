import { expect, test } from "bun:test";
import fc from "fast-check";
import { rint, roundDecimal, roundScaled } from "./numbers.ts";

/** Python's definition, in whole numbers: every double of this size is a multiple of 2^-100. */
function exactly(value, decimals) {
  const scaled = BigInt(value * 2 ** 100) * 10n ** BigInt(decimals);
  const [floor, rest, half] = [scaled >> 100n, BigInt.asUintN(100, scaled), 1n << 99n];
  return Number(`${floor + BigInt(rest > half || rest === half && floor % 2n !== 0n)}e-${decimals}`);
}

test("halves go to the even number, on both sides of zero", () => {
  expect([-2.5, -1.5, 0.5, 1.5, 2.5, 0.49999999999999994, 2.51].map(rint)).toEqual([-2, -2, 0, 2, 2, 0, 3]);
});

test("roundDecimal rounds the exact binary value, for exact and apparent halves", () => {
  const value = fc.tuple(fc.integer({ min: -1e6, max: 1e6 }), fc.constantFrom(16, 64, 1000, 10_000, 7919));
  fc.assert(
    fc.property(value.map(([a, b]) => a / b), fc.nat(4), (value, decimals) => {
      expect(roundDecimal(value, decimals) + 0).toBe(exactly(value, decimals));
    }),
    { seed: 1, numRuns: 5000 },
  );
});

test("Python's rounding and NumPy's differ where scaling lands on a half", () => {
  expect([roundDecimal(2.675, 2), roundScaled(2.675, 2)]).toEqual([2.67, 2.68]);
  expect([roundDecimal(0.125, 2), roundScaled(0.125, 2)]).toEqual([0.12, 0.12]);
});
