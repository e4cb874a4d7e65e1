import { expect, test } from "bun:test";
import { canonicalAnswer } from "./canonical.ts";

test.each([
  ["yes", ["Yes.", "**YES**", "Yes!", "Yes, the title is clipped", true, "True."]],
  ["no", ["**No**", " no ", "No - it fits.", false]],
  ["image a", ["Image A.", "*Image A*"]],
  ['["a","b"]', [["b", "a"], '["B", "a."]', ["a", "b", "a"]]],
])("the spellings of %s are one answer", (canonical, spellings) => {
  expect(spellings.map(canonicalAnswer)).toEqual(spellings.map(() => canonical));
});

test("different answers have different canonical forms", () => {
  const answers = ["yes", "no", "no issues", "no-code", "yes or no", "Yes, or no", "5", "$5", ".5", [1, 2], [2, 1], [
    "a",
  ], []];
  expect(new Set(answers.map(canonicalAnswer)).size).toBe(answers.length);
});
