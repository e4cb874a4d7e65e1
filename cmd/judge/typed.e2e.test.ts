import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { parseLines, uieval } from "../../testing/cli.ts";
import { fakeProviders } from "../../testing/fake.ts";
import { byCall, pngOf, requestFolder } from "../../testing/judge.ts";

/** Requests `r0`, `r1`… of which each gets its list of replies in turn. */
async function rig(replies, edit) {
  const { cwd } = requestFolder(replies.length, edit);
  const turns = replies.map(() => 0);
  const fake = await fakeProviders({
    reply(call) {
      const i = Number(call.texts[0].slice("ask r".length));
      const own = [replies[i]].flat();
      return typeof own[0] === "function" ? own[0](call) : own[turns[i]++ % own.length];
    },
  });
  const run = (words, ...more) => uieval([...words.split(" "), ...more], { cwd, env: fake.env });
  const judge = (flags, ...more) =>
    run(`judge --model gpt-4o --requests requests.jsonl --run r ${flags}`.trim(), ...more);
  const json = async (words) => JSON.parse((await run(`${words} --json`)).stdout);
  return { cwd, fake, run, judge, json };
}

const valuesIn = ({ stdout }) => byCall(parseLines(stdout)).map(({ value }) => value);

test("stored replies are read again with another type without a call, and different types are never averaged", async () => {
  const { fake, judge, run, json } = await rig(["4", "Score: 8", "It has 3 buttons."]);
  expect(parseLines((await judge("")).stdout).filter((line) => "value" in line)).toEqual([]);
  expect((await json("stats r --answer number:0..10")).models[0].mean).toMatchObject({ value: 6, n: 2 });
  expect(valuesIn(await run("stats export r --answer number:0..10"))).toEqual([4, 8, null]);
  const again = await judge("--resume --answer number:1..5 --summary -");
  expect(parseLines(again.stdout).map(({ value, unparsed }) => unparsed ?? value)).toEqual([4, null, null, 2]);
  expect((await json("stats r")).models[0]).toMatchObject({
    mean: { value: 4, n: 1 },
    null_rate: { value: 2 / 3 },
    ids: 3,
  });
  await judge("--resume --answer number:0..10 --sample 1");
  expect(await run("stats r")).toMatchObject({ code: 2, stderr: expect.stringContaining("read in different ways") });
  await judge("--resume");
  expect((await json("stats r")).models[0]).not.toHaveProperty("mean");
  expect(fake.ledger.length).toBe(3);
});

test("each id weighs the same in a mean, a gate and a group, and each reports its nulls", async () => {
  const replies = [["1", "2", "?"], ["5", "5", "5"], ["?"]];
  const { judge, run, json } = await rig(replies, (i) => ({ app: i > 0 ? "b" : "a", label: ["1,5", 4, 3][i] }));
  const { code, stdout, stderr } = await judge("--answer number:1..5 --repeat 3 --fail-if", "value < 3");
  expect(byCall(parseLines(stdout))[0]).toMatchObject({ combined_value: 1.5, null_share: 1 / 3 });
  expect([code, stderr]).toEqual([0, expect.stringMatching(/value is 3.25.*4 of 9 calls.*leaves out 1 of 3/)]);
  const { models: [all], groups } = await json("stats r --group-by app");
  // SciPy's t interval of 1.5 and 5 reaches past both ends of the scale.
  expect(all).toMatchObject({ mean: { value: 3.25, ci: [1, 5] }, mae: { value: 0.5 }, accuracy: { value: 1 / 3 } });
  expect(groups.map(({ models }) => models[0].mean.value)).toEqual([1.5, 5]);
  expect((await run("stats r --fail-if", "null_rate > 40%")).code).toBe(3);
});

test("a swap maps choices back and leaves numbers alone, also when the replies are read later", async () => {
  const prefers = ({ images }) => images[0].bytes.equals(pngOf(0)) ? "[[A]]" : "[[B]]";
  const { judge, json, run } = await rig(
    [prefers, "[[A]]", '{"answer": 1}'],
    () => ({ image_path: null, images: ["0.png", "1.png"] }),
  );
  expect(valuesIn(await judge("--swap --answer choice:A,B,tie"))).toEqual(["A", "A", "A", "B", null, null]);
  expect((await json("stats r")).models[0]).toMatchObject({ flip_rate: { value: 0.5 }, ties: 1, ids_without_value: 2 });
  expect(valuesIn(await run("stats export r --answer choice:b,a")).slice(0, 4)).toEqual(["a", "a", "a", "b"]);
  const scores = parseLines((await judge("--swap --resume --answer number:1..5")).stdout).filter(({ id }) =>
    id === "r2"
  );
  expect(scores).toMatchObject([{ value: 1, answer: "1" }, { value: 1, answer: "1" }]);
});

