import { expect, test } from "bun:test";
import { parseLines, uieval } from "../../testing/cli.ts";
import { fakeProviders } from "../../testing/fake.ts";
import { requestFolder } from "../../testing/judge.ts";

const SCORES = { "gpt-4o": "2", "claude-haiku-4-5": "5", "gemini-2.5-flash-lite": "No idea." };
const [GPT, CLAUDE, GEMINI] = Object.keys(SCORES).map((model) => `--model ${model}`);
const COMMANDS = ["judge --resume", "judge-batch --poll-interval 0.01"];

async function rig(count, command) {
  const { cwd } = requestFolder(count);
  const fake = await fakeProviders({
    reply: ({ model }) => ({ text: SCORES[model], tokens: { prompt: 300, completion: 100 } }),
  });
  const run = (words, env) => uieval(words.split(" "), { cwd, env: { ...fake.env, ...env } });
  const judge = (flags, env) => run(`${command} --requests requests.jsonl --run r --answer number:1..5 ${flags}`, env);
  return { fake, run, judge };
}

test.each(COMMANDS)(
  "%s: adding a judge calls only that judge, and prints each judge's result and the panel's",
  async (command) => {
    const { fake, judge, run } = await rig(2, command);
    await judge(GPT);
    expect(JSON.parse((await judge(`${GPT} ${CLAUDE} ${GEMINI} --dry-run`)).stdout).requests).toBe(4);
    const { code, stdout } = await judge(`${CLAUDE} ${GPT} ${GEMINI} --fail-if panel.value<3`);
    const panel = { value: 3.5, judges: 3, null_share: 1 / 3 };
    expect(code).toBe(0);
    expect(parseLines(stdout).filter(({ id }) => id === "r1")).toMatchObject(
      [5, 2, null].map((value) => ({ value, panel })),
    );
    await judge(`${GEMINI} ${GPT} ${CLAUDE}`);
    expect((await judge(`--model openai/gpt-4o ${CLAUDE}`)).stderr).toContain("has openai/gpt-4o as gpt-4o");
    expect(fake.ledger.map(({ model }) => model).sort()).toEqual(
      Object.keys(SCORES).flatMap((model) => [model, model]).sort(),
    );
    const summary = JSON.parse((await run("stats r --json")).stdout);
    expect(summary.panel).toMatchObject({ total: 6, mean: { value: 3.5, n: 2 }, null_rate: { value: 1 / 3 } });
    expect(summary.models.map(({ mean }) => mean?.value)).toEqual([2, 5, undefined]);
    expect((await run("stats compare r --group-by model")).stdout).toMatch(/^panel +panel +2 +3\.5/m);
  },
);

test.each(COMMANDS)("%s: one cap covers all the judges, over every attempt", async (command) => {
  const { fake, judge } = await rig(5, command);
  // Each call costs $1, and has a ceiling of $2.
  const capped = (usd) => judge(`${GPT} ${CLAUDE} --max-tokens 200 --price-in 0 --price-out 10000 --max-cost ${usd}`);
  for (const _ of [1, 2]) {
    expect(await capped(7)).toMatchObject({ code: 1, stderr: expect.stringContaining("--max-cost reached") });
  }
  expect(fake.ledger.length).toBe(6);
  expect((await capped(11)).code).toBe(0);
  expect(fake.ledger.length).toBe(10);
});

test("a judge that is waiting for budget while another judge's job runs is pending, not stopped", async () => {
  const { fake, judge } = await rig(2, "judge-batch --no-wait");
  const capped = () => judge(`${GPT} ${CLAUDE} --max-tokens 200 --price-in 0 --price-out 10000 --max-cost 5`);
  const codes = [(await capped()).code];
  while (codes.at(-1) === 4 && codes.length < 20) codes.push((await capped()).code);
  expect([codes[0], codes.at(-1), fake.ledger.length]).toEqual([4, 0, 4]);
});

test("no judge is called if any judge is misconfigured", async () => {
  const { fake, judge } = await rig(1, "judge");
  const refused = (message) => ({ code: 2, stderr: expect.stringContaining(message) });
  expect(await judge(`${GPT} ${CLAUDE}`, { ANTHROPIC_API_KEY: "" })).toMatchObject(refused("ANTHROPIC_API_KEY"));
  expect(await judge(`${GPT} --model openai/gpt-4o`)).toMatchObject(refused("one model"));
  expect(await judge(`${GPT} ${CLAUDE} --api-base ${fake.url}/v1`)).toMatchObject(refused("several providers"));
  expect(await judge(`${GPT} --model openai-compatible/vlm --max-cost 1`)).toMatchObject(refused("needs a price"));
  expect(fake.calls).toEqual([]);
});

test("a price for a compatible server does not make a hosted judge free", async () => {
  const { judge } = await rig(1, "judge");
  const { models } = JSON.parse(
    (await judge(`${GPT} --model openai-compatible/vlm --price-in 0 --price-out 0 --dry-run`)).stdout,
  );
  expect(Object.values(models).map(({ ceiling_cost_usd }) => ceiling_cost_usd > 0)).toEqual([true, false]);
});

test("a panel's null rate is a share, with the same interval in a summary and in a comparison", async () => {
  const { judge, run } = await rig(10, "judge");
  await judge(`${GPT} ${GEMINI}`);
  expect((await run("stats r")).stdout).toMatch(/Calls with no value +50\.0% +\[29\.9%, 70\.1%\]/);
  const { stdout } = await run("stats compare r --format latex --table leaderboard");
  expect(stdout).toContain("Calls with no value (\\%)");
  expect(stdout).toMatch(/^gpt-4o .*\n.*0\.0, 27\.8]/m);
  expect(stdout).toMatch(/^panel .*50\.0.*\n.*29\.9, 70\.1]/m);
});

test("judges with different prompts do not form a panel", async () => {
  const { run } = await rig(1, "judge");
  for (const flags of [`${GPT} --prompt one`, `${CLAUDE} --prompt two`]) {
    await run(`judge --image 0.png --run r ${flags}`);
  }
  const { panel, caveats } = JSON.parse((await run("stats r --json")).stdout);
  expect([panel, caveats]).toEqual([undefined, [expect.stringContaining("different prompts or images")]]);
});
