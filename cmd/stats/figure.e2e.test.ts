import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "bun:test";
import sharp from "sharp";
import { sha256 } from "../../lib/base/sha256.ts";
import { scratch, uieval } from "../../testing/cli.ts";
import { put } from "../../testing/parity-folder.ts";
import { missingSample, record, sample } from "../../testing/runs.ts";

const COLOURS = { truth: [0, 0, 255], image: [0, 255, 0], render: [255, 0, 255], stale: [0, 255, 255] };
const FAILURE_TINT = [0xfb, 0xee, 0xee];
const HOSTILE = '<i style="position:fixed;inset:0;background:red">模型';

/** One run has images, of which the second has changed since. The other is from code, and its second gave no picture. */
async function twoRuns() {
  const cwd = scratch();
  const file = async (name, width, height) => {
    const [r, g, b] = COLOURS[name];
    const png = await sharp({ create: { width, height, channels: 3, background: { r, g, b } } }).png().toBuffer();
    return [put(join(cwd, `${name}.png`), png), sha256(png)];
  };
  const [[gt_image, gt_sha256], [pred_image, pred_sha256], [image, hash], [stale]] = await Promise.all(
    [file("truth", 40, 20), file("image", 300, 3000), file("render", 800, 100), file("stale", 40, 20)],
  );
  const truth = { gt_image, gt_sha256 };
  const renders = { pred: { code: "/reply.md", image, sha256: hash, warnings: [], console: [] } };
  record(cwd, "images", [
    sample("1", 0.9, { ...truth, pred_image, pred_sha256 }),
    sample("2", 0.5, { ...truth, pred_image: stale, pred_sha256 }),
  ]);
  return record(cwd, HOSTILE, [
    sample("1", 0.8, { ...truth, pred_image: "/reply.md", renders }),
    { ...missingSample("2"), ...truth, error_code: "syntax" },
  ]);
}

const figure = (cwd, ...flags) => uieval(["stats", "figure", "images", HOSTILE, ...flags], { cwd });

/** The bounds of the pixels of one colour; null if there are none. */
function boundsOf({ data, info: { width, channels } }, [r, g, b]) {
  const places = [...Array(data.length / channels).keys()]
    .filter((i) => data[i * channels] === r && data[i * channels + 1] === g && data[i * channels + 2] === b);
  if (places.length === 0) return null;
  const [first, last] = [places[0], places.at(-1)].map((i) => ({ x: i % width, y: Math.floor(i / width) }));
  return { ...first, width: last.x - first.x + 1, height: last.y - first.y + 1 };
}

test("a figure shows each run's image or render in its shape, and marks what failed or has changed", async () => {
  const cwd = await twoRuns();
  const [png, pdf] = await Promise.all([
    figure(cwd, "--best", 1, "--worst", 1, "--dpi", 96, "--out", "f.png"),
    figure(cwd, "--ids", 1, "--transpose", "--width", 2.5, "--out", "f.PDF"),
  ]);
  expect(png).toMatchObject({ code: 1, stderr: expect.stringContaining("images: image changed since the run for 2") });
  const pixels = await sharp(join(cwd, "f.png")).raw().toBuffer({ resolveWithObject: true });
  const [truth, image, render, stale, failure, injected] = [...Object.values(COLOURS), FAILURE_TINT, [255, 0, 0]]
    .map((colour) => boundsOf(pixels, colour));
  expect([stale, injected]).toEqual([null, null]);
  expect([truth.x < image.x, image.x < render.x, failure.x > image.x, failure.y > image.y + image.height]).not
    .toContain(false);
  // The long page is cut to twice its width, less the strip that says so.
  expect([render.width / render.height, image.height / image.width]).toEqual([
    expect.closeTo(8, 0),
    expect.closeTo(1.95, 1),
  ]);
  expect(pixels.info.width).toBeWithin(4 * 96, 5.5 * 96 + 1);

  expect(pdf).toMatchObject({ code: 0, stdout: "f.PDF\n" });
  const text = readFileSync(join(cwd, "f.PDF"), "latin1");
  expect([text.match(/\/Type \/Page\b/g).length, text.match(/\/Subtype \/Image/g).length]).toEqual([1, 3]);
  expect(Number(/MediaBox \[0 0 ([\d.]+)/.exec(text)[1])).toBeWithin(2 * 72, 2.5 * 72 + 1);
  expect(text).toMatch(/FontName \/\w+\+NotoSansSC/);
  expect(text).not.toContain("/Type3");
});

test("an impossible figure is refused, and no file is written", async () => {
  const cwd = await twoRuns();
  const results = await Promise.all([
    figure(cwd, "--out", "f.svg"),
    figure(cwd, "--out", "f.png", "--title", "One"),
    figure(cwd, "--out", "f.png", "--width", 1),
  ]);
  expect(results).toMatchObject(
    [".png or .pdf", "1 time for 2 runs", "--width 1.7"].map((why) => ({
      code: 2,
      stderr: expect.stringContaining(why),
    })),
  );
  expect(existsSync(join(cwd, "f.png"))).toBe(false);
});

test("a figure says for its caption where the profiles differ", async () => {
  const cwd = scratch();
  record(cwd, "darkened", [sample("1", 0.5, { profiles_differ: true }), sample("2", 0.5, { profiles_differ: false })]);
  const { stderr } = await uieval(["stats", "figure", "darkened", "--out", "figure.png"], { cwd });
  expect(stderr).toContain("The profiles differ on 1 of 2 samples; --profile corrected");
});

test("--label gives the same figure as --title, and --rank-by still takes the run's name", async () => {
  const cwd = await twoRuns();
  const draw = async (out, ...flags) => {
    await figure(cwd, "--best", 1, "--rank-by", "images", "--dpi", 96, "--out", out, ...flags);
    return sha256(readFileSync(join(cwd, out)));
  };
  const labelled = await draw("a.png", "--label", `${HOSTILE}=Ours`, "--label", "images=Base");
  expect(labelled).toBe(await draw("b.png", "--title", "Base", "--title", "Ours"));
  expect(labelled).not.toBe(await draw("c.png"));
});
