import { expect, test } from "bun:test";
import { parseLines } from "../../testing/cli.ts";
import { MODEL_FLAGS } from "../../testing/fake.ts";
import { ending, jsonOf, judgeRig, RUN } from "../../testing/run-rules/rig.ts";

const TYPE = ["--answer", "number:1..5"];
const reply = ({ schema }) => schema ? '{"rationale": "Close.", "answer": 4}' : "Score: 2";
const values = async (command) => parseLines((await command).stdout).map(({ value }) => value);

test.each(Object.keys(MODEL_FLAGS))(
  "%s gets the same schema live and in a batch, beside the unchanged prompt",
  async (api) => {
    const { judge, batch, fake, lines } = await judgeRig(1, { reply }, [...MODEL_FLAGS[api], ...TYPE, "--structured"]);
    for (const command of [judge, batch]) {
      expect(await jsonOf(command())).toMatchObject({ value: 4, rationale: "Close.", error: null });
    }
    const [live, batched] = fake.calls;
    expect(live).toMatchObject({ texts: [lines[0].prompt], system: undefined, maxTokens: 1000 });
    expect(Object.keys(live.schema.properties)).toEqual(["rationale", "answer"]);
    expect([batched.batch, batched.schema]).toEqual([true, live.schema]);
  },
);

// The budget is given, so that the schema is all that differs.
const FIXED = [...MODEL_FLAGS.responses, "--max-tokens", 500];

test.each([[[], ["--structured"]], [["--structured"], []]])(
  "a run begun with %j is not resumed with %j",
  async (first, second) => {
    const { judge, batch, fake } = await judgeRig(1, { reply }, [...FIXED, ...TYPE, ...RUN, "--resume"]);
    await judge(...first);
    for (const command of [judge, batch]) expect(await command(...second)).toMatchObject(ending(2, "structured was"));
    expect([(await judge(...first)).code, fake.ledger.length]).toEqual([0, 1]);
  },
);

test("under --structured, changing the type counts as changing a setting", async () => {
  const { judge } = await judgeRig(1, { reply }, [...FIXED, ...RUN, "--resume", "--structured"]);
  await judge(...TYPE);
  expect(await judge("--answer", "number:0..9")).toMatchObject(ending(2, "was number:1..5 and is now number:0..9"));
});

test("batches with and without a schema share no manifest and no reply", async () => {
  const { batch, fake } = await judgeRig(1, { reply }, [...FIXED, ...TYPE]);
  expect([await values(batch()), await values(batch("--structured")), await values(batch())]).toEqual([[2], [4], [2]]);
  expect(fake.ledger).toHaveLength(2);
  await batch("--manifest-path", "m.json", "--structured");
  expect(await batch("--manifest-path", "m.json")).toMatchObject(ending(2, "structured was number:1..5"));
});

test("the schema counts toward the ceiling", async () => {
  const { judge } = await judgeRig(1, {}, [...FIXED, "--dry-run"]);
  expect((await jsonOf(judge("--structured"))).ceiling_cost_usd).toBeGreaterThan(
    (await jsonOf(judge())).ceiling_cost_usd,
  );
});

test.each([
  [400, "This response_format type is unavailable now", 1],
  [400, "output_config.format: Extra inputs are not permitted", 1],
  [500, "JSON schema conversion failed", 1],
  [503, "Grammar compilation is not supported while loading", 2],
])("HTTP %d, %s, is tried %d times", async (status, message, tries) => {
  const refuse = () => ({ error: { status, body: { error: { message } } } });
  const { judge, fake } = await judgeRig(1, { reply: refuse }, MODEL_FLAGS.chat);
  const { error } = await jsonOf(judge("--structured", "--max-retries", 1));
  expect([fake.calls.length, error.message.includes("--structured")]).toEqual([tries, tries === 1]);
});
