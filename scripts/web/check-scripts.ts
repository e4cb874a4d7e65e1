/// <reference types="bun" />
// Bundles `lib/check/page/` and axe-core: the scripts that `check` runs in each page.
import { readFileSync } from "node:fs";
import axe from "axe-core";
import { bundle, type Files } from "./bundle.ts";

const WCAG_A_AND_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];

/**
 * `check` must move the renderer's clock. Any new code in `clock.ts` would change how `page.js` is minified, and so
 * make every stored render stale. This export is therefore added only to the copy that `check` gets.
 */
const WITH_CLOCK_CONTROL: Bun.BunPlugin = {
  name: "with-clock-control",
  setup(build) {
    build.onLoad({ filter: /render.page.clock\.ts$/ }, ({ path }) => ({
      loader: "ts",
      contents: `${readFileSync(path, "utf8")}
        export function takeOverClock() {
          steps = MAX_TOTAL_STEPS;
          return { timers, frames, now, setTime(time) { now = time; readings = 0; } };
        }`,
    }));
  },
};

export async function checkScripts(): Promise<Files> {
  const bundleScript = (name: string) =>
    bundle({ entrypoints: [`lib/check/page/${name}.ts`], format: "iife", plugins: [WITH_CLOCK_CONTROL] });
  const axeRules = axe.getRules(WCAG_A_AND_AA)
    .filter(({ tags }) => !tags.includes("experimental") && !tags.includes("deprecated"));
  return {
    "check/page.js": await bundleScript("main"),
    "check/inspector.js": `${readFileSync("node_modules/axe-core/axe.min.js", "utf8")}\n${await bundleScript(
      "inspector",
    )}`,
    "check/axe.json": JSON.stringify({
      version: axe.version,
      rules: Object.fromEntries(axeRules.map(({ ruleId, help }) => [ruleId, help])),
      roles: Object.keys(axe.utils.getStandards().ariaRoles!),
    }),
  };
}
