import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import ExcelJS from "exceljs";
import { scratch, TESTDATA } from "../../../testing/cli.ts";
import { missingSample, record, sample, storeIn, times, verdict } from "../../../testing/runs.ts";
import { agree } from "../../kinds.ts";

const { cases } = JSON.parse(readFileSync(join(TESTDATA, "agreement.json"), "utf8"));
const near = (value) => expect.closeTo(value, 9);

/** Agreement among sources in which `F` stands for a file with this content. */
function ofFile(content, sources, { name = "r.csv", dir = scratch(), ...options } = {}) {
  writeFileSync(join(dir, name), content);
  const named = (source) => source?.replace(/^F/, join(dir, name));
  return agree(sources.map(named), {
    store: storeIn(dir),
    resamples: 100,
    ...options,
    preferred: named(options.preferred),
  });
}

const figures = ({ statistics }) =>
  statistics.map(({ statistic, value, ci_low, ci_high, n }) => [statistic, value, ci_low, ci_high, n]);
const valueOf = ({ statistics }, name) => statistics.find(({ statistic }) => statistic === name)?.value;

test.each(cases.map((one, i) => [i, one]))(
  "case %d is as in SciPy, scikit-learn and krippendorff",
  async (_, { columns, rows }) => {
    const lines = columns[0].map((_, id) => JSON.stringify({ id, ...columns.map((column) => column[id]) }));
    const { statistics } = await ofFile(lines.join("\n"), columns.map((_, i) => `F:${i}`), { name: "r.jsonl" });
    const found = statistics.map(({ statistic, a, b, value, n }) => ({
      statistic,
      a: a && +a.at(-1),
      b: b && +b.at(-1),
      value,
      n,
    }));
    expect(found).toEqual(rows.map((row) => ({ ...row, value: near(row.value) })));
    expect(statistics.filter(({ value, ci_low, ci_high }) => !(ci_low <= value && value <= ci_high))).toEqual([]);
  },
);

const CLEAN = "id,x,y\n01,1.5,2\n02,2,1\n03,3.25,4\n04,4,\n05,5,4.5\n";

test.each([
  ["semicolons and decimal commas", 'sep=;\r\nID;X;Y\r\n01;1,5;2\r\n02;2;1\r\n03;3,25;4\r\n04;4;\r\n05;5;"4,5"\r\n'],
  [
    "a title, empty rows and other words for a gap",
    "Ratings\n\nid\tx\ty\n01\t 1.5\t2\n\t\t\n02\t2\t1\n03\t3.25\t4\n04\t4\tN/A\n05\t5\t4.50\n",
  ],
  ["a row of totals", `${CLEAN}Total,15.75,11.5\n`],
  ["rows of sums and means", `${CLEAN}Sum,15.75,11.5\nAverage score,3.15,2.875\nStd. dev.,1.3,1.4\n`],
  ["a mean at the top", CLEAN.replace("\n", "\nMean of all ratings,3.15,2.875\n")],
  ["another order", "y,id,x\n4.5,05,5\n-,04,4\n4,03,3.25\n1,02,2\n2,01,1.5\n"],
  ["a unit", "id,x,y\n01,1.5,2/5\n02,2,1/5\n03,3.25,4/5\n04,4,\n05,5,4.5 / 5\n"],
])("a file with %s gives the figures of a clean one", async (_, content) => {
  expect(figures(await ofFile(content, ["F:x", "F:y"]))).toEqual(figures(await ofFile(CLEAN, ["F:x", "F:y"])));
});

test("a workbook with a title, formulas, rich text and zero-padded numeric ids reads like a clean file", async () => {
  const book = new ExcelJS.Workbook();
  book.addWorksheet("Notes").addRow(["Made up"]);
  const sheet = book.addWorksheet("Round 1");
  sheet.addRows([["Ratings"], [], ["Id", { richText: [{ text: "x" }] }, "y"], [1, 1.5, { formula: "1+1", result: 2 }], [
    2,
    2,
    1,
  ]]);
  sheet.addRows([[3, "3,25", 4], [4, 4, { error: "#N/A" }], [5, 5, 4.5]]);
  sheet.getColumn(1).numFmt = "00";
  const read = async (...sources) => ofFile(await book.xlsx.writeBuffer(), sources, { name: "r.xlsx" });
  const dir = scratch();
  writeFileSync(join(dir, "clean.csv"), CLEAN);
  const expected = figures(await ofFile(CLEAN, ["F:x", "F:y"]));
  expect(figures(await read(join(dir, "clean.csv:x"), "F:y"))).toEqual(expected);
  book.addWorksheet("Round 2").addRows([["id", "y"], [1, 3]]);
  await expect(read("F:x", "F:y")).rejects.toThrow("several sheets");
  expect(figures(await read("F:Round 1!x", "F:round 1!y"))).toEqual(expected);
});

