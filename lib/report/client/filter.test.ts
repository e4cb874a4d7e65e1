import { expect, test } from "bun:test";
import { condition } from "../item-table.ts";
import { parseFilter } from "./filter.ts";

const FIELDS = new Map([
  ["ssim", [0.2, 0.5, 0.9, null]],
  ["app", ["Mail", "mail", 'a "b" and c', null]],
  ["page type", [["form", "list"], [], ["list"], null]],
  ["clip", [1, 2, 3, 4]],
  ["CLIP", [4, 3, 2, 1]],
]);
const TEXTS = ["first one", "second!", "a=b", "last one"];
const rows = (query) => [0, 1, 2, 3].filter(parseFilter(query, FIELDS, TEXTS));

test.each([
  ["", [0, 1, 2, 3]],
  ["ONE", [0, 3]],
  ["second!", [1]],
  ['"a=b"', [2]],
  ["SSIM<.5", [0]],
  ["ssim ≤ 5e-1", [0, 1]],
  ["ssim > −1 and one", [0]],
  ["ssim != 0.5", [0, 2, 3]],
  ['ssim = ""', [3]],
  ["app == MAIL", [0, 1]],
  ["app = “mail”", [1]],
  ["page type = list", [0, 2]],
  ["clip = 1 or CLIP = 1 && last", [0, 3]],
  [condition("app", 'a "b" and c'), [2]],
  [condition("page type", null), [3]],
])("%s", (query, expected) => {
  expect(rows(query)).toEqual(expected);
});

test.each([
  ["ssmi < 1", "there is no field “ssmi”. Try ssim"],
  ["ssim < 0,5", "“0,5” is not a number"],
  ["ssim = high", "“high” is not a number"],
  ["ssim <", "needs a value"],
  ["< 1", "needs a field"],
  ["ssim =< 1", "“=<” is none of"],
  ["0.2 < ssim < 0.5", "join conditions"],
  ["app > 3", "app holds text"],
  ["ssim < 1 and", "both sides"],
  ['app = "mail', "not closed"],
])("%s is refused", (query, message) => {
  expect(() => rows(query)).toThrow(message);
});
