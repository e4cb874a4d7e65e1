import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "bun:test";
import sharp from "sharp";
import { orderOf } from "../../../scripts/benchmarks/reward/ladders.ts";
import { BRUSHES, climb } from "../../../scripts/benchmarks/reward/climb.ts";
import { parseLines, TESTDATA } from "../../../testing/cli.ts";
import { widget } from "../../../testing/widgets.ts";
import { groupBy } from "../../base/group-by.ts";
import { decodeImage } from "../../image/decode.ts";
import { seededRandom } from "../../stats/math/random.ts";
import { drawPictures } from "../picture/draw.ts";
import { scoreCandidates, scorePair } from "../scorer.ts";
import { compareImages, readCandidate, readTarget } from "./compare.ts";
import { verdictOn } from "./figure.ts";

const file = (name) => ({ name, bytes: readFileSync(join(TESTDATA, name)) });
const OPTIONS = { metrics: ["reward"], profile: "reference" };
const score = (gt, pred, more) =>
  scorePair({ name: "gt", bytes: gt }, { name: "pred", bytes: pred }, { ...OPTIONS, ...more });
const rewardOf = async (...sides) => (await score(...sides)).scores.reward;
const flat = (width, height, background) =>
  sharp({ create: { width, height, channels: 4, background } }).png().toBuffer();

const RUNGS = parseLines(file("ladders/pairs.jsonl").bytes.toString());
const rewards = {};

beforeAll(async () => {
  for (const [gt, rungs] of groupBy(RUNGS, ({ gt }) => gt)) {
    const scored = await scoreCandidates(
      file(`ladders/${gt}`),
      rungs.map(({ pred }) => file(`ladders/${pred}`)),
      OPTIONS,
    );
    rungs.forEach(({ id }, i) => rewards[id] = scored[i].scores.reward);
  }
});

test("every tier of the ladders is above the next, and growing damage never raises the reward", () => {
  const { tiers, steps } = orderOf(RUNGS, (id) => rewards[id]);
  expect([tiers.length, steps.length]).toEqual([540, 84]);
  expect([...tiers, ...steps].filter(({ holds }) => !holds)).toEqual([]);
  for (const { id } of RUNGS.filter(({ tier }) => tier === 0)) expect(rewards[id]).toBe(1);
});

test("version 2 has the values that it was released with", async () => {
  const values = { ...rewards };
  for (const id of ["0003", "0005", "0008"]) {
    values[`speed/${id}`] = await rewardOf(
      file(`speed/gt/gt_${id}.png`).bytes,
      file(`speed/pred/image_${id}/output.png`).bytes,
    );
  }
  expect(values).toEqual(JSON.parse(file("ladders/reward-v2.json").bytes));
});

test("the reward is the product of its first five parts, and 1 for a copy, at any size", async () => {
  const random = seededRandom(7);
  const side = () => 1 + Math.floor(random() ** 3 * 400);
  const image = async (seed) => sharp(await widget(seed)).resize(side(), side(), { fit: "fill" }).toBuffer();
  for (let seed = 0; seed < 30; seed++) {
    const [gt, pred] = [await image(seed), await image(seed + 100)];
    const scored = await score(gt, pred, { details: true });
    const { version, ...parts } = scored.reward_parts;
    expect(version).toBe(2);
    for (const [name, part] of Object.entries(parts)) {
      expect(part >= 0 && part <= 1, `${seed}: ${name} is ${part}`).toBe(true);
    }
    expect(scored.scores.reward).toBeCloseTo(
      parts.content * parts.authored * parts.clean * parts.background * parts.aspect,
      5,
    );
    expect(await rewardOf(gt, gt), `seed ${seed}`).toBeGreaterThanOrEqual(0.99);
    if (seed < 4) expect([...(await drawPictures(scored)).keys()]).toEqual(["reward"]);
  }
});

test("a blank ground truth is matched by its colour alone", async () => {
  const navy = await flat(80, 60, "#1c1c1e");
  expect(await rewardOf(navy, await flat(160, 120, "#1c1c1c"))).toBeGreaterThan(0.97);
  expect(await rewardOf(navy, await flat(80, 60, "blue"))).toBeLessThan(0.1);
  expect(await rewardOf(navy, await sharp(file("ladders/1-latin/identical.png").bytes).resize(320, 240).toBuffer()))
    .toBeLessThan(0.1);
});

test("under either profile, it sees what a viewer shows: what is transparent earns nothing", async () => {
  const { bytes } = file("ladders/4-latin/identical.png");
  const clear = await sharp(bytes).ensureAlpha(0).png().toBuffer();
  const [reference, corrected] = await Promise.all(
    ["reference", "corrected"].map((profile) => score(bytes, clear, { profile })),
  );
  expect(reference.scores.reward).toBeLessThan(0.02);
  expect(reference).toEqual(corrected);
});

