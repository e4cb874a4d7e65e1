import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { parseLines, scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { fakeProviders } from "../../testing/fake.ts";
import { byCall, requestFolder } from "../../testing/judge.ts";

async function rig(replies, labels = []) {
  const { cwd } = requestFolder(replies.length, (i) => ({ label: labels[i] }));
  const fake = await fakeProviders({ reply: ({ texts }) => replies[Number(texts[0].slice("ask r".length))] });
  const run = (words, ...more) => uieval([...words.split(" "), ...more], { cwd, env: fake.env });
  return { run, judge: (...flags) => run("judge --model gpt-4o --requests requests.jsonl --run r --resume", ...flags) };
}

test("each spelling of yes counts in a gate, a tally, the accuracy and agreement, with a type or without", async () => {
  const yeses = ['{"answer":"Yes."}', '{"answer":"Yes, the title is clipped"}', "Answer: yes", "Yes, it is clipped."];
  const noes = ['{"answer":"**No**"}', "Yes, I can see the page.\nAnswer: no"];
  const { run, judge } = await rig([...yeses, ...noes], [...yeses.map(() => "yes"), ...noes.map(() => "no")]);
  for (const type of [[], ["--answer", "choice:yes,no"]]) {
    expect(await judge(...type, "--fail-if", "answer.yes > 0.6"))
      .toMatchObject({ code: 3, stderr: expect.stringContaining("0 unparsed") });
    expect(JSON.parse((await run("stats r --json")).stdout).models[0]).toMatchObject({
      accuracy: { value: 1, n: 6 },
      answers: [{ answer: "yes", value: 4 / 6 }, { answer: "no", value: 2 / 6 }],
    });
    expect(JSON.parse((await run("stats agree r requests.jsonl:label --json")).stdout))
      .toContainEqual(expect.objectContaining({ statistic: "accuracy", value: 1, n: 6 }));
  }
});

test("a list is correct in any order, but not with an extra or missing name", async () => {
  const answers = [["b", "a"], ["a"], ["a", "b", "c"]];
  const { run, judge } = await rig(answers.map((answer) => JSON.stringify({ answer })), answers.map(() => ["a", "b"]));
  await judge();
  expect(JSON.parse((await run("stats r --json")).stdout).models[0].accuracy).toMatchObject({ value: 1 / 3, n: 3 });
});

test.each([
  ["plain", [], "answer", ["no", "yes", "yes", "unknown"], 3 / 4],
  ["scores", ["--answer", "number:1..5"], "value", [4, null, 3], 2 / 3],
  ["swapped", ["--swap"], "answer", ["**A**", "b"], 1 / 2],
])(
  "the run %s, which 0.3.0 misread, is read again without a request",
  async (name, flags, field, expected, accuracy) => {
    const cwd = scratch();
    for (const part of ["gt", "misread"]) {
      cpSync(join(TESTDATA, "released-0.3.0", part), join(cwd, part), {
        recursive: true,
      });
    }
    const fake = await fakeProviders();
    const run = (words, ...more) =>
      uieval([...words.split(" "), ...more, "--store", "misread/store"], { cwd, env: fake.env });
    const read = ({ stdout }) => byCall(parseLines(stdout)).map((record) => record[field]);
    const accuracyOf = async () => JSON.parse((await run(`stats ${name} --json`)).stdout).models[0].accuracy.value;
    const files = readdirSync(join(cwd, "misread/store")).map((file) => join("misread/store", file));

    expect(await accuracyOf()).toBe(accuracy);
    expect(read(await run(`stats export ${name}`))).toEqual(expected);
    expect(read(await run(`judge --model gpt-4o --requests misread/${name}.jsonl --run ${name} --resume`, ...flags)))
      .toEqual(expected);
    expect([await accuracyOf(), fake.calls]).toEqual([accuracy, []]);
    for (const file of files) {
      expect(readFileSync(join(cwd, file))).toEqual(readFileSync(join(TESTDATA, "released-0.3.0", file)));
    }
  },
);
