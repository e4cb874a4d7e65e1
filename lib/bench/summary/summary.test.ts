import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { scratch } from "../../../testing/cli.ts";
import { readWorkbook } from "../../../testing/read-workbook.ts";
import { FOLDER_SETTINGS, record, sample, storeIn, times } from "../../../testing/runs.ts";
import { sha256 } from "../../base/sha256.ts";
import { agree, compareRuns, loadRuns, renderComparison, reportHtml, summariseRun, summaryLatex } from "../../kinds.ts";
import { agreementText } from "../../stats/agree/agreement-text.ts";
import { agreementLatex } from "../../stats/latex/agreement.ts";
import { writeRunFolder } from "../outputs/run-folder.ts";
import { writeTables } from "../outputs/workbooks.ts";
import { countProfiles } from "./profiles.ts";
import { benchSummaryText } from "./summary-text.ts";

/** Each run has a sample for each set of fields. */
async function stored(runs, settings = FOLDER_SETTINGS) {
  const dir = scratch();
  for (const [name, all] of Object.entries(runs)) {
    const samples = all.map((fields, i) => sample(`${i}`, i / 8, { gt_sha256: sha256(`${i}`), ...fields }));
    record(dir, name, samples, { settings });
  }
  return { store: storeIn(dir), runs: await loadRuns(Object.keys(runs), { store: storeIn(dir) }) };
}

test.each([
  [
    "corrected",
    [true, false],
    "The profiles differ on 1 of 2 samples; --profile reference gives the published tools' numbers",
  ],
  [
    "reference",
    [true, null, false],
    "The profiles differ on 1 of 3 samples (not known for 1); --profile corrected fixes the bugs behind this",
  ],
  ["corrected", [false, false], "The profiles differ on 0 of 2 samples"],
  [
    "reference",
    [null, undefined],
    "Whether the profiles differ is not known for 2 samples; --profile corrected fixes the bugs behind this",
  ],
  ["corrected", [], ""],
])("the profiles note under %s for %j excludes the sample with an error", (profile, flags, text) => {
  const items = flags.map((profiles_differ) => ({ status: "scored", profiles_differ }));
  expect(countProfiles(profile, [...items, { status: "error", profiles_differ: true }], []).profiles_note).toBe(text);
});

test("a reward-only run has no profiles note, and a run of unknown samples has no count", async () => {
  const { runs } = await stored({ rewards: [{ scores: { reward: 1 }, profiles_differ: false }], old: [{}, {}] });
  const [rewards, old] = runs.map((run) => summariseRun(run));
  expect(rewards).toMatchObject({ profiles_differ: 0, profiles_note: "" });
  expect(benchSummaryText(rewards)).not.toContain("profiles");
  expect(old).toMatchObject({ profiles_differ: null, profiles_unknown: 2, caveats: [] });
});

test("the profiles note appears in every format", async () => {
  const differing = (count) => times(6, (i) => ({ profile: "corrected", profiles_differ: i < count }));
  const { runs, store } = await stored({ a: differing(3), b: differing(1) }, {
    ...FOLDER_SETTINGS,
    profile: "corrected",
  });
  const [summary, comparison, dir] = [summariseRun(runs[0]), compareRuns(runs, { metrics: "ssim" }), scratch()];
  await writeTables(summary, dir);
  await writeRunFolder(dir, runs[0], summary, { gt_dir: null, pred_dir: "a" });
  const agreement = await agree(["a:ssim", "b:ssim"], { store });
  const about = async (name) =>
    JSON.stringify((await readWorkbook(join(dir, name))).find(({ name }) => name === "About"));
  const texts = [
    benchSummaryText(summary),
    summaryLatex(runs[0]),
    await reportHtml([runs[0]]),
    ...["summary.md", "run.json"].map((name) => readFileSync(join(dir, name), "utf8")),
    ...await Promise.all(["metrics.xlsx", "summary.xlsx"].map(about)),
    ...await Promise.all(["table", "markdown", "latex"].map((format) => renderComparison(comparison, format))),
    agreementText(agreement),
    agreementLatex(agreement),
  ];
  for (const text of texts) expect(text).toMatch(/The profiles differ on 3 of 6 samples; -(\{\})?-profile reference/);
  expect(summary).toMatchObject({ profiles_differ: 3, profiles_unknown: 0, caveats: [] });
  expect(await renderComparison(comparison, "table")).toContain("b: The profiles differ on 1 of 6 samples");
  expect(JSON.parse(await renderComparison(comparison, "json"))).toMatchObject([{
    profiles_differ_a: 3,
    profiles_differ_b: 1,
  }]);
  expect(JSON.parse(await renderComparison(comparison, "json", { table: "leaderboard" })))
    .toMatchObject([{ run: "a", profiles_differ: 3 }, { run: "b", profiles_differ: 1 }]);
});

