import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { parseLines, scratch, uieval } from "../../testing/cli.ts";
import { encoded, noise } from "../../testing/images.ts";
import { widget } from "../../testing/render.ts";
import { reportBrowser } from "../../testing/report.ts";
import { startServer } from "../../testing/serve.ts";

const image = async (seed) => `data:image/png;base64,${(await encoded(noise(16, 16, seed))).bytes.toString("base64")}`;
const [GT, PRED] = [await image(1), await image(2)];

const browser = reportBrowser();

function rolloutFolder(cwd) {
  const rollouts = join(cwd, ".uieval/store/rollouts");
  return join(rollouts, readdirSync(rollouts)[0]);
}

async function exported(cwd, run) {
  const { code, stdout, stderr } = await uieval(["stats", "export", run], { cwd });
  expect([code, stderr]).toEqual([0, ""]);
  return parseLines(stdout);
}

test("--run keeps a bounded sample from before and after a kill, and the run lists exactly that sample", async () => {
  const cwd = scratch();
  // All 24 fall in one of the two halves about once in a billion runs.
  const flags = ["--metrics", "geo", "--run", "../night", "--keep", 24];
  for (const [step, signal] of ["SIGKILL", "SIGTERM"].entries()) {
    const server = await startServer(flags, { cwd });
    const { results } = await server.score({ gt: GT, candidates: Array(40).fill(PRED), meta: { step } });
    expect(results.map(({ id }) => id)).toEqual([...Array(40).keys()].map(String));
    await server.stop(signal);
  }
  const records = await exported(cwd, "../night");
  expect(records).toHaveLength(24);
  expect(records.map(({ id }) => id).sort()).toEqual(readdirSync(rolloutFolder(cwd)).sort());
  expect(new Set(records.map(({ meta }) => meta.step))).toEqual(new Set([0, 1]));
  expect(records.every(({ gt_image, pred_image }) => existsSync(gt_image) && existsSync(pred_image))).toBe(true);
});

test("a kept rollout has its code, render and picture, and a failure to save it changes no answer", async () => {
  const cwd = scratch();
  const server = await startServer(["--run", "night"], { cwd });
  const code = `${widget()}<!-- rollout <1> -->`;
  const request = { gt_code: widget(), candidates: [{ pred_code: code }, { pred_code: "Sorry" }] };
  const { results } = await server.score(request);
  const records = await exported(cwd, "night");
  const scored = records.find(({ status }) => status === "scored");
  expect(records.map(({ error_code }) => error_code).sort()).toEqual(["no_code", undefined]);
  expect([scored.scores.reward, scored.reward_parts]).toEqual([results[0].reward, results[0].reward_parts]);
  const { reward_parts } = (await server.send("/health")).body;
  expect(["version", ...reward_parts].sort()).toEqual(Object.keys(scored.reward_parts).sort());

  const { page, choose, shown, images } = await browser.report(cwd, ["night"]);
  await choose(".items .id", scored.id);
  await page.waitForSelector("dialog[open] .code");
  expect(await shown("dialog .code")).toEqual([code]);
  expect(await shown("dialog button[data-metric=reward]")).toHaveLength(1);
  expect((await images("dialog")).length).toBeGreaterThanOrEqual(3);

  const folder = rolloutFolder(cwd);
  rmSync(folder, { recursive: true });
  writeFileSync(folder, "");
  expect((await server.score(request)).results).toEqual(results);
  expect((await server.stop()).stderr).toContain("cannot save rollouts");
});

test("--run refuses the name of another bench run", async () => {
  const cwd = scratch();
  await uieval(["bench", "--gt_image", GT, "--pred_image", PRED, "--metrics", "geo", "--run", "paper"], { cwd });
  await expect(startServer(["--metrics", "geo", "--run", "paper"], { cwd })).rejects.toThrow("already has a bench run");
});