test("a prediction of other proportions loses by its aspect", async () => {
  const { bytes } = file("ladders/4-latin/identical.png");
  const taller = await sharp(bytes).extend({ bottom: 208, background: "white" }).toBuffer();
  const { aspect, found } = (await score(bytes, taller)).reward_parts;
  expect([aspect, found]).toEqual([expect.closeTo(0.72, 2), 1]);
});

test("a reward does not depend on what was scored before it", async () => {
  const [first, second] = ["1-latin", "2-latin"].map((name) => file(`ladders/${name}/identical.png`).bytes);
  const pred = file("ladders/1-latin/reversed.png").bytes;
  for (const earlier of [first, second]) {
    await rewardOf(earlier, file("ladders/1-latin/font-size.png").bytes);
    expect(await rewardOf(first, pred)).toBe(rewards["1-latin/reversed"]);
  }
});

test.each([
  ["shift-2", "right"],
  ["removed-step-2", "absent"],
  ["all-text-wrong", "wrong word or shape"],
  ["inverted", "wrong colour"],
  ["reversed", "moved or resized"],
])("the picture's commonest complaint about %s is: %s", async (damage, expected) => {
  const [gt, pred] = await Promise.all(
    ["identical", damage].map((name) => decodeImage(file(`ladders/2-latin/${name}.png`))),
  );
  const target = readTarget(gt);
  const comparison = compareImages(target, readCandidate(pred, target));
  const complaints = comparison.matches.map((match) => verdictOn(match, comparison)).filter((verdict) =>
    verdict !== "right"
  );
  const [[commonest] = ["right"]] = [...groupBy(complaints, String).values()].sort((a, b) => b.length - a.length);
  expect(commonest).toBe(expected);
});

test("noise in the right colours is worth next to nothing, and scribbles no more than wrong words", async () => {
  const gt = file("ladders/1-latin/identical.png");
  const truth = await decodeImage(gt), random = seededRandom(1);
  const speckles = Array.from(
    { length: truth.width * truth.height },
    () => random() < 0.2 ? [255, 255, 255] : [28, 28, 30],
  );
  const noise = await sharp(Uint8Array.from(speckles.flat()), { raw: { ...truth, channels: 3 } }).png().toBuffer();
  expect(await rewardOf(gt.bytes, noise)).toBeLessThan(0.1);
  for (const brush of Object.values(BRUSHES)) {
    expect(climb(truth, brush, 5).score).toBeLessThan(rewards["1-latin/all-text-wrong"]);
  }
});

/** Draws rectangles, each as its left, top, width, height and colour, on a white image. */
const boxes = (width, height, rectangles) => {
  const shapes = rectangles.map(([x, y, w, h, fill]) =>
    `<rect x="${x}" y="${y}" width="${w}" height="${h}" fill="${fill}"/>`
  );
  const svg = `<svg width="${width}" height="${height}">${shapes.join("")}</svg>`;
  return sharp(Buffer.from(svg)).flatten({ background: "white" }).png().toBuffer();
};

test("a block in its place in a wrong colour is no addition, and beats a gap", async () => {
  const text = await sharp(file("ladders/4-latin/identical.png").bytes).resize({ width: 360 }).toBuffer();
  const card = async (colour) =>
    sharp(await boxes(360, 480, [[20, 20, 320, 160, colour]])).composite([{ input: text, left: 0, top: 200 }])
      .toBuffer();
  const gt = await card("blue");
  const gap = await rewardOf(gt, await card("white"));
  for (const colour of ["#f3f4f6", "#d1d5db", "#777", "black", "orange"]) {
    const { scores, reward_parts } = await score(gt, await card(colour));
    expect(reward_parts.clean, colour).toBeGreaterThan(0.99);
    expect(scores.reward, colour).toBeGreaterThan(gap);
  }
});

test("what a small move carries across the image's edge is no plain fault", async () => {
  const text = await sharp(file("ladders/4-latin/identical.png").bytes).resize({ width: 300 }).toBuffer();
  // A column runs off the right and the bottom, and its cards do too.
  const cards = [0, 1, 2, 3, 4, 5, 6].map((i) => [730, 140 + 88 * i, 300, 44, "white"]);
  const places = [0, 1, 2, 3].flatMap((row) => [30, 360].map((left) => ({ input: text, left, top: 60 + 220 * row })));
  const page = await sharp(await boxes(1100, 1100, [[700, 100, 400, 1000, "#ccd"], ...cards])).composite(places)
    .toBuffer();
  const view = (top, height) => sharp(page).extract({ left: 0, top, width: 1000, height }).toBuffer();
  for (const height of [720, 740, 760]) {
    for (const top of [10, 30]) {
      expect(await rewardOf(await view(20, height), await view(top, height)), `${top}, ${height}`)
        .toBeGreaterThan(0.93);
    }
  }
});
