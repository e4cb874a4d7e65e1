import { expect, test } from "bun:test";
import { encoded, painted, parityFiles } from "../../testing/images.ts";
import { realNetworks } from "../../testing/networks.ts";
import { PARITY } from "../../testing/parity-folder.ts";
import { scorePair } from "./scorer.ts";
import { METRIC_NAMES, METRICS } from "./table.ts";

const networks = await realNetworks();
const FAST = METRICS.filter(({ needs }) => !needs).map(({ name }) => name);
const [BLACK, WHITE] = [[0, 0, 0], [255, 255, 255]];

async function inBothProfiles(gt, pred, metrics = FAST) {
  const reference = await scorePair(gt, pred, { metrics, networks, profile: "reference" });
  const corrected = await scorePair(gt, pred, { metrics, networks, profile: "corrected" });
  expect(corrected.notes).toEqual([]);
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
  expect(reference.notes).toEqual([expect.stringContaining("lifted white over 1")]);
  expect(corrected.scores).toEqual({ ...reference.scores, ContrastDiff: 100 });
});

test("two images without text score TextJaccard 0, or 100 when corrected", async () => {
  const blank = await encoded(painted(64, 48, (x) => x < 8 ? [200, 200, 200] : WHITE));
  const { reference, corrected } = await inBothProfiles(blank, blank, ["TextJaccard"]);
  expect([reference.scores.TextJaccard, corrected.scores.TextJaccard]).toEqual([0, 100]);
  expect(reference.notes).toEqual([expect.stringContaining("neither image has text")]);
});

test("two flat images score PolarityConsistency 0, or 100 when corrected; one flat image always 0", async () => {
  const flat = await encoded(painted(32, 32, () => [40, 90, 200]));
  const { reference, corrected } = await inBothProfiles(flat, flat);
  expect([reference.scores.PolarityConsistency, corrected.scores.PolarityConsistency]).toEqual([0, 100]);
  expect(reference.notes).toEqual([expect.stringContaining("both images are flat")]);
  expect((await inBothProfiles(flat, await encoded(card(32, 32)))).corrected.scores.PolarityConsistency).toBe(0);
});

test("transparent pixels count with their hidden colour, or as white when corrected", async () => {
  const [gt, pred] = [await encoded(card(64, 48)), await encoded(card(64, 48, [0, 0, 0, 0], [0, 0, 0, 255]))];
  const { reference, corrected } = await inBothProfiles(gt, pred);
  expect(reference.scores).toEqual((await inBothProfiles(gt, await encoded(card(64, 48, BLACK)))).reference.scores);
  expect(reference.notes).toEqual([expect.stringContaining("transparent pixels")]);
  expect(corrected.scores).toEqual((await inBothProfiles(gt, gt)).reference.scores);
});

test("EXIF rotation is ignored, or followed when corrected", async () => {
  const gt = await encoded(card(64, 48));
  const lying = await encoded(card(64, 48), (image) => image.rotate(270).withMetadata({ orientation: 6 }).png());
  const { reference, corrected } = await inBothProfiles(gt, lying);
  expect(reference.scores.geo_score).toBeLessThan(60);
  expect(reference.notes).toContain("EXIF rotation was ignored");
  expect(corrected.scores).toEqual((await inBothProfiles(gt, gt)).reference.scores);
});

test("the profiles agree on the pairs that no fault touches", async () => {
  let untouched = 0;
  for (const { id } of PARITY) {
    const { reference, corrected } = await inBothProfiles(...parityFiles(id), id >= "0029" ? METRIC_NAMES : FAST);
    if (reference.notes.length > 0) continue;
    expect(corrected).toEqual(reference);
    untouched++;
  }
  expect(untouched).toBeGreaterThan(20);
});
