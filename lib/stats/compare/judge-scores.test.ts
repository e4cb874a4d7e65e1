import { expect, test } from "bun:test";
import { scratch } from "../../../testing/cli.ts";
import { judgeScore, missingSample, record, sample, storeIn, times, verdict } from "../../../testing/runs.ts";
import { compareRuns, loadRuns, renderComparison, summaryLatex } from "../../kinds.ts";
import { regressions } from "./regressions.ts";

const predicted = (run, i) =>
  sample(`${i}`, 0.5, { gt_sha256: `gt${i}`, pred_image: `/${run}/${i}.png`, pred_sha256: `${run}${i}` });
const scored = (run, i, value, fields) =>
  judgeScore(`${i}`, value, { image_sha256: [`gt${i}`, `${run}${i}`], ...fields });

/** Writes bench runs `a` and `b` of ten samples. Their judge runs `ja` and `jb` give 60 and 70 unless overridden. */
function store(
  { b = (i) => predicted("b", i), ja = (i) => scored("a", i, 60), jb = (i) => scored("b", i, 70), ...rest },
) {
  const dir = scratch();
  record(dir, "a", times(10, (i) => predicted("a", i)));
  record(dir, "b", times(10, b));
  record(dir, "ja", times(10, ja), { follows: "a" });
  record(dir, "jb", times(10, jb).filter(Boolean), { follows: "b", ...rest });
  return storeIn(dir);
}

async function compare(changes = {}, { judges = ["jb", "ja"], partial = false, ...options } = {}) {
  const load = { store: store(changes), partial };
  const runs = await loadRuns(["a", "b"], load);
  return compareRuns(runs, { metrics: "ssim", judges: await loadRuns(judges, load), ...options });
}

const judgeRow = ({ differences }) => differences.find(({ metric }) => metric === "judge");

test("a judge's score is a column with an interval, bold and a paired test, whatever the order of the judge runs", async () => {
  const comparison = await compare();
  expect(judgeRow(comparison)).toMatchObject({ a: "a", b: "b", n: 10, diff: 10, p: expect.closeTo(2 / 2 ** 10, 12) });
  expect(await renderComparison(comparison, "markdown")).toContain("| b | 10 | 0.500 | **70.00**\\* |");
  expect(await renderComparison(comparison, "latex")).toMatch(
    /\\textbf\{70\.00\}\\rlap\{\$\^\{\*\}\$\}.*\n.*\\pm\$0\.00/,
  );
  expect(regressions(await compare({}, { lowerIsBetter: true }))).toEqual([expect.stringContaining("on judge")]);
});

test("one run's table takes the column too, and an id's candidates are averaged first", async () => {
  const b = (i) => ({ ...predicted("b", i), id: i < 9 ? "0" : "9", repeat: i < 9 ? i : 0 });
  const jb = (i) => scored("b", i, i < 9 ? 100 : 0, i > 0 && i < 9 && { id: `0#${i + 1}`, meta: { sample: "0" } });
  const [run, judge] = await loadRuns(["b", "jb"], { store: store({ b, jb }) });
  expect(summaryLatex(run, { metrics: "judge", judges: [judge] })).toContain("b & 2 & 50.00 \\\\");
});

test("a missing prediction counts at the worst score, or is left out under raw, and a note says which", async () => {
  const changes = {
    b: (i) => i < 2 ? missingSample(`${i}`) : predicted("b", i),
    jb: (i) => scored("b", i, i < 2 ? "missing" : 70),
  };
  const zero = await compare(changes);
  expect(judgeRow(zero)).toMatchObject({ n: 10, diff: -4 });
  expect(await renderComparison(zero, "table")).toContain("Judge, b: 2 of 10 predictions missing, and scored 0.");
  const raw = await compare(changes, { mode: "raw" });
  expect(judgeRow(raw)).toMatchObject({ n: 8, diff: 10 });
  expect(await renderComparison(raw, "latex")).toContain("Judge, b: 2 of 10 predictions missing, and left out.");
});

test("predictions that the judge skipped or gave no value are counted in a note", async () => {
  const comparison = await compare({ jb: (i) => i > 0 && scored("b", i, i === 1 ? null : 70) });
  expect(judgeRow(comparison).n).toBe(8);
  expect(await renderComparison(comparison, "markdown")).toContain(
    "Judge, b: 2 of 10 predictions unscored, and left out.",
  );
});

test("an unfinished judge run is refused, and noted under partial", async () => {
  await expect(compare({ upTo: 7 })).rejects.toThrow("incomplete");
  expect(await renderComparison(await compare({ upTo: 7 }, { partial: true }), "latex"))
    .toContain("Judge of b: This run is incomplete");
});

test("a rubric gives a column for each numeric field", async () => {
  const answer_format = { rubric: { layout: "number:1..5", fits: "choice:yes,no", text: "number:1..5" } };
  const judge = (run, layout) => (i) => scored(run, i, { layout, fits: "yes", text: 3 }, { answer_format });
  const { differences } = await compare({ ja: judge("a", 2), jb: judge("b", 4) });
  expect(differences.map(({ metric, diff }) => [metric, diff])).toEqual([["ssim", 0], ["judge.layout", 2], [
    "judge.text",
    0,
  ]]);
});

const plainText = (run) => (i) => verdict(`${i}`, "yes", undefined, { image_sha256: [`gt${i}`, `${run}${i}`] });

test.each([
  ["another run's", { follows: "c" }, "not made by"],
  ["a pairwise", { follows: "a b" }, "not made by"],
  ["a changed prediction's", { b: (i) => predicted(i === 3 ? "new" : "b", i) }, "than b now has for 3"],
  ["a copied ground truth's", { b: (i) => ({ ...predicted("b", i), pred_sha256: `gt${i}` }) }, "than b now has for 0"],
  ["a changed ground truth's", { b: (i) => ({ ...predicted("b", i), gt_sha256: "new" }) }, "than b now has for 0"],
  ["a deleted prediction's", { b: (i) => i === 4 ? missingSample("4") : predicted("b", i) }, "than b now has for 4"],
  ["an added prediction's", { jb: (i) => scored("b", i, i === 5 ? "missing" : 70) }, "than b now has for 5"],
  ["another scale's", { jb: (i) => scored("b", i, 3, { answer_format: { answer: "number:1..5" } }) }, "cannot compare"],
  ["a plain-text", { ja: plainText("a"), jb: plainText("b") }, "not numbers"],
])("%s judge run is refused", async (_, changes, message) => {
  await expect(compare(changes)).rejects.toThrow(message);
});

test("each run needs exactly one judge run", async () => {
  await expect(compare({}, { judges: ["ja"] })).rejects.toThrow("b has no judge run");
  await expect(compare({}, { judges: ["ja", "jb", "jb"] })).rejects.toThrow("all judge b");
});
