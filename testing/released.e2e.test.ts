// What uieval 0.1.0 stored must open, whole, in every later version.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { parseLines, scratch, TESTDATA, uieval, WEIGHTS } from "./cli.ts";
import { fakeProviders } from "./fake.ts";
import { billed } from "./judge.ts";
import { readJson } from "./widgets.ts";

const RECORDED = join(TESTDATA, "released-0.1.0");
/** The manifests name the provider's address. */
const RECORDED_PORT = 18612;

function released() {
  const cwd = scratch();
  cpSync(RECORDED, cwd, { recursive: true });
  const run = (command, env) =>
    uieval([...command.split(" "), "--store", "store"], { cwd, env: { UIEVAL_WEIGHTS: WEIGHTS, ...env } });
  return { cwd, run };
}

async function recordedProvider() {
  const fake = await fakeProviders({ port: RECORDED_PORT });
  fake.jobs.push(...readJson(RECORDED, "provider-jobs.json"));
  return fake;
}

test.each(Object.entries(readJson(RECORDED, "expected.json")))(
  "%s gives the same figures",
  async (command, expected) => {
    const { code, stdout } = await released().run(`${command} --json`);
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject(expected);
  },
);

test("its sample folders are resumed, under the run's name", async () => {
  const { cwd, run } = released();
  const { stdout, stderr } = await run("bench --gt_dir gt --pred_dir reference --minimal --json");
  expect(stderr).toMatch(/Run reference: .*Kept the stored scores of 4 samples/s);
  expect(JSON.parse(stdout).modes).toEqual(readJson(cwd, "expected.json")["stats reference"].modes);
});

test("its pending batch is collected, and its finished batch and live verdicts are not bought again", async () => {
  const { run } = released();
  const fake = await recordedProvider();
  for (const name of ["pending", "finished"]) {
    const flags = `--model gpt-4o --requests ${name}.jsonl --output-dir . --poll-interval 0.02`;
    const { code, stdout } = await run(`judge-batch ${flags}`, fake.env);
    expect([code, parseLines(stdout).map(({ rationale }) => rationale)])
      .toEqual([0, [1, 2, 3].map((i) => `About ${name} ${i}.`)]);
    expect(JSON.parse((await run(`stats ${name} --json`)).stdout).models).toMatchObject([{ total: 3, errors: 0 }]);
  }
  await run("judge --model gpt-4o --requests live.jsonl --repeat 2 --run live --resume", fake.env);
  expect(billed(fake)).toEqual(["live 3", "live 3"]);
});

test("its a2ui run resumes with the one reply that it lacks", async () => {
  const fake = await fakeProviders({ reply: () => "No messages." });
  const flags = "--model claude-haiku-4-5 --eval-model gpt-4o --prompts-file prompts.jsonl --run replies --resume";
  const { stdout } = await released().run(`a2ui-eval ${flags} --json`, fake.env);
  expect(JSON.parse(stdout)).toMatchObject([{ total: 3, passed: 1, invalid: 2 }]);
  expect(billed(fake)).toEqual(["lost"]);
});
