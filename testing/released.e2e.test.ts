// What uieval 0.1.0 and 0.3.0 stored must open, whole, in every later version.
import { cpSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { parseLines, scratch, TESTDATA, uieval, WEIGHTS } from "./cli.ts";
import { fakeProviders } from "./fake.ts";
import { billed } from "./judge.ts";
import { readJson } from "./widgets.ts";

const RECORDED = join(TESTDATA, "released-0.1.0");
const RECORDED_0_3 = join(TESTDATA, "released-0.3.0");
/** The manifests name the provider's address. */
const RECORDED_PORTS = { [RECORDED]: 18612, [RECORDED_0_3]: 18613 };

function released(recorded = RECORDED) {
  const cwd = scratch();
  cpSync(recorded, cwd, { recursive: true });
  const run = (command, env) =>
    uieval([...command.split(" "), "--store", "store"], { cwd, env: { UIEVAL_WEIGHTS: WEIGHTS, ...env } });
  return { cwd, run };
}

async function recordedProvider(recorded = RECORDED) {
  const fake = await fakeProviders({ port: RECORDED_PORTS[recorded] });
  fake.jobs.push(...readJson(recorded, "provider-jobs.json"));
  return fake;
}

/** Returns what a release printed for each command, with its caveat in today's words. */
const recordedOutput = (recorded) =>
  JSON.parse(JSON.stringify(readJson(recorded, "expected.json")).replaceAll("No mean counts", "The means exclude"));

test.each(Object.entries(recordedOutput(RECORDED)))(
  "%s gives the same figures",
  async (command, expected) => {
    const { code, stdout } = await released().run(`${command} --json`);
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject(expected);
  },
);

test("its sample folders are resumed, under the run's name", async () => {
  const { cwd, run } = released();
  const { stdout, stderr } = await run("bench --gt_dir gt --pred_dir reference --profile reference --minimal --json");
  expect(stderr).toMatch(/Run reference: .*Reused the scores of 4 samples/s);
  expect(JSON.parse(stdout).modes).toEqual(readJson(cwd, "expected.json")["stats reference"].modes);
});

test("its pending batch is collected, and its finished batch and live verdicts are not paid for again", async () => {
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

const near = (value) => expect.closeTo(value, 12);
const average = (values) => values.reduce((sum, value) => sum + value) / values.length;

/**
 * For the runs with candidates, each id's mean over its scored candidates, in ascending order, and the sum of the ids' means
 * in the modes black, white and zero. 0.3.0 weighed each candidate 1.
 */
const BY_ID = {
  uneven: { ssim: { scored: [1], sums: [1 + 0.004 + 0.003, 1 + 0.457 + 0.459, 1] } },
  replies: {
    ssim: { scored: [0.463, 0.9015, 0.919], sums: [1.3645 + 0.4615, 1.3645 + 0.688, 1.3645 + 0.4595] },
    reward: { scored: [0.473499, 0.5042645, 0.671619], sums: [1.412633, 1.412633, 1.412633] },
  },
  pairs: {
    ssim: { scored: [0.628, 0.948], sums: [0.628 + 0.475, 0.628 + 0.768, 0.628 + 0.474] },
    reward: { scored: [0.205161, 0.57997], sums: [0.495146, 0.495146, 0.495146] },
  },
};

/** Changes what 0.3.0 printed of a `bench` run with candidates to the figures in which each id weighs 1. */
function reweigh(summary, metrics) {
  for (const [name, { scored, sums }] of Object.entries(metrics)) {
    const [min, q2, max, mean] = [
      scored[0],
      scored.length === 3 ? scored[1] : average(scored),
      scored.at(-1),
      average(scored),
    ];
    const std = Math.sqrt(average(scored.map((value) => (value - mean) ** 2)));
    const figures = Object.entries({ min, q1: (min + q2) / 2, q2, q3: (q2 + max) / 2, max, mean, std });
    summary.metrics[name] = {
      ...Object.fromEntries(figures.map(([key, value]) => [key, near(value)])),
      n: scored.length,
    };
    summary.modes.raw[name] = near(mean);
    ["black", "white", "zero"].forEach((mode, i) => summary.modes[mode][name] = near(sums[i] / summary.candidates.ids));
  }
  if (metrics === BY_ID.uneven) summary.success_rate = 1 / 3;
}

/** The candidates of `judged` are alarm: 5 and 3; steps: 5 and none; timer: 3 and 3. `null_rate` leaves out the missing one. */
function reweighVerdicts({ models: [judge] }) {
  // Wilson's interval for 3 ids.
  const k = 1.959963984540054 ** 2 / 3;
  const wilson = (p) =>
    [-1, 1].map((sign) => near((p + k / 2 + sign * Math.sqrt(k * p * (1 - p) + k * k / 4)) / (1 + k)));
  const rate = (value) => ({ value: near(value), ci: wilson(value), n: 3 });
  Object.assign(judge, {
    ...{ parse_rate: rate(1), refusal_rate: rate(0), truncation_rate: rate(0), error_rate: rate(0) },
    ...{ null_rate: rate(0), ids: 3, ids_without_value: 0 },
    // Student's t for 2 degrees of freedom, times the standard errors of 4, 5, 3 and of 4, 3, 3.
    mean: { value: 4, ci: [expect.closeTo(4 - 4.30265273 / Math.sqrt(3), 6), 5], n: 3 },
    mean_with_missing: {
      value: near(10 / 3),
      ci: [-1, 1].map((sign) => expect.closeTo((10 + sign * 4.30265273) / 3, 6)),
      n: 3,
    },
  });
}

test.each(Object.entries(recordedOutput(RECORDED_0_3)))(
  "%s gives the figures of 0.3.0, but that each id weighs 1",
  async (command, expected) => {
    const [name] = /uneven|replies|pairs|judged/.exec(command) ?? [];
    if (name === "judged") reweighVerdicts(expected);
    else if (name) reweigh(expected, BY_ID[name]);
    const { code, stdout } = await released(RECORDED_0_3).run(`${command} --json`);
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject(expected);
  },
);

const recordFiles = (folder) =>
  readdirSync(join(folder, "store")).filter((name) => name.endsWith(".jsonl")).map((name) =>
    join(folder, "store", name)
  );

test.each(["0.1.0", "0.3.0"])("every current record of %s is exported as it was written", async (version) => {
  const { cwd, run } = released(join(TESTDATA, `released-${version}`));
  const written = recordFiles(cwd).flatMap((path) => parseLines(readFileSync(path, "utf8")));
  const keyOf = ({ kind, run, id, model, repeat, settings }) =>
    JSON.stringify([kind, run, id, model, repeat, settings?.model]);
  const latest = new Map(
    written.sort((a, b) => a.at.localeCompare(b.at)).map((one) => [keyOf(one), JSON.stringify(one)]),
  );
  const exported = (await run("stats export")).stdout + (await run("stats export --kind run")).stdout;
  expect(exported.trim().split("\n").sort()).toEqual([...latest.values()].sort());
});

/** A copy of what 0.3.0 stored, whose records name the files where they now are. */
function inPlace() {
  const { cwd, run } = released(RECORDED_0_3);
  for (const path of recordFiles(cwd)) {
    writeFileSync(path, readFileSync(path, "utf8").replaceAll('"/data/', `"${realpathSync(cwd)}/`));
  }
  return { cwd, run };
}

test.each([
  ["typed", "judge --model gpt-4o --requests typed.jsonl --answer number:1..5 --repeat 2"],
  ["rubric", "judge --model gpt-4o --requests rubric.jsonl --rubric layout=number:1..5 --rubric clipped=choice:yes,no"],
  [
    "panel",
    "judge --model gpt-4o --model claude-haiku-4-5 --model gemini-2.5-flash-lite --requests panel.jsonl --answer choice:A,B",
  ],
  ["judged", "judge --model gpt-4o --bench replies --prompt Rate. --answer number:1..5"],
])("resuming the verdicts %s of 0.3.0 pays for nothing, and changes no figure", async (name, command) => {
  const [{ run }, fake] = [inPlace(), await fakeProviders()];
  const before = (await run(`stats ${name} --json`)).stdout;
  const { code, stdout } = await run(`${command} --run ${name} --resume`, fake.env);
  expect([code, fake.calls, (await run(`stats ${name} --json`)).stdout]).toEqual([0, [], before]);
  expect(parseLines(stdout)).toHaveLength(JSON.parse(before).models.reduce((sum, { total }) => sum + total, 0));
  expect(stdout).not.toContain("settings_sha256");
});

test("0.3.0's verdicts on a bench run become a column of its table after a free resume, as the refusal says", async () => {
  const [{ run }, fake] = [inPlace(), await fakeProviders()];
  const table = () => run("stats replies --judge judged --metrics ssim --format markdown");
  expect(await table()).toMatchObject({ code: 2, stderr: expect.stringContaining("again with --resume") });
  await run("judge --model gpt-4o --bench replies --prompt Rate. --answer number:1..5 --run judged --resume", fake.env);
  // The ids' means are 4, 3 and 3, since the missing candidate gets the scale's worst score.
  expect([(await table()).stdout, fake.calls]).toEqual([expect.stringContaining("| 3.33"), []]);
});

test.each(["0.9", "0.9.1", "1.0"])("resuming 0.3.0's run of A2UI %s pays for nothing", async (protocol) => {
  const [{ run }, fake] = [
    inPlace(),
    await fakeProviders(),
  ];
  const flags = `--model claude-haiku-4-5 --eval-model gpt-4o --prompts-file prompts.jsonl --protocol ${protocol}`;
  const { code, stdout } = await run(`a2ui-eval ${flags} --run a2ui-${protocol} --resume --json`, fake.env);
  const [{ passed, invalid }] = recordedOutput(RECORDED_0_3)[`stats a2ui-${protocol}`].models;
  expect([code, fake.calls, JSON.parse(stdout)]).toMatchObject([0, [], [{ total: 2, passed, invalid }]]);
});

test("the pending batch of 0.3.0 is collected without a new job", async () => {
  const [{ run }, fake] = [inPlace(), await recordedProvider(RECORDED_0_3)];
  const flags = "--model gpt-4o --requests pending.jsonl --answer number:1..5 --output-dir . --run pending";
  const { code, stdout } = await run(`judge-batch ${flags} --poll-interval 0.02`, fake.env);
  const replies = parseLines(stdout).map(({ raw, value }) => ({ value, ...JSON.parse(raw) }));
  expect([code, replies.map(({ rationale }) => rationale)]).toEqual([0, [1, 2, 3].map((i) => `About pending ${i}.`)]);
  expect(replies.map(({ value }) => value)).toEqual(replies.map(({ score }) => score));
  expect([fake.jobs.length, billed(fake)]).toEqual([1, []]);
  expect(JSON.parse((await run("stats pending --json")).stdout).models).toMatchObject([{ total: 3, errors: 0 }]);
});

test("0.3.0's sample folders are resumed under their profile, and scored again under the default with a warning", async () => {
  const { cwd, run } = released(RECORDED_0_3);
  const command = "bench --gt_dir gt --pred_dir images --metrics fast --minimal --json";
  const { stdout, stderr } = await run(`${command} --profile reference`);
  expect(stderr).toMatch(/Run images: (\d+) samples.*Reused the scores of \1 samples/s);
  expect(JSON.parse(stdout).modes).toEqual(readJson(cwd, "expected.json")["stats images"].modes);
  expect((await run(command)).stderr).toMatch(/replacing scores made with profile reference: .*--profile reference/);
});

test("0.3.0's rewards keep their version in the signature, and never share a mean with version 2", async () => {
  const { cwd, run } = inPlace();
  expect(JSON.parse((await run("stats pairs --json")).stdout).signature).toContain("|reward:1|");
  const flags = "--metrics ssim,reward --profile reference --minimal --json";
  const { stdout, stderr } = await run(`bench --gt_dir cards --pred_dir code ${flags} --run again`);
  expect([JSON.parse(stdout).signature, stderr]).toEqual([
    expect.stringContaining("|reward:2|"),
    expect.not.stringContaining("Reused"),
  ]);
  expect(readJson(cwd, "code/steps/evaluation/evaluation.json").reward_parts.version).toBe(2);

  const image = readdirSync(join(cwd, "gt")).find((name) => name.endsWith(".png"));
  await run(`bench --gt_image gt/${image} --pred_image gt/${image} --metrics reward --profile reference --run new`);
  const compared = await run("stats compare pairs new --metrics reward");
  expect(compared).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("0.3.0, which defined reward differently"),
  });
});

test("a table that 0.3.0 scored is refused by --skip_eval once its replies have changed", async () => {
  const { cwd, run } = released(RECORDED_0_3);
  writeFileSync(join(cwd, "replies.jsonl"), '{"id": "steps", "response": "No."}');
  expect(await run("bench --skip_eval --pred_dir replies.jsonl --minimal"))
    .toMatchObject({ code: 1, stderr: expect.stringContaining("replies.jsonl has changed") });
});

test("0.3.0's run of A2UI 1.0 is never added to, regraded or silently compared under newer schemas", async () => {
  const [{ run }, fake] = [inPlace(), await fakeProviders()];
  const command = "a2ui-eval --model claude-haiku-4-5 --eval-model gpt-4o --prompts-file prompts.jsonl --protocol 1.0";
  for (const flags of ["", " --regrade", " --resume --repair-retries 1", " --resume --runs-per-prompt 2"]) {
    expect(await run(`${command} --run a2ui-1.0${flags}`, fake.env))
      .toMatchObject({ code: 2, stderr: expect.stringMatching(/0\.15\.0.*0\.18\.0/) });
  }
  expect(fake.calls).toEqual([]);
  await run(`${command} --run new`, fake.env);
  const { stdout, stderr } = await run("stats compare a2ui-1.0 new --format latex");
  for (const text of [stdout, stderr]) expect(text).toMatch(/versions of A2UI[^]*0\.15\.0[^]*0\.18\.0/);
});
