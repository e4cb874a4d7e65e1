import { isDeepStrictEqual } from "node:util";
import { expect, test } from "bun:test";
import { encoded, painted, parityFiles } from "../../testing/images.ts";
import { realNetworks } from "../../testing/networks.ts";
import { PARITY } from "../../testing/parity-folder.ts";
import { seededRandom } from "../stats/math/random.ts";
import { scoreFills, scorePair } from "./scorer.ts";
import { METRIC_NAMES, METRICS } from "./metrics.ts";

const networks = await realNetworks();
const FAST = METRICS.filter(({ needs }) => !needs).map(({ name }) => name);
const [BLACK, WHITE] = [[0, 0, 0], [255, 255, 255]];

async function inBothProfiles(gt, pred, metrics = FAST) {
  const reference = await scorePair(gt, pred, { metrics, networks, profile: "reference" });
  const corrected = await scorePair(gt, pred, { metrics, networks, profile: "corrected" });
  expect(corrected.notes).toEqual(reference.notes);
  return { reference, corrected };
}

/** A dark card off the centre of a light page. */
function card(width, height, page = WHITE, ink = BLACK) {
  return painted(
    width,
    height,
    (x, y) => x > width / 8 && x < width / 2 && y > height / 4 && y < height * 0.8 ? ink : page,
  );
}

test("white that resizing lifts over 1 darkens the prediction only in the reference profile", async () => {
  const { reference, corrected } = await inBothProfiles(await encoded(card(64, 48)), await encoded(card(101, 77)));
  expect(reference.scores.ContrastDiff).toBe(0);
  expect(reference.notes).toEqual(["darkened"]);
  expect(corrected.scores).toEqual({ ...reference.scores, ContrastDiff: 100 });
});

test("two images without text score TextJaccard 0, or 100 when corrected", async () => {
  const blank = await encoded(painted(64, 48, (x) => x < 8 ? [200, 200, 200] : WHITE));
  const { reference, corrected } = await inBothProfiles(blank, blank, ["TextJaccard"]);
  expect([reference.scores.TextJaccard, corrected.scores.TextJaccard]).toEqual([0, 100]);
  expect(reference.notes).toEqual(["no_text"]);
});

test("two flat images score PolarityConsistency 0, or 100 when corrected; one flat image always 0", async () => {
  const flat = await encoded(painted(32, 32, () => [40, 90, 200]));
  const { reference, corrected } = await inBothProfiles(flat, flat);
  expect([reference.scores.PolarityConsistency, corrected.scores.PolarityConsistency]).toEqual([0, 100]);
  expect(reference.notes).toEqual(["flat"]);
  expect((await inBothProfiles(flat, await encoded(card(32, 32)))).corrected.scores.PolarityConsistency).toBe(0);
});

test("transparent pixels count with their hidden colour, or as white when corrected", async () => {
  const [gt, pred] = [await encoded(card(64, 48)), await encoded(card(64, 48, [0, 0, 0, 0], [0, 0, 0, 255]))];
  const { reference, corrected } = await inBothProfiles(gt, pred);
  expect(reference.scores).toEqual((await inBothProfiles(gt, await encoded(card(64, 48, BLACK)))).reference.scores);
  expect(reference.notes).toEqual(["transparent"]);
  expect(corrected.scores).toEqual((await inBothProfiles(gt, gt)).reference.scores);
});

test("EXIF rotation is ignored, or followed when corrected", async () => {
  const gt = await encoded(card(64, 48));
  const lying = await encoded(card(64, 48), (image) => image.rotate(270).withMetadata({ orientation: 6 }).png());
  const { reference, corrected } = await inBothProfiles(gt, lying);
  expect(reference.scores.geo_score).toBeLessThan(60);
  expect(reference.notes).toContain("oriented");
  expect(corrected.scores).toEqual((await inBothProfiles(gt, gt)).reference.scores);
});

test("the profiles agree on the pairs that no bug affects", async () => {
  let untouched = 0;
  for (const { id } of PARITY) {
    const { reference, corrected } = await inBothProfiles(...parityFiles(id), id >= "0029" ? METRIC_NAMES : FAST);
    if (reference.notes.length > 0) continue;
    expect(corrected).toEqual(reference);
    untouched++;
  }
  expect(untouched).toBeGreaterThan(20);
});

