import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, spyOn, test } from "bun:test";
import fc from "fast-check";
import sharp from "sharp";
import { scratch, TESTDATA, uieval, WEIGHTS } from "../../../testing/cli.ts";
import { encoded, noise, painted, parityFiles, testFile } from "../../../testing/images.ts";
import { realNetworks } from "../../../testing/networks.ts";
import { decodeImage } from "../../image/decode.ts";
import { cornersOf, filled } from "../../image/raster.ts";
import { compareText } from "../text.ts";
import { scorePair } from "../scorer.ts";
import { METRIC_NAMES, METRICS } from "../metrics.ts";
import { readText } from "../../ocr/read-text.ts";
import { drawPictures } from "./draw.ts";
import { Font } from "../../image/paint/font.ts";
import { overlap, rectAt } from "../../image/paint/canvas.ts";

const FAST = METRICS.filter(({ needs }) => !needs).map(({ name }) => name);
const networks = await realNetworks();

function score([gt, pred], metrics, profile = "reference") {
  return scorePair(gt, pred, { metrics, profile, networks, details: true });
}

/** Draws the pictures, and gives every line of text in them with where it lies. */
async function linesOf(scored) {
  const lines = [];
  const draw = Font.prototype.draw;
  const spy = spyOn(Font.prototype, "draw").mockImplementation(function (canvas, text, [x, y], colour, align) {
    const width = this.width(text);
    const left = x - width * ({ centre: 0.5, right: 1 }[align] ?? 0);
    if (text) lines.push({ text, canvas, ...rectAt(left, y - this.capHeight / 2, width - 1, this.capHeight) });
    draw.call(this, canvas, text, [x, y], colour, align);
  });
  onTestFinished(() => spy.mockRestore());
  await drawPictures(scored);
  spy.mockRestore();
  return lines;
}

async function textOf(files, metric, profile) {
  return (await linesOf(await score(files, [metric], profile))).map(({ text }) => text).join(" ");
}

function expectLegible(lines) {
  const outside = lines.filter(({ canvas, left, top, right, bottom }) =>
    !(left >= 0 && top >= 0 && right <= canvas.width && bottom <= canvas.height)
  );
  const collided = lines.filter((a) => lines.some((b) => a !== b && a.canvas === b.canvas && overlap(a, b)));
  const broken = lines.filter(({ text }) => /NaN|Infinity|undefined|null/.test(text));
  expect([...outside, ...collided, ...broken].map(({ text }) => text)).toEqual([]);
}

/** A pair in which OCR is taken to have read these texts. */
async function reading(gtTexts, predTexts) {
  const scored = await score(parityFiles("0001"), ["geo_score"]);
  const boxed = (texts) =>
    texts.map((text, i) => [cornersOf(rectAt(i % 20 * 19, 20 + (i / 20 | 0) * 6, 16, 5)), text, 0.9]);
  const found = scored.details.comparisons.TextJaccard = compareText(boxed(gtTexts), boxed(predTexts), "reference");
  scored.scores.TextJaccard = Number(found.score.toFixed(3));
  return scored;
}

test("OCR of the executable's pictures reads the scores in evaluation.json, with no fonts on the host", async () => {
  const cwd = scratch();
  cpSync(join(TESTDATA, "parity/gt/gt_0009.png"), join(cwd, "gt/gt_0009.png"));
  cpSync(join(TESTDATA, "parity/pred/image_0009"), join(cwd, "pred/image_0009"), { recursive: true });
  const args = ["bench", "--gt_dir", "gt", "--pred_dir", "pred", "--weights", WEIGHTS, "--offline"];
  const env = { FONTCONFIG_FILE: join(cwd, "none.conf"), FONTCONFIG_PATH: cwd };
  const { code, stderr } = await uieval([...args, "--profile", "reference"], { cwd, env });
  expect(code).toBe(0);
  expect(stderr).not.toMatch(/font/i);
  const folder = join(cwd, "pred/image_0009/evaluation");
  expect(readdirSync(join(folder, "viz")).sort()).toEqual(METRIC_NAMES.map((name) => `${name}.png`).sort());

  const evaluation = JSON.parse(readFileSync(join(folder, "evaluation.json"), "utf8"));
  const here = await drawPictures(await score(parityFiles("0009"), FAST));
  for (const { group, name } of METRICS) {
    const png = readFileSync(join(folder, `viz/${name}.png`));
    if (here.has(name)) expect(png.equals(here.get(name)), name).toBe(true);
    const bytes = await sharp(png).extract({ left: 1040, top: 144, width: 384, height: 54 }).png().toBuffer();
    const words = await readText(await decodeImage({ name, bytes }), networks);
    expect(words.map(([, text]) => text).join("").replaceAll(" ", ""), name).toBe(`${evaluation[group][name]}`);
  }
});

