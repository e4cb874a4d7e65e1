import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { VERSION } from "../../lib/base/version.ts";
import { benchFolders, benchIn } from "../../testing/bench.ts";
import { scratch, uieval } from "../../testing/cli.ts";
import { ANALYSIS, PARITY, put, pythonFolder } from "../../testing/parity-folder.ts";
import { readWorkbook } from "../../testing/read-workbook.ts";

const skipEval = (pred, ...flags) => uieval(["stats", "--skip_eval", "--pred_dir", pred, ...flags]);
const folder = (options) => pythonFolder(join(scratch(), "pred"), options);

test("the Python tool's evaluation files give every cell of the reference's tables, in both places", async () => {
  const pred = folder();
  const { code, stdout } = await skipEval(pred);
  expect(code).toBe(0);
  expect(stdout).toMatch(/MarginAsymmetry ↑ +50.84 +52.49 +52.49 +45.75\n/);
  expect(stdout).toContain("27/30 = 90.00%");
  for (const root of [join(pred, ".analysis"), join(pred, ".analysis/metrics")]) {
    for (const [path, { sheet, rows }] of Object.entries(ANALYSIS.workbooks)) {
      expect((await readWorkbook(join(root, path.replace("0.2.8", VERSION))))[0]).toEqual({ name: sheet, rows });
    }
    expect(JSON.parse(readFileSync(join(root, "metrics_stats.json"), "utf8"))).toEqual(ANALYSIS["metrics_stats.json"]);
  }
});

test("--eval_dir, --output_dir and --decimals are honoured, and the run keeps the prediction folder's name", async () => {
  const dir = scratch();
  const flags = ["--eval_dir", folder(), "--output_dir", join(dir, "out"), "--decimals", 4];
  expect((await skipEval(join(dir, "=model") + "/", ...flags)).code).toBe(0);
  const [{ rows }, about] = await readWorkbook(join(dir, "out/metrics.xlsx"));
  expect(rows[2].slice(0, 2)).toEqual(["=model", 50.8366]);
  expect(about.rows).toContainEqual(["profile", "reference"]);
  expect(readdirSync(dir)).toEqual(["out"]);
});

test("a metric that was not computed is an empty cell in every mode", async () => {
  const drop = (evaluation) => ({ ...evaluation, PerceptualScore: { ssim: 0.5, lp: null } });
  const pred = folder({ pairs: PARITY.map((pair) => ({ ...pair, scores: drop(pair.scores) })) });
  const { modes } = JSON.parse((await skipEval(pred, "--json")).stdout);
  expect(Object.values(modes).map(({ lp }) => lp)).toEqual([null, null, null, null]);
  const [{ rows }] = await readWorkbook(join(pred, ".analysis/metrics.xlsx"));
  expect(rows.slice(1).map((row) => row[11])).toEqual(["lp", null, null, null, null]);
});

test("a damaged file is named, and fails only its own sample", async () => {
  const pred = folder();
  const path = put(join(pred, "image_0002/evaluation/evaluation.json"), '{"LayoutScore": {"Marg');
  const { code, stdout, stderr } = await skipEval(pred, "--json");
  expect(code).toBe(1);
  expect(stderr).toContain(`${path}: not valid JSON`);
  expect(JSON.parse(stdout)).toMatchObject({ scored: 26, missing: 3, errors: 1 });
});

test("another version's workbook is renamed to .old", async () => {
  const pred = folder();
  put(join(pred, ".analysis/metrics/raw/pred-raw-0.2.8.xlsx"), "old");
  put(join(pred, ".analysis/metrics/raw/pred-raw-notes.xlsx"), "mine");
  await skipEval(pred);
  expect(readdirSync(join(pred, ".analysis/metrics/raw")).sort())
    .toEqual([`pred-raw-${VERSION}.xlsx`, "pred-raw-0.2.8.xlsx.old", "pred-raw-notes.xlsx"].sort());
});

test("a folder without evaluation files is refused, and nothing is written", async () => {
  const pred = scratch();
  const { code, stderr } = await skipEval(pred);
  expect(code).toBe(2);
  expect(stderr).toContain("no evaluation files");
  expect(existsSync(join(pred, ".analysis"))).toBe(false);
});

test("gates test the mean with missing predictions at their worst, unless --mode says otherwise", async () => {
  const pred = folder();
  const failed = await skipEval(pred, "--fail-if", "ssim < 0.7", "--fail_if", "success_rate<0.9");
  expect(failed.code).toBe(3);
  expect(failed.stderr.match(/gate .*/g)).toEqual([expect.stringMatching(/ssim is 0.68\d* in mode zero/)]);
  expect((await skipEval(pred, "--fail-if", "ssim < 0.7", "--mode", "raw")).code).toBe(0);
});

