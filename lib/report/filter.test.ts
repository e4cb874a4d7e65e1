import { expect, test } from "bun:test";
import { compileFilter, condition, parseFilter, requiresValue, withValue } from "./filter.ts";

const FIELDS = new Map([
  ["ssim", [0.2, 0.5, 0.9, null]],
  ["app", ["Mail", "mail", 'a "b" and c', null]],
  ["page type", [["form", "list"], [], ["list"], null]],
  ["clip", [1, 2, 3, 4]],
  ["CLIP", [4, 3, 2, 1]],
]);
const TEXTS = ["first one", "second!", "a=b", "last one"];
const rows = (query) =>
  [0, 1, 2, 3].filter(compileFilter(parseFilter(query), { fields: FIELDS, textAt: (row) => TEXTS[row] }));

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
  ["ssim =< 1", "“=<” is not one of"],
  ["0.2 < ssim < 0.5", "join conditions"],
  ["app > 3", "app holds text"],
  ["ssim < 1 and", "both sides"],
  ['app = "mail', "not closed"],
])("%s is refused", (query, message) => {
  expect(() => rows(query)).toThrow(message);
});

test.each([
  ["", "mail", 'app = "mail"'],
  ["ssim < 0.3 or clip > 3", "mail", 'ssim < 0.3 and app = "mail" or clip > 3 and app = "mail"'],
  ["APP = maps and ssim<0.3", "mail", 'ssim < 0.3 and app = "mail"'],
  ["app = a or app = b", "mail", 'app = "mail"'],
  ["app = a or last", "mail", 'app = a and app = "mail" or last and app = "mail"'],
  ["app != a", 'a "b" and c', `app != a and ${condition("app", 'a "b" and c')}`],
  ["first and app = a or last and app = a", "", "first or last"],
  ["app = a or last and app = a", "", ""],
])("a menu changes “%s”, given %p", (query, value, expected) => {
  expect(withValue(parseFilter(query), "app", value)).toBe(expected);
  expect(requiresValue(parseFilter(expected), "app", value)).toBe(value !== "");
});
