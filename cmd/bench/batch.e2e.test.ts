import { Buffer } from "node:buffer";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { sha256 } from "../../lib/base/sha256.ts";
import { VERSION } from "../../lib/base/version.ts";
import { readRecords } from "../../lib/kinds.ts";
import { benchFolders, benchIn } from "../../testing/bench.ts";
import { uieval, WEIGHTS } from "../../testing/cli.ts";
import { PARITY, put, pythonFolder } from "../../testing/parity-folder.ts";
import { readWorkbook } from "../../testing/read-workbook.ts";
import { filesUnder, readJson, widget } from "../../testing/widgets.ts";

const records = (dir, kind) => readRecords(join(dir, ".uieval/store"), kind);

test("a run writes each sample's scores, meta.json and pictures, the tables and the store's records", async () => {
  const dir = await benchFolders(2);
  const { code, stdout } = await benchIn(dir, "--pictures", "--metrics", "SSIM,palette", "--json");
  expect(code).toBe(0);
  const files = join(dir, "pred/image_0002/evaluation");
  expect(filesUnder(files)).toEqual(["evaluation.json", "meta.json", "viz/PaletteDistance.png", "viz/ssim.png"]);
  const { PerceptualScore, id } = readJson(files, "evaluation.json");
  expect({ id, ...PerceptualScore }).toEqual({ id: "0002", ssim: expect.any(Number), lp: null });
  const facts = { profile: "corrected", gt_sha256: sha256(readFileSync(join(dir, "gt/gt_0002.png"))) };
  expect(readJson(files, "meta.json")).toMatchObject({ ...facts, version: VERSION, device: "cpu" });

  expect(await records(dir, "run")).toMatchObject([
    {
      run: "pred",
      id: "0/1",
      items: [{ id: "0001" }, { id: "0002" }],
      settings: { metrics: ["PaletteDistance", "ssim"] },
    },
  ]);
  const samples = await records(dir, "bench");
  expect(samples.find(({ id }) => id === "0002")).toMatchObject({ ...facts, scores: PerceptualScore });
  expect(JSON.parse(stdout).modes.raw.ssim).toBe((samples[0].scores.ssim + samples[1].scores.ssim) / 2);
  const table = await readWorkbook(join(dir, "pred/.analysis/metrics.xlsx"));
  expect(table[0].rows[2][11]).toBeNull();
  expect(await readWorkbook(join(dir, "pred/evaluation.xlsx"))).toEqual(table);
});

test("the report obeys widget2code-bench's flags, and a minimal run leaves no old one behind", async () => {
  const dir = await benchFolders(2);
  const report = join(dir, "pred/.analysis/report.html");
  await benchIn(
    dir,
    "--pictures",
    "--metrics",
    "ssim",
    "--bad_per_metric",
    7,
    "--catastrophic_min=3",
    "--bad_workers",
    8,
  );
  expect(readFileSync(report, "utf8")).toMatch(/up to 7 of its worst .* on at least 3 lists/);
  await benchIn(dir);
  expect(existsSync(report)).toBe(false);
});

