import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { fakeProviders } from "../../testing/fake.ts";
import { put } from "../../testing/parity-folder.ts";
import { reportBrowser } from "../../testing/report.ts";
import { record, times, verdict } from "../../testing/runs.ts";

const GT = join(TESTDATA, "parity/gt/gt_0001.png");

const { open, report } = reportBrowser();

test("a judge's mistakes are found by field and by cell, beside their prompt, and a negative kappa is left of 0", async () => {
  const [cwd, fake] = [
    scratch(),
    await fakeProviders({ reply: ({ texts }) => texts[0].includes("Odd") ? "Yes" : "No" }),
  ];
  const requests = times(12, (i) => ({
    ...{
      id: `q${i}`,
      image_path: GT,
      prompt: `${i % 2 ? "Odd" : "Even"} <one>?`,
      label: i < 3 ? i % 2 === 1 : i % 2 === 0,
    },
    ...{ page: { kind: i < 3 ? "plain" : 'forms & "more"' }, words: `${10 * i}` },
  }));
  put(join(cwd, "r.jsonl"), requests.map((request) => JSON.stringify(request)).join("\n"));
  await uieval(["judge", "--model", "gpt-4o", "--requests", "r.jsonl"], { cwd, env: fake.env });
  const { page, shown, choose, filter, closeDialog } = await report(cwd, []);
  const [zero, dot] = await page.$$eval(
    "tr",
    (rows) =>
      [...rows.find((row) => row.textContent.startsWith("Kappa")).querySelectorAll("u, b")].map(({ style }) =>
        style.left
      ),
  );
  expect([zero, dot]).toEqual(["50%", "25%"]);
  expect((await shown("tr:has(.under)")).map((text) => text.split("[")[0])).toEqual([
    'forms & "more"90.0%',
    "plain3100.0%",
  ]);
  await choose(".link", "forms");
  expect(await shown(".items output")).toEqual(["9 of 12"]);
  await choose(".matrix .link", "5");
  expect(await shown(".items .id")).toEqual(["q3", "q5", "q7", "q9", "q11"]);
  await choose(".items .id");
  expect(await shown("dialog section :is(dd, .quoted)")).toEqual(['forms & "more"', "30", "Odd <one>?"]);
  await closeDialog();
  await page.goBack();
  expect([await shown(".items output"), await shown("dialog")]).toEqual([["9 of 12"], []]);
  expect(await filter('"even <ONE>"')).toEqual(["q0", "q2", "q4", "q6", "q8", "q10"]);
  expect(await filter("words >= 100 or page.kind = PLAIN and answer = yes")).toEqual(["q1", "q10", "q11"]);
});

test("a panel's rubric has each judge's figures, cells that list what they count, and the figures of stats agree", async () => {
  const answer_format = { rubric: { fit: "number:1..5", clipped: "choice:Yes,No" } };
  const calls = ["m", "n"].flatMap((model) =>
    times(16, (i) => {
      const [id, repeat] = [i >> 1, i % 2];
      const value = {
        fit: 1 + (id + repeat * model.charCodeAt(0)) % 5,
        clipped: model === "n" && id < 2 ? "No" : "Yes",
      };
      return verdict(`${id}`, "", { fit: 1 + id % 4, clipped: "yes" }, { model, repeat, value, answer_format });
    })
  );
  const cwd = record(scratch(), "j", calls);
  put(join(cwd, "people.csv"), ["id,score", ...times(8, (i) => `${i},${5 - i % 3}`)].join("\n"));
  const sources = ["j:fit", "people.csv:score"];
  const [{ shown, closeDialog, choose }, agreed] = await Promise.all([
    report(cwd, ["j", ...sources.flatMap((source) => ["--agree", source])]),
    uieval(["stats", "agree", ...sources, "--json"], { cwd }),
  ]);
  const rowOf = ({ value, ci_low, ci_high, n }) =>
    `${value.toFixed(3)}[${ci_low.toFixed(3)}, ${ci_high.toFixed(3)}]${n}`;
  const statistics = JSON.parse(agreed.stdout);
  const rows = async () => (await shown("tr:has(.interval)")).map((text) => text.replace(/\s/g, " ")).join("\n");
  for (const row of statistics) expect(await rows()).toContain(rowOf(row));
  expect(await shown("circle")).toHaveLength(8);
  await choose("td .id");
  expect(await shown("dialog article")).toHaveLength(4);
  await closeDialog();

  await choose("main > [role=tablist] button", "judge j");
  expect(await rows()).toContain(rowOf(statistics.find(({ among }) => among)));
  await choose(".matrix .link", "2");
  expect([await shown(".items .id"), await shown(".items .badge")]).toEqual([["0", "1"], ["tied", "tied"]]);
  await choose("[id$=-judge] button:last-child");
  await choose(".matrix .link", "6");
  expect(await shown(".items output")).toEqual(["6 of 24"]);
});

