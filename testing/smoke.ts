// What every form of uieval must be able to do.
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { expect } from "bun:test";
import { VERSION } from "../lib/base/version.ts";
import { parseLines, ROOT, scratch, TESTDATA, WEIGHTS } from "./cli.ts";
import { fakeProviders } from "./fake.ts";
import { codeBlocks } from "./markdown.ts";
import { run } from "./run.ts";

export const TOOLS = join(ROOT, "node_modules/.bin");

/** An empty home, no key but the fake providers', and no download. */
async function newMachine() {
  const { env, cloudEnv } = await fakeProviders();
  return { PATH: process.env.PATH, HOME: scratch(), UIEVAL_WEIGHTS: WEIGHTS, UIEVAL_OFFLINE: "1", ...env, ...cloudEnv };
}

/** Uses each part that packaging could break: workers, both addons, fonts, workbooks, the renderers and the SDKs. */
export async function smokeTest(command) {
  const [dir, env] = [scratch(), await newMachine()];
  const uieval = (...args) => run([...command, ...args], dir, env);
  expect(await uieval("--version")).toBe(`${VERSION}\n`);

  // The smallest pair.
  const expected = parseLines(readFileSync(join(TESTDATA, "parity/expected.jsonl"), "utf8")).slice(-1);
  for (const { id } of expected) {
    cpSync(join(TESTDATA, `parity/gt/gt_${id}.png`), join(dir, `gt/gt_${id}.png`));
    cpSync(join(TESTDATA, `parity/pred/image_${id}`), join(dir, `pred/image_${id}`), { recursive: true });
  }
  await uieval(
    "bench",
    "--gt_dir",
    join(dir, "gt"),
    "--pred_dir",
    join(dir, "pred"),
    "--workers",
    "1",
    "--store",
    dir,
    "--profile",
    "reference",
  );
  for (const { id, scores } of expected) {
    const folder = join(dir, `pred/image_${id}/evaluation`);
    const evaluation = JSON.parse(readFileSync(join(folder, "evaluation.json"), "utf8"));
    for (const [group, metrics] of Object.entries(scores)) {
      for (const [name, score] of Object.entries(metrics)) {
        const tolerance = /TextJaccard|ContrastLocalDiff/.test(name) ? 0.01 : 0.001;
        expect(Math.abs(evaluation[group][name] - score)).toBeLessThanOrEqual(tolerance + 1e-9);
      }
    }
    expect(readdirSync(join(folder, "viz"))).toHaveLength(12);
  }
  expect(existsSync(join(dir, "pred/.analysis/metrics.xlsx"))).toBe(true);

  const demo = ["--gt_image", join(TESTDATA, "demo/gt.png"), "--pred_image", join(TESTDATA, "demo/reply.md")];
  expect(JSON.parse(await uieval("bench", ...demo, "--metrics", "reward")).reward).toBeWithin(0.65, 0.75);

  const [reply] = readFileSync(join(TESTDATA, "a2ui/passing-replies.jsonl"), "utf8").split("\n");
  writeFileSync(join(dir, "reply.jsonl"), reply);
  const picture = (await uieval("a2ui-eval", "render", join(dir, "reply.jsonl"), "--out", join(dir, "png"))).trim();
  for (const model of ["gpt-6-luna", "claude-sonnet-5-5", "gemini-3.8-flash", "vertex/gemini-3.8-flash"]) {
    const verdict = await uieval("judge", "--model", model, "--image", picture, "--prompt", "Tidy?", "--store", dir);
    expect(JSON.parse(verdict).answer).toBeString();
  }
}

/** Compiles the manual's library examples strictly, and runs them under Node. */
export async function libraryTest(project, flags = []) {
  const examples = codeBlocks("docs/library.md", "ts").map((code, i) => {
    writeFileSync(join(project, `example-${i}.ts`), code);
    return `example-${i}`;
  });
  expect(examples).not.toBeEmpty();
  // This compiles only if the types are real ones, not `any`.
  const misuse = 'import { bench } from "uieval";\n// @ts-expect-error\nbench({ gtDir: 1, predDir: "" });';
  writeFileSync(join(project, "misuse.ts"), misuse);
  const sources = [...examples, "misuse"].map((name) => `${name}.ts`);
  await run(
    [join(TOOLS, "tsc"), "--strict", "--module", "nodenext", "--target", "es2022", ...flags, ...sources],
    project,
  );
  symlinkSync(TESTDATA, join(project, "testdata"));
  const env = await newMachine();
  for (const name of examples) expect(await run(["node", `${name}.js`], project, env)).not.toBe("");
}