test("a bad image fails only its own sample, and is named", async () => {
  const dir = await benchFolders(7);
  put(join(dir, "gt/gt_0002.png"), "not an image");
  put(join(dir, "pred/image_0003/output.png"), (await widget(3)).subarray(0, 90));
  rmSync(join(dir, "pred/image_0004/output.png"));
  mkdirSync(join(dir, "pred/image_0004/output.png"));
  put(join(dir, "gt/gt_0005.png"), await widget(5, { width: 5, height: 5 }));
  // A GIF says its size in its header, so a huge one takes a few bytes.
  put(
    join(dir, "pred/image_0006/output.png"),
    Buffer.from("R0lGODlhKCMoI4AAAAAAAP///ywAAAAAKCMoIwACAkQBADs=", "base64"),
  );
  const { code, stdout, stderr } = await benchIn(dir, "--json");
  expect(code).toBe(1);
  expect(stderr).toMatch(/error: 0002: ground truth gt.gt_0002.png: not a PNG/);
  expect(stderr).toMatch(/0003 counts as missing: pred.image_0003.output.png: damaged image/);
  expect(stderr).toMatch(/0004 counts as missing: .*: it is a folder/);
  expect(stderr).toMatch(/error: 0005: ssim needs at least 7 pixels a side/);
  expect(stderr).toMatch(/0006 counts as missing: pred.image_0006.output.png: 9000x9000 is over the limit/);
  expect(JSON.parse(stdout)).toMatchObject({ total: 7, scored: 3, missing: 3, errors: 1 });
  expect(readJson(dir, "pred/image_0005/evaluation/evaluation.json").PerceptualScore.ssim).toBeNull();
  expect(existsSync(join(dir, "pred/image_0003/evaluation/evaluation_white.json"))).toBe(true);

  const again = await benchIn(dir, "--json");
  expect([again.code, again.stdout]).toEqual([1, stdout]);
  expect(again.stderr).toMatch(/0003 counts as missing: .*damaged image/);
  expect(again.stderr).toMatch(/error: 0005: ssim needs/);
});

test("--eval_dir leaves the predictions untouched, and --skip_eval finds the files there", async () => {
  const dir = await benchFolders(3);
  for (const id of ["0001", "0002", "0003"]) {
    mkdirSync(join(dir, `pred/image_${id}/shots`));
    renameSync(join(dir, `pred/image_${id}/output.png`), join(dir, `pred/image_${id}/shots/last.png`));
  }
  const flags = ["--eval_dir", "out", "--pred_name", "shots/last.png", "--json"];
  await benchIn(dir, ...flags);
  rmSync(join(dir, "pred/image_0002"), { recursive: true });
  const { stdout } = await benchIn(dir, ...flags);
  expect(filesUnder(join(dir, "pred"))).toEqual(["image_0001/shots/last.png", "image_0003/shots/last.png"]);
  expect(filesUnder(join(dir, "out/image_0002"))).toEqual([]);
  expect(JSON.parse(stdout)).toMatchObject({ run: "pred", scored: 2, missing: 1 });
  rmSync(join(dir, "out/.analysis"), { recursive: true });
  expect((await benchIn(dir, ...flags, "--skip_eval")).stdout).toBe(stdout);
  expect(existsSync(join(dir, "out/.analysis/metrics.xlsx"))).toBe(true);
});

test("a failed gate is exit 3, after everything is saved, and counts a missing prediction at its worst", async () => {
  const dir = await benchFolders(2);
  rmSync(join(dir, "pred/image_0002"), { recursive: true });
  const failed = await benchIn(dir, "--fail-if", "geo_score < 99");
  expect([failed.code, failed.stderr]).toEqual([3, expect.stringContaining("geo_score is 50")]);
  expect((await benchIn(dir, "--skip_eval", "--fail-if", "geo_score < 99", "--mode", "raw")).code).toBe(0);
});

test("without the weights, `available` scores the rest and says what it left out", async () => {
  const dir = await benchFolders(1);
  const { code, stdout, stderr } = await benchIn(dir, "--metrics", "available", "--json");
  expect(code).toBe(0);
  expect(stderr).toContain("leaving out TextJaccard, ContrastLocalDiff, lp");
  expect(Object.keys(JSON.parse(stdout).metrics)).toHaveLength(9);
});