test("a table that can't list all of a judge's mistakes still lists some correct answers", async () => {
  const cwd = record(scratch(), "j", times(5100, (i) => verdict(`${i}`, i < 5090 ? "no" : "yes", "yes")));
  const { stdout } = await uieval(["stats", "report", "--out", "-"], { cwd });
  expect(["wrong", "correct"].map((status) => stdout.split(`">${status}</span></td>`).length - 1)).toEqual([
    4990,
    10,
  ]);
});

test("unreadable replies are mistakes, a whole rationale is searched, and every disagreement with people is listed", async () => {
  const answer_format = { answer: "choice:Yes,No" };
  const calls = times(60, (i) => {
    const rationale = `${"It looks fine. ".repeat(40)}${i === 7 ? "Truncation" : ""}`;
    return verdict(`${i}`, "", "yes", { value: i < 58 ? "Yes" : null, answer_format, rationale });
  });
  const cwd = record(scratch(), "j", calls);
  const ratings = put(
    join(cwd, "private folder/people.csv"),
    [
      "id,ok,again,score,rescore",
      ...times(60, (i) => `${i},${i < 37 ? "no" : "yes"},yes,${i % 5},${i % 4}`),
    ].join("\n"),
  );
  const write = async (name, ...sources) => {
    const flags = sources.flatMap((source) => ["--agree", source]);
    const { stdout, stderr } = await uieval(["stats", "report", "j", "--out", "-", ...flags], { cwd });
    expect(stdout).not.toContain("private folder");
    return { path: put(join(cwd, name), stdout), stderr };
  };
  const [choices, numbers] = await Promise.all([
    write("choices.html", "j", `${ratings}:ok`),
    write("numbers.html", `${ratings}:score`, `${ratings}:rescore`),
  ]);

  const { shown, choose, filter, closeDialog, overflowOnPhone } = await open(choices.path);
  expect([await shown(".matrix td[data-value]"), await shown(".notices li")]).toEqual([["0", "0", "37", "21"], []]);
  await choose(".matrix .link", "37");
  expect(await shown(".items .id")).toHaveLength(37);
  await choose(".items .id");
  expect(await shown("dialog .facts :is(dt, dd)")).toEqual(["j", "Yes", "people.csv:ok", "No"]);
  await closeDialog();
  expect(await overflowOnPhone()).toBe(0);
  await choose("main > [role=tablist] button:last-child");
  expect(await shown(".case .id")).toEqual(["58", "59"]);
  await choose(".link", "2 mistakes");
  expect([await shown(".items .id"), await filter("truncation")]).toEqual([["58", "59"], ["7"]]);

  const withoutRun = await open(numbers.path);
  expect((await withoutRun.shown(".plot text")).slice(-2)).toEqual(["people.csv:score", "people.csv:rescore"]);
  for (const text of [numbers.stderr, ...await withoutRun.shown(".notices li:first-child")].slice(0, 2)) {
    expect(text).toContain("No source is a run of this report (j)");
  }
});

test("a panel's breakdown shows the share of calls with no value as it does for one judge", async () => {
  const calls = ["m", "n"].flatMap((model) =>
    times(20, (i) => {
      const value = model === "n" && i === 19 ? null : 3;
      const meta = { half: i < 10 ? "first" : "second" };
      return verdict(`${i}`, "", null, { model, value, answer_format: { answer: "number:1..5" }, meta });
    })
  );
  const { shown } = await report(record(scratch(), "j", calls), []);
  expect((await shown("tr:has(.under):first-child td")).slice(-3)).toEqual(times(3, () => "0.0%[0.0%, 27.8%]"));
});