test("sets are matched as sets, by batch too, and a rubric's fields each by its type", async () => {
  const replies = ['{"faults": ["b", "a"], "fit": 4}', '{"faults": ["a"], "fit": 9}'];
  const { cwd, run, json, fake } = await rig(replies, (i) => ({ label: { faults: ["A; B", ["b"]][i], fit: 2 } }));
  writeFileSync(join(cwd, "rubric.json"), '{"faults": "labels:a,b,c", "fit": "number:1..5"}');
  const batch = "judge-batch --model gpt-4o --requests requests.jsonl --run r --poll-interval 0.01";
  expect(valuesIn(await run(`${batch} --rubric-file rubric.json`))).toEqual([{ faults: ["a", "b"], fit: 4 }, {
    faults: ["a"],
    fit: null,
  }]);
  expect((await json("stats r")).models[0].fields).toMatchObject({
    faults: {
      accuracy: { value: 0.5 },
      jaccard: { value: 0.5 },
      f1_micro: { value: 2 / 3 },
      f1_macro: { value: 2 / 3 },
    },
    fit: { mae: { value: 2, n: 1 }, null_rate: { value: 0.5 } },
  });
  expect((await run("stats r --fail-if", "f1_micro.faults < 0.7")).code).toBe(3);
  await run("stats report r --out r.html");
  expect(readFileSync(join(cwd, "r.html"), "utf8")).toContain("answer: faults a, b; fit 4");
  expect(valuesIn(await run(`${batch} --answer number:0..9 --answer-field fit`))).toEqual([4, 9]);
  expect(fake.ledger.length).toBe(2);
});

test("a run that gives no value for its hard items is a regression, not a gain", async () => {
  const { run, fake, json } = await rig(Array.from({ length: 16 }, (_, i) => i < 8 ? "1" : "5"));
  const judge = (name) => run(`judge --model gpt-4o --requests requests.jsonl --answer number:1..5 --run ${name}`);
  await judge("old");
  fake.options.reply = ({ texts }) => texts[0].slice("ask r".length) < 8 ? "Unclear." : "5";
  await judge("new");
  expect(await json("stats compare old new")).toMatchObject([{ metric: "value", n: 8, diff: 0 }, {
    metric: "null_rate",
    diff: 0.5,
  }]);
  expect(await run("stats compare old new --fail-on-regression"))
    .toMatchObject({ code: 3, stderr: expect.stringContaining("new: 8 of 16 calls (50.0%) gave no value") });
});

test("invalid types and gates are refused before any call", async () => {
  const { judge, fake } = await rig(["4"], () => ({ image_path: null, images: ["0.png", "0.png"] }));
  const refusals = {
    "--fail-if value<3": "needs a typed answer",
    "--answer choice:A,B --fail-if answer.C>0": "has no answer.c",
    "--answer number:1..5 --fail-if panel.value<3": "several --model",
    "--answer number:1..5 --swap-labels old,new": "not two of the answer's choices",
    "--swap --rubric score_a=number:1..5 --rubric score_b=number:1..5": "one of the two images",
    "--rubric rubric.json": "--rubric-file",
  };
  for (const [flags, message] of Object.entries(refusals)) {
    expect(await judge(flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
  expect(fake.calls).toEqual([]);
});

test("a gate on a pilot says that it is a sample, until the rest has been judged", async () => {
  const { run, judge } = await rig(["4", "4", "4"]);
  const [gate, note] = ["--fail-if min(value)<2", "(the run is a sample of 1 of 3 requests)"];
  expect((await judge(`--answer number:1..5 --sample 1 ${gate}`)).stderr).toContain(note);
  expect((await run(`stats r ${gate}`)).stderr).toContain(note);
  expect((await judge(`--answer number:1..5 --resume ${gate}`)).stderr).not.toContain("a sample of");
  expect(await run(`stats r ${gate}`)).toMatchObject({ code: 0, stderr: "" });
});
