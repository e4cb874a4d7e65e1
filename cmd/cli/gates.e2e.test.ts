import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch, uieval } from "../../testing/cli.ts";
import { fakeProviders } from "../../testing/fake.ts";
import { requestFolder } from "../../testing/judge.ts";
import { record, sample, times } from "../../testing/runs.ts";

const gates = (...texts) => texts.flatMap((text) => ["--fail-if", text]);
const reportIn = (cwd) => readFileSync(join(cwd, "gates.xml"), "utf8");
const JUNIT = ["--junit", "gates.xml"];

/** Requests `r0`, `r1`… of which each gets its reply. */
async function rig(replies, edit) {
  const { cwd } = requestFolder(replies.length, edit);
  const fake = await fakeProviders({ reply: ({ texts }) => replies[texts[0].slice("ask r".length)] });
  const run = (...args) => uieval(args, { cwd, env: fake.env });
  const judge = (...args) => run("judge", "--model", "gpt-4o", "--requests", "requests.jsonl", "--run", "r", ...args);
  return { cwd, fake, run, judge };
}

test("a gate fails when no reply has a verdict, both during the run and from the store", async () => {
  const { judge, run } = await rig(["I can't help with that.", "", '{"clipped":"yes"}']);
  const failed = { code: 3, stderr: expect.stringMatching(/no answer.yes for gpt-4o to test \(3 of 3 replies/) };
  expect(await judge(...gates("answer.yes > 0"))).toMatchObject(failed);
  expect(await run("stats", "r", ...gates("count(answer == yes) > 0"))).toMatchObject(failed);
});

test("a rubric's items are gated and named, and each gate is a test case", async () => {
  const replies = [[5, "no"], [2, "no"], [1, "yes"]].map(([fit, cut]) => JSON.stringify({ fit, cut }));
  const { cwd, judge, run } = await rig([...replies, "Unclear."], (i) => i === 1 ? { id: "<b>]]>\u001b&" } : {});
  const rubric = ["--rubric", "fit=number:1..5", "--rubric", "cut=choice:yes,no"];
  const { code, stderr } = await judge(
    ...rubric,
    ...gates("min(value.fit) < 3", "count(answer.cut == yes) > 1"),
    ...JUNIT,
  );
  expect([code, stderr]).toEqual([3, expect.stringContaining("Worst first: r2 (1), <b>]]>\\x1b& (2)")]);
  expect(stderr).toMatch(/warning: gate 'count.* passed: .* is 1 .*leaves out 1 of 4 results: r3/);
  const report = reportIn(cwd);
  expect(report).toContain('<testsuite name="uieval judge" tests="2" failures="1" errors="0"');
  expect(report).toContain("Worst first:\n  r2 (1)\n  &lt;b&gt;]]&gt;\\u001b&amp; (2)\nLeft out:\n  r3</failure>");
  expect(await run("stats", "r", ...gates("min(value.fitt) < 3")))
    .toMatchObject({ code: 2, stderr: expect.stringContaining("Did you mean value.fit?") });
});

test("F1 is gated on the positive label, and a gate that could never be measured is refused before any request", async () => {
  const unlabelled = await rig(["Yes"]);
  expect(await unlabelled.judge(...gates("f1 < 0.5")))
    .toMatchObject({ code: 2, stderr: expect.stringContaining("no request has a label") });
  const { judge, fake } = await rig(["Yes", "Yes", "Yes"], (i) => ({ label: i > 0 ? "yes" : "no" }));
  expect((await judge(...gates("f1 < 0.5"), "--positive-label", "nope")).code).toBe(2);
  expect([...unlabelled.fake.calls, ...fake.calls]).toEqual([]);
  expect(await judge(...gates("f1 < 0.5"), "--positive-label", "no"))
    .toMatchObject({ code: 3, stderr: expect.stringContaining("f1 is 0 on the label no") });
});

test("the report of an unfinished run says that its gates were not tested, and replaces an earlier pass", async () => {
  const samples = times(8, (i) => sample(`${i}`, 0.9 + i / 100));
  const cwd = record(record(scratch(), "old", samples), "cut", samples, { upTo: 2 });
  record(cwd, "new", samples.map(({ id }) => sample(id, 0.5 + id / 100)));
  const stats = (...args) => uieval(["stats", ...args, ...JUNIT], { cwd });
  const gate = gates("min(ssim) < 0.6");

  expect((await stats("old", ...gate)).code).toBe(0);
  expect(reportIn(cwd)).toContain('tests="1" failures="0" errors="0"');
  expect((await stats("cut", ...gate)).code).toBe(1);
  expect(reportIn(cwd)).toContain('<error message="not tested: run cut is incomplete');
  expect((await stats("cut", "--partial", ...gate)).stderr).toMatch(
    /passed: .*\(the run is incomplete: no result for 2/,
  );
  expect((await stats("compare", "old", "new", "--metrics", "ssim.q2", "--fail-on-regression", ...gate)).code).toBe(3);
  expect(reportIn(cwd)).toMatch(/tests="3" failures="2"[^]*new is worse than old on ssim.q2 \(-0.400/);
});

test("a run of nothing but errors is a regression", async () => {
  const cwd = record(scratch(), "old", [sample("1", 1)]);
  record(cwd, "new", [sample("1", 1, { status: "error", scores: null })]);
  expect(await uieval(["stats", "compare", "old", "new", "--fail-on-regression"], { cwd }))
    .toMatchObject({ code: 3, stderr: expect.stringContaining("new has none") });
});

test("--junit is refused without a gate, and bad usage replaces no other file", async () => {
  const cwd = record(scratch(), "r", [sample("1", 1)]);
  const stats = async (...args) => (await uieval(["stats", "r", ...args, ...JUNIT], { cwd })).code;
  expect([await stats(), await stats(...gates("ssim < 1"), "--out", "gates.xml")]).toEqual([2, 2]);
  expect(existsSync(join(cwd, "gates.xml"))).toBe(false);
  writeFileSync(join(cwd, "gates.xml"), "mine");
  expect([await stats(...gates("sim < 1")), reportIn(cwd)]).toEqual([2, "mine"]);
});

test("agreement is gated pair by pair, without a sheet's summary rows", async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, "r.csv"), "id,x,y\n1,1,3\n2,2,2\n3,3,1\n4,9,\nSum,15,6\nAverage score,3.75,2\n");
  const agree = (gate) => uieval(["stats", "agree", "r.csv:x", "r.csv:y", ...gates(gate)], { cwd });
  const { code, stderr } = await agree("pearson < 0.5");
  expect(stderr).toMatch(/called Sum, and is left out[^]*called Average score, and is left out/);
  expect([code, stderr]).toEqual([3, expect.stringMatching(/pearson is -1 for r.csv:x against r.csv:y .*1 of 4 ids/)]);
  expect((await agree("f1_micro < 0.5")).code).toBe(3);
});

test.each([["m.jsonl", '{"item_id": 1, "app": "a"}\n'], ["m.csv", "item_id,app\n1,a\n"]])(
  "--meta %s without id says so, and lists its fields",
  async (name, content) => {
    const cwd = record(scratch(), "r", [sample("1", 1)]);
    writeFileSync(join(cwd, name), content);
    expect(await uieval(["stats", "r", "--meta", name], { cwd }))
      .toMatchObject({ code: 2, stderr: expect.stringMatching(/id is missing.*item_id, app/) });
  },
);
