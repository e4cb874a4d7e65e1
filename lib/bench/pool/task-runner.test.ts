import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch } from "../../../testing/cli.ts";
import { put } from "../../../testing/parity-folder.ts";
import { filesUnder } from "../../../testing/widgets.ts";
import { diskCache } from "./task-runner.ts";

/** Asks a fresh cache, as another process would. */
const ask = (root, scope, key, value) => diskCache(root, scope, () => {}).remember(key, () => Promise.resolve(value));

test("a value comes back to the last bit, but only for its own key and scope", async () => {
  const root = scratch();
  const value = [[[0.1 + 0.2, 1e-300]], "€\n"];
  await ask(root, ["reference"], "a", value);
  expect(await ask(root, ["reference"], "a", "anew")).toEqual(value);
  expect(await ask(root, ["reference"], "b", "anew")).toBe("anew");
  expect(await ask(root, ["corrected"], "a", "anew")).toBe("anew");
});

test.each([
  ["altered", (text) => text.replace(/12$/, "13")],
  ["cut short", (text) => text.slice(0, -1)],
  ["emptied", () => ""],
])("an entry that was %s is computed again, and fixed", async (_, damage) => {
  const root = scratch();
  await ask(root, [], "a", 12);
  const path = join(root, filesUnder(root)[0]);
  put(path, damage(readFileSync(path, "utf8")));
  expect(await ask(root, [], "a", 7)).toBe(7);
  expect(await ask(root, [], "a", 8)).toBe(7);
});

test("a cache that can't be written warns once, and still gives the values", async () => {
  const warnings = [];
  const cache = diskCache(put(join(scratch(), "file"), ""), [], (message) => warnings.push(message));
  for (const key of ["a", "b"]) expect(await cache.remember(key, () => Promise.resolve(key))).toBe(key);
  expect(warnings).toEqual([expect.stringContaining("Set UIEVAL_CACHE")]);
});
