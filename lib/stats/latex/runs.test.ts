// `make test-latex` compiles such tables.
import { expect, test } from "bun:test";
import { scratch } from "../../../testing/cli.ts";
import { missingSample, record, reply, runOf, sample, storeIn, times, verdict } from "../../../testing/runs.ts";
import { compareRuns, loadRuns, renderComparison, summariseRun, summaryLatex } from "../../kinds.ts";
import { latexText } from "./text.ts";

const { raw } = String;
const steady = (name, share, change = (one) => one) =>
  runOf(name, times(20, (i) => change(sample(`${i}`, share + i % 2 / 10), i)));
const latexOf = (runs, options) =>
  renderComparison(compareRuns(runs, { resamples: 100, ...options }), "latex", options);
const agreementRow = (latex, name) => latex.split("\n").find((line) => line.startsWith(`${name} & `));

test("twelve metrics appear under their groups with arrows, and the table splits between groups", async () => {
  const runs = [steady("a", 0.5), steady("b", 0.6)];
  const whole = await latexOf(runs, { table: "leaderboard" });
  expect(whole).toContain(
    raw`\multicolumn{3}{c}{Style} & \multicolumn{2}{c}{Perceptual} & \multicolumn{1}{c}{Geometry} \\`,
  );
  expect(whole).toContain(raw`\cmidrule(lr){3-5}\cmidrule(lr){6-8}\cmidrule(lr){9-11}\cmidrule(lr){12-13}`);
  expect(whole).toContain(raw`SSIM\,$\uparrow$ & LPIPS\,$\downarrow$`);
  expect(whole).toContain(raw`Signature: \texttt{uieval:1.0.0\textbar{}\allowbreak{}profile:reference`);
  const specs = (latex) => latex.match(/(?<=\\begin\{tabular\}\{lr)c+/g).map(({ length }) => length);
  expect([specs(whole), specs(await latexOf(runs, { table: "leaderboard", maxColumns: 7 }))]).toEqual([[12], [6, 6]]);
});

test("ties share the bold, a star is a difference from the first run, and what a mean lacks is marked and counted", async () => {
  const failed = (one, i) => i < 2 ? { ...one, status: "error", scores: null } : one;
  const gaps = steady("gaps", 0.5, (one, i) => i === 0 ? missingSample(one.id) : one);
  const runs = [steady("base", 0.5), steady("good", 0.8), steady("failing", 0.8, failed), gaps];
  const latex = await latexOf(runs, { metrics: "ssim", table: "leaderboard" });
  expect(runs.map(({ name }) => agreementRow(latex, name))).toEqual([
    raw`base & 20 & 0.550 \\[-2pt]`,
    raw`good & 20 & \textbf{0.850}\rlap{$^{*}$} \\[-2pt]`,
    raw`failing & 18 & \textbf{0.850}\rlap{$^{*\ddagger}$} \\[-2pt]`,
    raw`gaps & 20 & 0.525\rlap{$^{\dagger}$} \\[-2pt]`,
  ]);
  // Student's t at 19 degrees is 2.093, and the standard error 0.05 / √19.
  expect(latex).toContain(`0.550 \\\\[-2pt]\n &  & {\\tiny $\\pm$0.024}`);
  expect(latex).toMatch(/at their worst \(1 of 20 for gaps\)[^]*no value \(up to 2 of 20 for failing\)/);
});

test("a summary has a row for each group, and marks an unfinished run", () => {
  const run = steady("r", 0.5, (one, i) => ({ ...one, group: i % 2 ? "odd_%" : undefined }));
  const latex = summaryLatex({ ...run, gaps: { shards: ["1/2"], items: [] } }, { metrics: "ssim", groupBy: "app" });
  expect(["(none)", raw`odd\_\%`, "All"].map((name) => agreementRow(latex, name).match(/\d+ & [\d.]+.*dagger/)[0]))
    .toEqual(["10 & 0.500", "10 & 0.600", "20 & 0.550"].map((start) => start + raw`\rlap{$^{\ddagger`));
  expect(latex).toContain("The run is unfinished (r).");
});

test("a judge's and a model's shares have the intervals of their summaries, in percent", () => {
  const judged = runOf("j", times(20, (i) => verdict(`${i}`, i < 12 ? "yes" : "no", i < 10 ? "yes" : "no")));
  const replies = runOf("r", times(20, (i) => reply(`${i}`, i < 15 ? "passed" : "invalid")));
  const shown = (ci) => `{[}${ci.map((end) => (100 * end).toFixed(1)).join(", ")}]`;
  const latex = summaryLatex(judged, { metrics: "kappa,accuracy" });
  expect(agreementRow(latex, "j")).toStartWith("j & 20 & 0.800 & 90.0");
  expect(latex).toContain(shown(summariseRun(judged).models[0].accuracy.ci));
  expect(summaryLatex(replies)).toContain(shown(summariseRun(replies).models[0].ci));
});

test("a table too long for a page is cut between its blocks", async () => {
  const latex = await latexOf(["a", "b", "c", "d"].map((name, i) => steady(name, i / 5)), { table: "differences" });
  expect(latex.split(raw`\toprule`).slice(1).map((part) => part.match(/\\textit/g).length)).toEqual([3, 3]);
});

test.each([
  ["[a]*--b''", "{[}a]{*}-{}-b'{}'"],
  ["e\u0301 ρ −", "é $\\rho$ $-$"],
  ["天\u202e\n", "\\uievalchar{天}{5929}{[U+202E]}\\textbackslash{}x0a"],
])("odd text %# stays text", (text, latex) => {
  expect(latexText(text)).toBe(latex);
});

test("a rubric's fields head their columns, for each judge and the panel, and ids without a value are marked", async () => {
  const answer_format = { rubric: { layout: "number:0..10", winner: "choice:A,B" } };
  const call = (model, i) => {
    const value = { layout: model === "x" && i === 0 ? null : i % 2 ? 4 : 8, winner: "A" };
    return verdict(`${i}`, "", undefined, { model, value, answer_format });
  };
  const cwd = record(scratch(), "j", ["x", "y"].flatMap((model) => times(9, (i) => call(model, i))));
  const [run] = await loadRuns(["j"], { store: storeIn(cwd) });
  const latex = summaryLatex(run);
  expect(latex).toContain(raw`\multicolumn{1}{c}{layout} & \multicolumn{2}{c}{winner}`);
  expect(["x", "y", "panel"].map((name) => agreementRow(latex, name).split(" & ")[2]))
    .toEqual([raw`6.00\rlap{$^{\ddagger}$}`, "6.22", "6.22"]);
  expect(compareRuns([run], { metrics: "layout" }).measures.map(({ name }) => name)).toEqual([
    "value.layout",
    "null_rate",
  ]);
});
