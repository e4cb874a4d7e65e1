import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import { readRecords } from "../../lib/kinds.ts";
import { scratch, TESTDATA, uieval } from "../../testing/cli.ts";
import { PARITY, put } from "../../testing/parity-folder.ts";
import { widget } from "../../testing/widgets.ts";

const GT = join(TESTDATA, "parity/gt/gt_0001.png");
const PRED = join(TESTDATA, "parity/pred/image_0001/output.png");
const single = (gt, pred, flags, options) =>
  uieval(["bench", "--gt_image", gt, "--pred_image", pred, "--offline", "--metrics", "fast", ...flags], options);

test("one pair prints its evaluation without an id, needs no weights for fast metrics, and writes nothing", async () => {
  const cwd = scratch();
  const { code, stdout, stderr } = await single(GT, "-", [], { cwd, input: readFileSync(PRED) });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  const [{ scores }] = PARITY;
  expect(JSON.parse(stdout)).toEqual({
    ...scores,
    LegibilityScore: { ...scores.LegibilityScore, TextJaccard: null, ContrastLocalDiff: null },
    PerceptualScore: { ...scores.PerceptualScore, lp: null },
  });
  expect(readdirSync(cwd)).toEqual([]);
});

test("--store records it, and a gate tests it", async () => {
  const store = scratch();
  expect((await single(GT, PRED, ["--store", store, "--run", "mine", "--fail-if", "ssim<0.9"])).code).toBe(3);
  expect(await readRecords(store, "bench")).toMatchObject([{ run: "mine", id: "0001", scores: { ssim: 0.853 } }]);
});

test("an image that is absent or unreadable is exit 2, by name", async () => {
  const empty = put(join(scratch(), "empty.png"), "");
  expect(await single("none.png", PRED, [])).toMatchObject({ code: 2, stderr: expect.stringContaining("none.png") });
  expect(await single(GT, empty, [])).toMatchObject({
    code: 2,
    stderr: `error: prediction ${empty}: the file is empty\n`,
  });
});

test("a metric that refuses the size is null and exit 1, beside the other scores", async () => {
  const tiny = put(join(scratch(), "tiny.png"), await widget(1, { width: 6, height: 6 }));
  const { code, stdout, stderr } = await single(tiny, tiny, []);
  expect([code, stderr]).toEqual([1, expect.stringContaining(`${tiny}: ssim needs at least 7 pixels`)]);
  expect(JSON.parse(stdout)).toMatchObject({ PerceptualScore: { ssim: null }, Geometry: { geo_score: 100 } });
});