test.each([
  ["id,x,y\n1,1,2\n2,2,good\n", 'row 3: "good" is not a number'],
  ['id,x,y\n1,1,2\n2,2,"1,250"\n', 'row 3: "1,250" may be in thousands'],
  ["id,x,y\n1,1,2/5\n2,2,3/10\n", "row 3"],
  ["id,x,y\n1,1,2\n1,2,3\n", "id 1 is repeated"],
  ["id,x,y\n1,1,2\n,2,3\n", "row 3: it has a rating and no id"],
  ['id,x,y\n1,"1,234.5","2,000.5"\n', "is not a number"],
  ["id,x,z\n1,1,2\n", "has no column y"],
  ["id,x,y\n1,yes,good\n2,no,bad\n", "share no value"],
  ["id,x,y\n1,1,A\n2,2,B\n", "--preferred"],
])("%j is refused", async (content, message) => {
  await expect(ofFile(content, ["F:x", "F:y"])).rejects.toThrow(message);
});

test("raters in columns or in rows are averaged for a pair, and each count in alpha", async () => {
  const rows = [[1, 1, 2], [2, 2, ""], [4, 3, 4], [5, 5, 4]];
  const wide = "id,j,p,q\n" + rows.map((row, id) => [id, ...row]).join("\n");
  const long = "id,Rater,score\n" + rows.flatMap(([, p, q], id) => [[id, "p", p], [id, "q", q]]).join("\n");
  const dir = scratch();
  const pooled = await ofFile(wide, ["F:j", "F:p+q"], { dir, name: "wide.csv" });
  const means = await ofFile("id,j,m\n0,1,1.5\n1,2,2\n2,4,3.5\n3,5,4.5\n", ["F:j", "F:m"]);
  expect(valueOf(pooled, "pearson")).toBe(valueOf(means, "pearson"));
  expect(valueOf(pooled, "alpha_ordinal")).toEqual(
    near(valueOf(await ofFile(wide, ["F:j", "F:p", "F:q"]), "alpha_ordinal")),
  );
  expect(pooled.statistics.at(-1)).toMatchObject({ among: expect.stringContaining("p+q"), n: 3, without_value: 1 });
  expect(figures(await ofFile(long, [join(dir, "wide.csv:j"), "F:score"]))).toEqual(figures(pooled));
  expect(figures(await ofFile(long, ["F:score@p", "F:score@Q"]))).toEqual(figures(await ofFile(wide, ["F:p", "F:q"])));
});

test("an undefined statistic is null, with the reason", async () => {
  const { statistics } = await ofFile("id,x,y\n1,0.1,2\n2,0.1,3\n3,0.1,1\n", ["F:x", "F:y"]);
  expect(statistics[0]).toMatchObject({
    value: null,
    ci_low: null,
    n: 3,
    reason: expect.stringMatching(/:x is constant$/),
  });
  expect((await ofFile("id,x,y\n1,a,A\n2,a,a.\n", ["F:x", "F:y"])).statistics.map(({ value }) => value)).toEqual([
    1,
    null,
    null,
  ]);
});

