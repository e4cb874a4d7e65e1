import { basename, join } from "node:path";
import { expect, test } from "bun:test";
import { scratch } from "../../../testing/cli.ts";
import { put } from "../../../testing/parity-folder.ts";
import { slowestTailFirst } from "./slowest-tail-first.ts";

test("only the tail is reordered, and a file that is gone goes last", () => {
  const dir = scratch();
  const samples = ["a", "bbbb", "gone", "cc", "ddd"].map((name) => ({ gt: join(dir, name) }));
  for (const name of ["a", "bbbb", "cc", "ddd"]) put(join(dir, name), name);
  const order = (count) => slowestTailFirst(samples, count).map(({ gt }) => basename(gt));
  expect(order(3)).toEqual(["a", "bbbb", "ddd", "cc", "gone"]);
  expect(order(9)).toEqual(["bbbb", "ddd", "cc", "a", "gone"]);
});
