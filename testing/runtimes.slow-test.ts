import { join } from "node:path";
import { test } from "bun:test";
import { ROOT } from "./cli.ts";
import { smokeTest, TOOLS } from "./smoke.ts";

test("the npm package's command runs under Node", async () => {
  await smokeTest(["node", join(ROOT, "dist/npm/main.js")]);
});

test("the source runs under Deno", async () => {
  await smokeTest([join(TOOLS, "deno"), "task", "--quiet", "--config", join(ROOT, "deno.json"), "uieval"]);
});