test("when corrected, a blank image never matches text that OCR finds but cannot read", async () => {
  const glyphs = (x, y) => {
    const [column, row] = [x % 24, y - 20];
    const isStroke = (column % 7 < 2 || row % 6 < 2 || (column + row) % 11 === 0) && (x * 7 + (row >> 2) * 13) % 23 > 3;
    return x > 20 && x < 140 && row >= 0 && row < 20 && column < 20 && isStroke ? BLACK : WHITE;
  };
  const [gt, blank] = await Promise.all([glyphs, () => WHITE].map((paint) => encoded(painted(160, 60, paint))));
  const metrics = ["TextJaccard", "ContrastLocalDiff"];
  const copied = (await inBothProfiles(gt, gt, metrics)).corrected;
  expect(copied.ocr.gt).not.toBeEmpty();
  expect(copied.ocr.gt.filter(([, , confidence]) => confidence >= 0.5)).toEqual([]);
  expect(copied.scores).toMatchObject({ TextJaccard: 100, ContrastLocalDiff: 100 });
  expect(copied.notes).toEqual(["unreadable_text"]);
  expect((await inBothProfiles(gt, blank, metrics)).corrected)
    .toMatchObject({ scores: { TextJaccard: 0, ContrastLocalDiff: 0 }, notes: ["unreadable_text"] });
  expect((await inBothProfiles(gt, blank, ["TextJaccard"])).corrected.notes).toEqual([]);
});

test("a bug that changes none of the scores that were asked for has no note", async () => {
  const notes = async (gt, pred, metrics) => (await inBothProfiles(gt, pred, metrics)).reference.notes;
  const [gt, clear] = [await encoded(card(64, 48)), await encoded(card(64, 48, [0, 0, 0, 0], [0, 0, 0, 255]))];
  const mirrored = await encoded(card(64, 48), (image) => image.withMetadata({ orientation: 2 }).png());
  const white = await encoded(painted(101, 77, () => WHITE));
  expect(await notes(gt, clear, ["geo_score", "reward"])).toEqual([]);
  expect(await notes(clear, clear, ["ssim"])).toEqual([]);
  expect(await notes(gt, mirrored, ["geo_score"])).toEqual([]);
  expect(await notes(gt, mirrored, ["ssim"])).toEqual(["oriented"]);
  // A flat image has a contrast of 1, however dark it is.
  expect(await notes(gt, white, ["ContrastDiff"])).toEqual([]);
});

test("transparency is assumed to change a metric that needs a network, which is not run twice", async () => {
  const clear = await encoded(card(64, 48, [0, 0, 0, 0], [0, 0, 0, 255]));
  const { reference, corrected } = await inBothProfiles(clear, clear, ["lp"]);
  expect([reference.scores.lp, corrected.scores.lp, corrected.notes]).toEqual([0, 0, ["transparent"]]);
});

test("a format that only corrected decodes has a note", async () => {
  const [gt, avif] = [await encoded(card(64, 48)), await encoded(card(64, 48), (image) => image.avif())];
  const options = { metrics: ["geo_score"], networks };
  expect(await scorePair(gt, avif, { ...options, profile: "corrected" }))
    .toMatchObject({ scores: { geo_score: 100 }, notes: ["format"] });
  await expect(scorePair(gt, avif, { ...options, profile: "reference" })).rejects.toMatchObject({
    kind: "only_as_viewed",
  });
});

test("on varied images, and on their fills, the profiles' scores are equal if and only if there is no note", async () => {
  const random = seededRandom(4);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const image = () => {
    const [width, height] = pick([[32, 24], [32, 24], [24, 24], [51, 39], [64, 48], [23, 37]]);
    const alpha = pick([255, 255, 255, 255, 254, 128, 0]);
    const page = pick([WHITE, WHITE, BLACK, [240, 244, 250]]);
    const ink = pick([BLACK, WHITE, page, [200, 30, 30]]);
    const orientation = pick([1, 1, 1, 1, 1, 1, 2, 6]);
    const raster = card(width, height, [...page, alpha], [...ink, 255]);
    return encoded(raster, (image) => image.withMetadata({ orientation }).png());
  };
  const counts = {};
  for (let i = 0; i < 300; i++) {
    const [gt, pred] = [await image(), await image()];
    const metrics = pick([FAST, FAST.filter(() => random() < 0.3), [pick(FAST)], ["ContrastDiff"]]);
    const { reference, corrected } = await inBothProfiles(gt, pred, metrics);
    const fills = await Promise.all(
      ["reference", "corrected"].map((profile) => scoreFills(gt, { metrics, networks, profile })),
    );
    for (const [a, b] of [[reference, corrected], fills.map(({ black }) => black), fills.map(({ white }) => white)]) {
      expect({ i, notes: a.notes, isEqual: isDeepStrictEqual(a.scores, b.scores) })
        .toEqual({ i, notes: b.notes, isEqual: b.notes.length === 0 });
      for (const code of a.notes.length > 0 ? a.notes : ["none"]) counts[code] = (counts[code] ?? 0) + 1;
    }
  }
  expect(Object.keys(counts).filter((code) => counts[code] >= 5).sort())
    .toEqual(["darkened", "flat", "none", "oriented", "transparent"]);
});