test("only the metrics that have a score get a picture", async () => {
  const tiny = await encoded(noise(5, 5, 1));
  const pictures = await drawPictures(await score([tiny, tiny], ["ssim", "Vibrancy", "geo_score"]));
  expect([...pictures.keys()]).toEqual(["Vibrancy", "geo_score"]);
});

test("a pair scored without details is refused", async () => {
  const { details: _, ...scored } = await score(parityFiles("0030"), ["ssim"]);
  await expect(drawPictures(scored)).rejects.toThrow("details: true");
});

test("a picture does not depend on those drawn before it", async () => {
  const scored = await score(parityFiles("0030"), ["ssim", "AreaRatioDiff"]);
  const first = await drawPictures(scored);
  await drawPictures(await score([await encoded(noise(30, 90, 1)), await encoded(noise(9, 9, 2))], FAST));
  expect(await drawPictures(scored)).toEqual(first);
});

test.each(["0028", "0029", "0030"])("no text collides or leaves the page on pair %s", async (id) => {
  expectLegible(await linesOf(await score(parityFiles(id), id === "0028" ? FAST : METRIC_NAMES)));
});

test("every pair of sizes, down to one pixel, is drawn legibly", async () => {
  const side = fc.constantFrom(1, 2, 7, 16, 45, 300, 3000);
  const size = fc.tuple(side, side).filter(([width, height]) => width * height <= 50_000);
  await fc.assert(
    fc.asyncProperty(size, size, async (gt, pred) => {
      const files = [await encoded(noise(...gt, 1, 2)), await encoded(noise(...pred, 2))];
      expectLegible(await linesOf(await score(files, FAST)));
    }),
    { seed: 7, numRuns: 16 },
  );
});

test("each side's picture is made of that side's image", async () => {
  const flat = (colour) => encoded(painted(40, 30, () => colour));
  const pictures = await drawPictures(await score([await flat([200, 10, 20]), await flat([5, 90, 160])], ["Vibrancy"]));
  const { data, width } = await decodeImage({ name: "picture", bytes: pictures.get("Vibrancy") });
  const at = (x, y) => [...data.subarray((y * width + x) * 3, (y * width + x + 1) * 3)];
  expect([at(260, 300), at(760, 300)]).toEqual([[200, 10, 20], [5, 90, 160]]);
});

test("the SSIM map is hot where the images differ, and only there", async () => {
  const spotted = (x, y) => Array(3).fill(x > 60 && y < 30 ? (x + y) % 2 * 255 : 128);
  const files = [await encoded(filled({ width: 88, height: 88 }, 128)), await encoded(painted(88, 88, spotted))];
  const pictures = await drawPictures(await score(files, ["ssim"]));
  const { data, width } = await decodeImage({ name: "picture", bytes: pictures.get("ssim") });
  const isHot = ([x, y]) => data[((164 + 5 * y) * width + 44 + 5 * x) * 3] > 200;
  expect([[75, 15], [15, 15], [75, 70], [15, 70]].map(isHot)).toEqual([true, false, false, false]);
});

test("OCR's text is drawn as it was read, whatever it looks like", async () => {
  const texts = ["<b>&amp;</b>", "</text>", "__proto__", "{0}%s\\n", "€5"];
  const drawn = (await linesOf(await reading(texts, []))).map(({ text }) => text);
  expect(drawn).toEqual(expect.arrayContaining(texts));
});

test("hundreds of words, and a very long one, stay legible, with a count of those left out", async () => {
  const words = (prefix) => Array.from({ length: 300 }, (_, i) => `${prefix}${i}`);
  const lines = await linesOf(await reading(["W".repeat(500), ...words("a"), ...words("both")], words("both")));
  expectLegible(lines);
  const texts = lines.map(({ text }) => text);
  const rest = texts.findLastIndex((text) => /^\+\d+ more$/.test(text));
  const listed = texts.slice(texts.indexOf("IN BOTH"), rest).filter((text) => text.startsWith("both"));
  expect(texts[rest]).toBe(`+${300 - listed.length} more`);
});

test("the darkened prediction is explained under the reference profile alone", async () => {
  expect(await textOf(parityFiles("0004"), "ContrastDiff")).toContain("divided by 255");
  expect(await textOf(parityFiles("0004"), "ContrastDiff", "corrected")).not.toContain("255");
});

test("two flat images are explained, with the score of each profile", async () => {
  const flat = await encoded(filled({ width: 20, height: 20 }, 90));
  expect(await textOf([flat, flat], "PolarityConsistency")).toMatch(/The reference scores that 0.*= 0$/);
  expect(await textOf([flat, flat], "PolarityConsistency", "corrected")).toMatch(/scores that 100.*= 100$/);
  expect(await textOf([flat, flat], "MarginAsymmetry")).toContain("empty mask");
});

test("hidden colours and an ignored rotation are noted", async () => {
  const files = [testFile("formats/alpha.png"), testFile("formats/exif-rotated.jpg")];
  expect(await textOf(files, "Vibrancy")).toMatch(/transparent pixels.*EXIF rotation/);
});