test("whole numbers on different scales get no accuracy, and their disagreements go by rank", async () => {
  const content = "id,x,y\na,90,5\nb,70,4\nc,95,1\nd,30,2\ne,50,3\n";
  const found = await ofFile(content, ["F:x", "F:y"]);
  expect(found.statistics.map(({ statistic }) => statistic)).toEqual([
    "pearson",
    "spearman",
    "kendall",
    "alpha_interval",
  ]);
  expect(found.disagreements[0]).toMatchObject({
    id: "c",
    value_a: 95,
    value_b: 1,
    difference: near(0.8),
    by_rank: true,
  });
  expect(valueOf(await ofFile(content, ["F:x", "F:y"], { scale: "0..100" }), "accuracy")).toBe(0);
  await expect(ofFile(content, ["F:x", "F:y"], { scale: "1..5" })).rejects.toThrow("has 90 for a");
});

test("runs are joined by id as text, and what does not match or has no value is counted", async () => {
  const typed = (id, value) =>
    verdict(id, "", undefined, { value, answer_format: { answer: "number:1..5" }, meta: { by: 3 } });
  const dir = record(scratch(), "j:1", [
    typed("01", 1),
    typed("02", 2),
    typed("03", null),
    typed("04", 5),
    typed("05", 4),
  ]);
  const found = await ofFile("id,y\n01,1\n02,3\n03,3\n04,5\n5,4\n", ["j:1", "F:y"], { dir });
  expect(found.statistics[0]).toMatchObject({ a: "j:1", n: 3, unmatched: 2, without_value: 1 });
  expect(found.sources[0]).toMatchObject({ ids: 5, without_value: 1, null_calls: 1 });
  expect(found.caveats[0]).toMatch(/^2 ids did not match.*leading zeros/);
  expect(valueOf(await ofFile("", ["j:1", "j:1:by"], { dir }), "accuracy")).toBe(0);
  await expect(ofFile("id,y\n1,1\n2,3\n", ["j:1", "F:y"], { dir })).rejects.toThrow("share no id");
  await expect(ofFile("", ["j:1", "absent.csv:y"], { dir })).rejects.toThrow("cannot read absent.csv");
});

test("--cluster resamples whole clusters, so that copies of an id add no certainty", async () => {
  const rows = times(12, (app) => [app, app + app % 3 * 2.5, app]);
  const content = (copies) =>
    "id,x,y,app\n" + rows.flatMap((row, i) => times(copies, (k) => [`${10 + i}-${k}`, ...row])).join("\n");
  const interval = async (copies, options) =>
    figures(await ofFile(content(copies), ["F:x", "F:y"], options))[0].slice(2, 4);
  const [once, loose] = [await interval(1), await interval(9)];
  expect(await interval(9, { cluster: "app" })).toEqual(once.map(near));
  expect(loose[1] - loose[0]).toBeLessThan((once[1] - once[0]) / 2);
  await expect(interval(1, { cluster: "site" })).rejects.toThrow("--cluster site");
});

test("a metric's preference goes by its direction, with equal numbers as half and a missing prediction at its worst", async () => {
  const dir = record(scratch(), "old", times(5, (i) => sample(`${i}`, 0.5)));
  record(dir, "new", [sample("0", 0.9), sample("1", 0.9), sample("2", 0.5), missingSample("3"), sample("4", 0.1)]);
  for (const metric of ["ssim", "lp"]) {
    const found = await ofFile("id,w\n0,B\n1,old\n2,a\n3,left\n4,Tie\n", [`old:${metric}`, `new:${metric}`], {
      dir,
      preferred: "F:w",
    });
    expect(found.statistics).toMatchObject([{
      statistic: "preference_accuracy",
      value: 2.5 / 4,
      n: 4,
      without_value: 1,
    }]);
    expect(found.disagreements).toMatchObject([{ id: "1", preferred: "A" }]);
  }
});

test.each([
  ["a word among numbered ids", `${CLEAN}Mittel,3.15,2.875\n`, "Mittel"],
  ["the sums of the columns", "id,x,y\nhome,1,2\ncart,2,1\nhelp,3,4\nSumme,6,7\n", "Summe"],
  ["a summary's name among other words", "id,x,y\nhome,1,2\ncount,2,1\nhelp,3,4\n", "count"],
])("a row with %s is counted, and named", async (_, content, id) => {
  const { caveats } = await ofFile(content, ["F:x", "F:y"]);
  const named = caveats.flatMap((caveat) => /is called (\w+), and looks like a summary/.exec(caveat)?.[1] ?? []);
  expect(new Set(named)).toEqual(new Set([id]));
});
