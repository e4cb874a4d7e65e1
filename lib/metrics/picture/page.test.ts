import { expect, test } from "bun:test";
import fc from "fast-check";
import { digitsOf } from "./page.ts";

test("a score's digits are exactly those of its JSON", () => {
  const score = fc.double({ min: 0, max: 100, noNaN: true });
  fc.assert(fc.property(score, (value) => digitsOf(value).join("") === JSON.stringify(value)), { seed: 1 });
});

test("three decimals lead, unless the score has an exponent", () => {
  expect([100, 3.61, 65.0276506, 4.2e-7].map(digitsOf)).toEqual([
    ["100", ""],
    ["3.61", ""],
    ["65.027", "6506"],
    ["", "4.2e-7"],
  ]);
});
