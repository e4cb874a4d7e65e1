import { expect, test } from "bun:test";
import { cacheDir } from "./cache-dir.ts";

test("the cache is UIEVAL_CACHE, else in an absolute XDG_CACHE_HOME, else in the home folder", () => {
  expect(cacheDir({ HOME: "/h", XDG_CACHE_HOME: "/x", UIEVAL_CACHE: "/c" })).toBe("/c");
  expect(cacheDir({ HOME: "/h", XDG_CACHE_HOME: "/x", UIEVAL_CACHE: "" })).toBe("/x/uieval");
  expect(cacheDir({ HOME: "/h", XDG_CACHE_HOME: "x" })).toBe("/h/.cache/uieval");
});