const render = { preset: "auto", scale: 1, background: "white", libraries: "libraries", browser: "Chrome/1" };
const wide = { window: { viewport: { width: 800, height: 600 } } };

test.each([
  ["gt", [{ gt_files: sha256("old") }, {}], [{ gt_files: sha256("new") }, {}]],
  ["assets", [{ render }], [{ render: { ...render, assets: sha256("fonts") } }]],
  ["assets", [{ render: { ...render, assets: sha256("icons") } }], [{
    render: { ...render, assets: sha256("fonts") },
  }]],
  ["window", [{}, {}], [wide, {}]],
  ["window", [wide, {}], [{}, wide]],
  ["window", [wide], [{ window: { ...wide.window, scale: 2 } }]],
])("a comparison names a difference in %s", async (part, a, b) => {
  const { runs } = await stored({ a, b, again: b });
  const named = (pair) =>
    compareRuns(pair).caveats.flatMap((text) => /signatures differ in (\w+)/.exec(text)?.[1] ?? []);
  expect([named(runs.slice(0, 2)), named(runs.slice(1))]).toEqual([[part], []]);
});

test("a comparison of a GPU's scores with the CPU's names both devices", async () => {
  const { runs } = await stored({ a: [{ device: "cpu" }], b: [{ device: "webgpu" }] });
  expect(compareRuns(runs).caveats.join("\n")).toContain("a has cpu, b has webgpu");
});

test("a ground truth whose page loaded other files is named", async () => {
  const { runs } = await stored({ a: [{}, { gt_files: sha256("old") }], b: [{}, { gt_files: sha256("new") }] });
  expect(compareRuns(runs).caveats).toContain("a and b were scored against different ground truths for 1 id: 1");
});

test("one run can't mix samples with and without assets", async () => {
  await expect(stored({ a: [{ render }, { render: { ...render, assets: "fonts" } }] }))
    .rejects.toThrow("cannot mix renders of different assets settings");
});

test("predictions that show images from their folder are named", async () => {
  const pred = (images) => ({
    render,
    renders: { pred: { code: null, image: null, sha256: null, warnings: [], console: [], images } },
  });
  const { runs } = await stored({ a: [pred([]), pred(["other.png"])], b: [pred([]), pred(undefined)] });
  const caveat = "The prediction loads images from its own folder in 1 sample: 1";
  expect(runs.map((run) => summariseRun(run).caveats)).toEqual([[caveat], []]);
  expect(compareRuns(runs).caveats).toContain(`a: ${caveat}`);
});

test("a row's columns are fields of the report, and shadow no score", async () => {
  const fields = (i) => ({
    scores: { ssim: i / 8 },
    reward_parts: { content: i / 8 },
    meta: { app: `app${i % 2}`, ssim: -i, SSIM: -i, lp: -i, "reward_parts.content": -i },
  });
  const { runs, store } = await stored({ a: times(4, fields) });
  const pearson = async (field) => (await agree(["a:ssim", `a:${field}`], { store })).statistics[0].value;
  expect(await pearson("reward_parts.content")).toBeCloseTo(1, 12);
  expect(await pearson("meta.ssim")).toBeCloseTo(-1, 12);
  await expect(pearson("lp")).rejects.toThrow("the run a has no lp");
  const html = await reportHtml(runs);
  for (const name of ["app", "meta.ssim", "meta.SSIM"]) expect(html).toContain(`>${name}<`);
});