test.each([
  [["--expect", 3], "gt holds 2 ground truths"],
  [["--metrics", "ssim,psnr"], "there is no metric psnr"],
  [["--metrics", "lp"], "cannot score lp"],
  [["--fail-if", "lp > 0.3"], "that metric is not in --metrics"],
  [["--shard", "0/2", "--fail-if", "ssim < 1"], "cannot be used with"],
  [["--gt_image", "gt/gt_0001.png"], "cannot be used with"],
  [["--pred_dir", "nowhere"], "--pred-dir takes one value, and was given pred and nowhere"],
  [["--eval_dir", "gt/gt_0001.png/out"], "Choose another folder with --eval_dir"],
  [["--store", "gt/gt_0001.png"], "Choose another with --store"],
  [["--device", 1023, "--metrics", "lp", "--weights", WEIGHTS], "--cuda cannot be used"],
  [["--device", 1023, "--metrics", "lp", "--weights", WEIGHTS], "--device implies --cuda"],
])("%j is exit 2, before anything is written", async (flags, message) => {
  const dir = await benchFolders(2);
  const before = filesUnder(join(dir, "pred"));
  expect(await benchIn(dir, ...flags)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  expect(filesUnder(join(dir, "pred"))).toEqual(before);
});

test("a sample folder that can't be written stops the run with its name", async () => {
  const dir = await benchFolders(2);
  put(join(dir, "pred/image_0001/evaluation"), "the user's own file");
  const { code, stderr } = await benchIn(dir);
  expect(code).toBe(1);
  expect(stderr).toMatch(/error: cannot write pred.image_0001.evaluation.meta.json: a file is in the way/);
  expect(filesUnder(join(dir, "pred/image_0001"))).toEqual(["evaluation", "output.png"]);
});

test("widget2code-bench's scores for metrics that a run omits get one warning and a backup", async () => {
  const dir = await benchFolders(2);
  pythonFolder(join(dir, "pred"), { pairs: PARITY.slice(0, 2) });
  renameSync(join(dir, "pred/image_0002/evaluation/evaluation.json"), join(dir, "pred/image_0002/evaluation.json"));
  const { stderr } = await benchIn(dir);
  expect(stderr.match(/warning: .*/g)).toEqual([
    expect.stringContaining("TextJaccard, ContrastLocalDiff, lp will be empty"),
  ]);
  expect(readJson(dir, "pred/image_0001/evaluation/evaluation.json").PerceptualScore.lp).toBeNull();
  expect(readJson(dir, "pred/image_0001/evaluation/evaluation.json.old")).toMatchObject(PARITY[0].scores);
  expect(readJson(dir, "pred/image_0002/evaluation.json.old")).toMatchObject(PARITY[1].scores);
  expect((await benchIn(dir)).stderr).not.toContain("warning");
});

test("replacing another profile's scores warns, unless the prediction has changed", async () => {
  const dir = await benchFolders(1);
  await benchIn(dir, "--metrics", "ssim,palette,geometry");
  put(join(dir, "pred/image_0001/output.png"), await widget(7));
  expect((await benchIn(dir, "--metrics", "ssim,geometry")).stderr).not.toContain("warning");
  expect((await benchIn(dir, "--metrics", "geometry", "--profile", "reference")).stderr)
    .toContain("made with profile corrected: ssim will be empty");
});

test("stats warns when a folder has the same name as another folder's run", async () => {
  const [first, second] = [await benchFolders(1), await benchFolders(1)];
  await benchIn(first);
  const warnings = async (cwd) =>
    (await uieval(["stats", "pred", "--store", join(first, ".uieval/store")], { cwd })).stderr;
  expect(await warnings(first)).toBe("");
  expect(await warnings(second)).toContain("write ./pred");
});

test("stats warns when a run's name is a link that now leads to another folder", async () => {
  const [cwd, other] = [await benchFolders(1), await benchFolders(1)];
  const link = join(cwd, "latest");
  symlinkSync(join(cwd, "pred"), link);
  await uieval(["bench", "--gt_dir", "gt", "--pred_dir", "latest", "--metrics", "geo", "--minimal"], { cwd });
  expect(await uieval(["stats", "latest"], { cwd })).toMatchObject({ code: 0, stderr: "" });
  rmSync(link);
  symlinkSync(join(other, "pred"), link);
  expect((await uieval(["stats", "latest"], { cwd })).stderr).toContain("write ./latest");
});
