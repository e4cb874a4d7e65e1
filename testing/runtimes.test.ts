import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "bun:test";
import { ROOT, scratch } from "./cli.ts";
import { libraryTest, smokeTest, TOOLS } from "./smoke.ts";

test("the npm package's command runs under Node", async () => {
  await smokeTest(["node", join(ROOT, "dist/npm/main.js")]);
});

test("the library's examples compile and run under Node", async () => {
  const project = scratch();
  writeFileSync(join(project, "package.json"), '{"type": "module"}');
  mkdirSync(join(project, "node_modules/@types"), { recursive: true });
  symlinkSync(ROOT, join(project, "node_modules/uieval"));
  symlinkSync(join(ROOT, "node_modules/@types/node"), join(project, "node_modules/@types/node"));
  // The install tests also check every package's declarations, which takes longer than all the rest.
  await libraryTest(project, ["--skipLibCheck"]);
});

test("the source runs under Deno", async () => {
  await smokeTest([join(TOOLS, "deno"), "task", "--quiet", "--config", join(ROOT, "deno.json"), "uieval"]);
});
