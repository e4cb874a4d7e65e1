// `make test-slow` runs this.
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "bun:test";
import { ROOT, scratch } from "./cli.ts";
import { libraryTest } from "./smoke.ts";

test("the library's examples compile and run under Node", async () => {
  const project = scratch();
  writeFileSync(join(project, "package.json"), '{"type": "module"}');
  mkdirSync(join(project, "node_modules/@types"), { recursive: true });
  symlinkSync(ROOT, join(project, "node_modules/uieval"));
  symlinkSync(join(ROOT, "node_modules/@types/node"), join(project, "node_modules/@types/node"));
  // The install tests also check every package's declarations, which takes longer than all the rest.
  await libraryTest(project, ["--skipLibCheck"]);
});
