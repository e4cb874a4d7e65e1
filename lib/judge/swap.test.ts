import { expect, test } from "bun:test";
import { parseVerdict } from "./parse-verdict.ts";
import { unswap } from "./swap.ts";

const mapped = (answer, labels) => unswap(parseVerdict(JSON.stringify({ answer })), labels).answer_value;

test.each([["A", "B"], ["b", "a"], [1, 2], ["2", "1"], ["Image A", "Image B"], ["the second one.", "the first one."], [
  "Left",
  "Right",
]])(
  "%p on reversed images is %p",
  (answer, meant) => expect(mapped(answer)).toBe(meant),
);

test("an answer that counts as A or as yes is mapped back like one", () => {
  expect([mapped("**A**"), mapped("Yes, it is.", ["yes", "no"]), mapped("Before.", ["before", "after"])])
    .toEqual(["b", "no", "after"]);
});

test("an answer that names neither image stays", () => {
  for (const answer of ["tie", "yes", 7, "A is not B"]) expect(mapped(answer)).toBe(answer);
});

test("given labels replace the usual ones", () => {
  expect(["Before", "A"].map((answer) => mapped(answer, ["before", "after"]))).toEqual(["after", "A"]);
});
