import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { ROOT, scratch } from "./cli.ts";
import { run } from "./run.ts";

/** For each example, what it must print and the text that each of its files must contain. */
const EXAMPLES = {
  "check-pull-request.sh": [/1 of 1 item passed/, { "check.sarif": '"results": []', "check.html": "added" }],
  "compare-models.sh": [/pred2 +pred +ssim .* better/, { "table.tex": "\\toprule", "report.html": "pred2" }],
  "gate-in-ci.sh": [/8 scored/, { "junit.xml": 'failures="0"' }],
  "rank-replies.mjs": [/^careful 0\.[67]\d \nheading 0\.[0-2]\d \nrefusal 0\.00 no_code\n$/, {}],
};

test("every example is tested, and is in the index", () => {
  const scripts = readdirSync(join(ROOT, "examples")).filter((name) => /\.(sh|mjs)$/.test(name));
  expect(scripts.sort()).toEqual(Object.keys(EXAMPLES).sort());
  const index = readFileSync(join(ROOT, "examples/README.md"), "utf8");
  expect(scripts.filter((name) => !index.includes(`](${name})`))).toEqual([]);
});

test.each(Object.entries(EXAMPLES))("%s runs", async (name, [output, files]) => {
  const cwd = scratch();
  for (const folder of ["examples", "testdata"]) symlinkSync(join(ROOT, folder), join(cwd, folder));
  const PATH = `${join(ROOT, "dist")}:${process.env.PATH}`;
  const env = { PATH, HOME: cwd, UIEVAL_CACHE: join(ROOT, ".cache/test"), UIEVAL_OFFLINE: "1" };
  expect(await run([name.endsWith(".sh") ? "sh" : "node", `examples/${name}`], cwd, env)).toMatch(output);
  for (const [file, text] of Object.entries(files)) {
    expect(readFileSync(join(cwd, "results", file), "utf8")).toContain(text);
  }
});