test("a bad gate is refused before anything is written", async () => {
  const pred = folder();
  expect((await skipEval(pred, "--fail-if", "sim < 0.7")).code).toBe(2);
  expect(existsSync(join(pred, ".analysis"))).toBe(false);
});

const modesOf = async (pred) => JSON.parse((await skipEval(pred, "--json", "--minimal")).stdout);

test("the older layout, a byte order mark and Python's NaN are read", async () => {
  const pred = scratch();
  put(join(pred, "image_0001/evaluation.json"), '\ufeff{"PerceptualScore": {"ssim": 0.5, "lp": NaN}, "id": "NaN"}');
  put(join(pred, "image_0002/evaluation/evaluation.json"), { PerceptualScore: { ssim: 1, lp: 0.25 } });
  expect(await modesOf(pred)).toMatchObject({
    modes: { raw: { ssim: 0.75, lp: 0.25 } },
    caveats: ["The mean of lp excludes 1 sample without that score: 0001"],
  });
});

test("fills that the Python tool left behind do not count beside the scores of a later prediction", async () => {
  const pred = pythonFolder(folder(), { missing: [] });
  expect(await modesOf(pred)).toEqual(await modesOf(folder({ missing: [] })));
});

test("the Python tool's old scores are ignored if the prediction is gone and has fills", async () => {
  const pred = pythonFolder(folder({ missing: [] }));
  for (const { id } of PARITY) if (!ANALYSIS.missing.includes(id)) put(join(pred, `image_${id}/output.png`), "image");
  expect(await modesOf(pred)).toEqual(await modesOf(folder()));
});

test("a prediction that came or went since the run counts as missing, and the tables say so", async () => {
  const pred = folder({ pairs: PARITY.slice(0, 3), missing: ["0003"] });
  for (const id of ["0001", "0003"]) put(join(pred, `image_${id}/output.png`), "image");
  expect(await modesOf(pred)).toMatchObject({ scored: 1, missing: 2, modes: { black: { ssim: null } } });
  const [, about] = await readWorkbook(join(pred, ".analysis/metrics.xlsx"));
  expect(about.rows.flat().join("\n")).toMatch(/added .* 0003\n.*\n.* removed .* 0002\n/);
});

test("in a sharded run, an added or removed prediction marks its shard as unfinished", async () => {
  const cwd = await benchFolders(2);
  const prediction = join(cwd, "pred/image_0002/output.png");
  renameSync(prediction, join(cwd, "late.png"));
  await benchIn(cwd);
  renameSync(join(cwd, "late.png"), prediction);
  await benchIn(cwd, "--shard", "0/2");
  expect(await skipEval(join(cwd, "pred")))
    .toMatchObject({ code: 1, stderr: expect.stringContaining("shard 1/2 missing or unfinished; no result for 0002") });
});

test("workbooks from before a folder was renamed are set aside, but not other runs' in a shared --output_dir", async () => {
  const [pred, shared] = [folder(), scratch()];
  for (const root of [join(pred, ".analysis"), shared]) put(join(root, `raw/other-raw-${VERSION}.xlsx`), "scores");
  await skipEval(pred, "--minimal");
  await skipEval(pred, "--minimal", "--output_dir", shared);
  expect(readdirSync(join(pred, ".analysis/raw"))).toContain(`other-raw-${VERSION}.xlsx.old`);
  expect(readdirSync(join(shared, "raw"))).toContain(`other-raw-${VERSION}.xlsx`);
});

test("a ground truth without evaluation files is named in the caveats", async () => {
  const gt = scratch();
  for (const id of ["0001", "0002"]) put(join(gt, `gt_${id}.png`), "image");
  const { stdout } = await skipEval(folder({ pairs: PARITY.slice(0, 1) }), "--gt_dir", gt, "--minimal");
  expect(stdout).toContain("exclude 1 ground truth with no result: 0002");
});

test("--profile is checked against the stored scores, never ignored", async () => {
  const cwd = await benchFolders(1);
  await benchIn(cwd, "--profile", "corrected");
  expect((await benchIn(cwd, "--skip_eval")).code).toBe(0);
  expect(await benchIn(cwd, "--skip_eval", "--profile", "reference"))
    .toMatchObject({ code: 2, stderr: expect.stringContaining("holds scores of the corrected profile") });
});
