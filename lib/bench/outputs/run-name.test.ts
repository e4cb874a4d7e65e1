import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch } from "../../../testing/cli.ts";
import { claimRunName } from "./run-name.ts";

const claim = (store, folder, chosen, predName = "output.png") => claimRunName(store, folder, predName, chosen);

test("folders of one name get different runs, and each keeps its own", async () => {
  const dir = scratch();
  const folders = ["a/out", "b/out", "c/b/out"].map((path) => join(dir, path));
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  const names = [];
  for (const folder of folders) names.push(await claim(join(dir, "store"), folder));
  expect(names).toEqual(["out", "b-out", expect.stringMatching(/^out-\w{8}$/)]);
  expect(await Promise.all(folders.toReversed().map((folder) => claim(join(dir, "store"), folder)))).toEqual(
    names.toReversed(),
  );
});

test("a name that the user chose is used as it is, and no other folder then takes it by default", async () => {
  const dir = scratch();
  const [first, second] = ["first", "models/best"].map((path) => join(dir, path));
  for (const folder of [first, second]) mkdirSync(folder, { recursive: true });
  expect(await claim(join(dir, "store"), first, "best")).toBe("best");
  expect(await claim(join(dir, "store"), second)).toBe("models-best");
  expect(await claim(join(dir, "store"), second, "best")).toBe("best");
});

test("a folder that moves together with its store keeps its run, which would otherwise go stale", async () => {
  const dir = scratch();
  mkdirSync(join(dir, "before/out"), { recursive: true });
  await claim(join(dir, "before/store"), join(dir, "before/out"));
  renameSync(join(dir, "before"), join(dir, "after"));
  expect(await claim(join(dir, "after/store"), join(dir, "after/out"))).toBe("out");
});
