import { spawnSync } from "node:child_process";
import { copyFileSync, cpSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { METRICS } from "../../lib/metrics/metrics.ts";
import { BINARY, scratch, TESTDATA, WEIGHTS } from "../../testing/cli.ts";
import { PARITY } from "../../testing/parity-folder.ts";
import { filesUnder, readJson } from "../../testing/widgets.ts";

/** Three small ones: lib/metrics checks every pair, and this that the executable carries all that they need. */
const PAIRS = PARITY.filter(({ id }) => ["0008", "0011", "0030"].includes(id));

/** Scores are rounded to 0.001, so one step apart must pass whatever the subtraction's last bit. */
const STEP = 0.001 + 1e-9;

function expectScores(actual, expected, what) {
  for (const { group, name, needs } of METRICS) {
    const difference = Math.abs((actual[group][name] ?? NaN) - expected[group][name]);
    expect(difference, `${what} ${name}`).toBeLessThanOrEqual(needs === "ocr" ? 0.01 : STEP);
  }
}

function expectWords(actual, expected, what) {
  const [boxes, expectedBoxes] = [actual, expected].map((words) => words.map(([corners]) => corners.flat()));
  expect(actual.map(([, text]) => text), what).toEqual(expected.map(([, text]) => text));
  expect(boxes, what).toEqual(expectedBoxes.map((box) => box.map((value) => expect.closeTo(value, 6))));
  actual.forEach(([, , confidence], i) => expect(Math.abs(confidence - expected[i][2]), what).toBeLessThan(1e-3));
}

test("the executable, alone in an empty folder, gives the reference's twelve scores, words and fills", () => {
  const dir = scratch();
  const [home, gt, pred] = ["home", "gt", "pred"].map((name) => join(dir, name));
  mkdirSync(home);
  copyFileSync(BINARY, join(home, "uieval"));
  for (const { id } of PAIRS) {
    // As the dataset is published.
    cpSync(join(TESTDATA, `parity/gt/gt_${id}.png`), join(gt, `image_${id}/image.png`));
    cpSync(join(TESTDATA, `parity/pred/image_${id}`), join(pred, `image_${id}`), { recursive: true });
  }
  const run = (...more) => {
    const flags = [
      "--gt_dir",
      gt,
      "--pred_dir",
      pred,
      "--weights",
      WEIGHTS,
      "--offline",
      "--workers",
      "1",
      "--profile",
      "reference",
      ...more,
    ];
    const { status, stderr } = spawnSync("./uieval", ["bench", ...flags], { cwd: home, env: { HOME: home } });
    expect(status, `${stderr}`).toBe(0);
    return `${stderr}`;
  };

  run();
  for (const { id, scores, ocr } of PAIRS) {
    const files = join(pred, `image_${id}/evaluation`);
    const evaluation = readJson(files, "evaluation.json");
    expect(Object.keys(evaluation)).toEqual([...Object.keys(scores), "id"]);
    expectScores(evaluation, scores, id);
    for (const side of ["gt", "pred"]) expectWords(readJson(files, "ocr.json")[side], ocr[side], `${id} ${side}`);
    expect(readdirSync(join(files, "viz"))).toHaveLength(METRICS.length);
  }
  expect(existsSync(join(pred, ".analysis/report.html"))).toBe(true);
  expect(filesUnder(join(home, ".cache/uieval/values"))).toHaveLength(PAIRS.length);

  // The fills are scored against the ground truth's text as the cache kept it.
  const [, emptied, gone] = PAIRS;
  writeFileSync(join(pred, `image_${emptied.id}/output.png`), "");
  rmSync(join(pred, `image_${gone.id}`), { recursive: true });
  expect(run("--minimal")).toContain("Reused the scores of 1 sample");
  for (const [folder, expected] of [[`image_${emptied.id}`, emptied], [`fill_${gone.id}`, gone]]) {
    const files = join(pred, folder, "evaluation");
    expect(filesUnder(files)).toEqual(["evaluation_black.json", "evaluation_white.json", "meta.json"]);
    for (const fill of ["black", "white"]) {
      expectScores(readJson(files, `evaluation_${fill}.json`), expected[fill], folder);
    }
  }
}, 600_000);
