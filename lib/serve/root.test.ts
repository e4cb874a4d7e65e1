import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch } from "../../testing/cli.ts";
import { Root } from "./root.ts";

test("the page beside a ground truth is read only if it lies in the root, which may itself be a link", async () => {
  const top = scratch();
  mkdirSync(join(top, "root"));
  for (const name of ["root/a.png", "root/a.html", "root/b.png", "outside.html"]) writeFileSync(join(top, name), name);
  symlinkSync("../outside.html", join(top, "root/b.html"));
  symlinkSync("root", join(top, "link"));
  const root = await Root.open(join(top, "link"), 100);
  const [a, b] = [await root.readTruth(join(top, "link/a.png")), await root.readTruth("b.png")];
  expect([a.gtPage.file.bytes.toString(), b.gt.file.bytes.toString(), b.gtPage])
    .toEqual(["root/a.html", "root/b.png", undefined]);
});
