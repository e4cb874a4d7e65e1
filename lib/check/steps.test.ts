import { expect, test } from "bun:test";
import { parseKeys, parseSteps } from "./steps.ts";

test.each([
  [{ action: "click" }, "click needs a target"],
  [{ action: "click", target: "a", value: "x" }, "click takes no value"],
  [{ action: "click", selector: "a" }, 'no field "selector"'],
  [{ action: "toString" }, 'no action "toString"'],
  [{ action: "wait", value: -1 }, "whole milliseconds"],
  [{ action: "wait", value: "1s" }, "whole milliseconds"],
  [{ action: "expect_count", target: "li", value: 1.5 }, "a whole number"],
  [{ action: "expect_text", target: "li", value: "" }, "needs a value"],
  [{ action: "press", value: "Entr" }, "Enter"],
  [{ action: "fill", target: "input", value: ["a"] }, "a text or a number"],
  ...["//button", "xpath=a", "a[href", "a:not(b", "#1st", "a >", "a >> b", " "]
    .map((target) => [{ action: "click", target }, "not a CSS selector"]),
  [{ action: "click", target: "text=" }, "no text"],
  [{ action: "expect_hidden", target: "Add to cart" }, "text=Add to cart"],
  [{ action: "expect_hidden", target: "text=/Cart/i" }, "regular expressions"],
])("the step %j is refused", (step, message) => {
  expect(() => parseSteps([{ action: "wait", value: 0 }, step], "here")).toThrow(/^here, step 2: /);
  expect(() => parseSteps([step], "here")).toThrow(message);
});

test.each(["a[href='/x?y=]']", "li:nth-child(2n + 1) > .é", ".w-1\\/2", "#\\31 st", "a:has(> b), *", "text=a [b"])(
  "the target %s is accepted",
  (target) => expect(parseSteps([{ action: "click", target }], "")).toMatchObject([{ target }]),
);

test("steps in a table's cell keep their values as written, and may have empty fields", () => {
  const cell = `[{"action": "fill", "target": "a", "value": 1.50}, {"action": "fill", "target": "a", "value": ""},
    {"action": "wait", "target": null, "value": 5}, {"action": "click", "target": "a", "value": ""}]`;
  expect(parseSteps(cell, "").map(({ value }) => value)).toEqual(["1.50", "", "5", undefined]);
  expect(["+", "Control++", "Shift+Tab"].map(parseKeys)).toEqual([["+"], ["Control", "+"], ["Shift", "Tab"]]);
});
