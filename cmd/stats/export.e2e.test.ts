import { join } from "node:path";
import { expect, test } from "bun:test";
import { parseLines, scratch, uieval } from "../../testing/cli.ts";
import { pythonFolder } from "../../testing/parity-folder.ts";
import { readWorkbook } from "../../testing/read-workbook.ts";
import { missingSample, record, sample, verdict } from "../../testing/runs.ts";

const exported = (cwd, ...args) => uieval(["stats", "export", ...args], { cwd });

const TEXTS = ["007", "6E10000", "=1+1", "@SUM(A1)", "-2+3", '<b>"a",\nb</b>', "_x0041_ \x07", "😀"];
const awkwardRun = () =>
  record(scratch(), "=run", TEXTS.map((text) => verdict(text, "yes", "no", { rationale: text })));

/** RFC 4180, strictly: each row as an object, by the first. */
function parseCsv(text) {
  const rows = [[]];
  for (const [, quoted, bare, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^",\n]*))([,\n])/gy)) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === "\n") rows.push([]);
  }
  return byHeader(rows.slice(0, -1));
}

function byHeader([header, ...rows]) {
  return rows.map((row) => Object.fromEntries(header.map((name, i) => [name, row[i]])));
}

test("JSONL gives the latest records whole, and --kind run what produced them", async () => {
  const latest = verdict("1", "no", "no", { novel: { deep: [1] } });
  const cwd = record(record(scratch(), "r", [verdict("1", "yes")]), "r", [latest], { settings: { model: "m" } });
  expect(parseLines((await exported(cwd)).stdout)).toEqual([{ ...latest, v: 1, run: "r", at: expect.any(String) }]);
  expect(parseLines((await exported(cwd, "r", "--kind", "run")).stdout)).toMatchObject([{ settings: { model: "m" } }]);
});

test("in CSV, text that looks like a number is quoted, and a formula is disarmed", async () => {
  const { stdout } = await exported(awkwardRun(), "--format", "csv");
  const expected = TEXTS.map((text) => /^[=@-]/.test(text) ? `'${text}` : text).sort();
  const rows = parseCsv(stdout);
  for (const column of ["id", "rationale"]) expect(rows.map((row) => row[column]).sort()).toEqual(expected);
  expect(rows[0]).toMatchObject({ run: "'=run", confidence: "0.9", "meta.label": "no" });
  for (const quoted of [',"007",', ',"6E10000",']) expect(stdout).toContain(quoted);
});

test("in xlsx, every text is a text cell as it was, and numbers are numbers", async () => {
  const cwd = awkwardRun();
  expect((await exported(cwd, "--out", "out/r.xlsx")).stdout).toBe("");
  const rows = byHeader((await readWorkbook(join(cwd, "out/r.xlsx")))[0].rows);
  for (const column of ["id", "rationale"]) expect(rows.map((row) => row[column]).sort()).toEqual([...TEXTS].sort());
  expect(rows[0]).toMatchObject({ run: "=run", confidence: 0.9, refused: false });
});

test("a metric has a column of its own name, empty where it is null, and fills have theirs", async () => {
  const cwd = record(scratch(), "r", [sample("1", 0, { scores: { ssim: 0, lp: null } }), missingSample("2")]);
  expect(parseCsv((await exported(cwd, "r", "--format", "csv")).stdout)).toMatchObject([
    { status: "scored", ssim: "0", lp: "", "fills.black.ssim": "" },
    { status: "missing", ssim: "", lp: "", "fills.black.ssim": "0.1" },
  ]);
});

test("a folder that the Python tool scored is exported as records", async () => {
  const records = parseLines((await exported(scratch(), pythonFolder(join(scratch(), "python")))).stdout);
  expect(records).toHaveLength(30);
  expect(records[0]).toMatchObject({ kind: "bench", run: "python", id: "0001", scores: { ssim: 0.853 } });
});

test("an unfinished run is exported after a warning, but is refused if there is a gate", async () => {
  const cwd = record(scratch(), "r", [sample("1", 1), sample("2", 1)], { upTo: 1 });
  expect(await exported(cwd)).toMatchObject({ code: 0, stderr: "warning: run r is incomplete: no result for 2\n" });
  expect(await exported(cwd, "r", "--fail-if", "ssim < 0.5")).toMatchObject({ code: 1, stdout: "" });
});
