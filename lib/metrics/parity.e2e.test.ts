import process from "node:process";
import { expect, test } from "bun:test";
import { parityFiles } from "../../testing/images.ts";
import { realNetworks } from "../../testing/networks.ts";
import { PARITY } from "../../testing/parity-folder.ts";
import { scoreFills, scorePair } from "./scorer.ts";
import { METRIC_NAMES, METRICS } from "./metrics.ts";

const networks = await realNetworks();
const remembered = new Map();
const cache = { remember: (key, compute) => remembered.get(key) ?? remembered.set(key, compute()).get(key) };
const options = { metrics: METRIC_NAMES, profile: "reference", networks, cache };

function expectWithin(found, expected, tolerance, what) {
  expect(found, what).toBeNumber();
  expect(Math.abs(found - expected), `${what}: ${found}, not ${expected}`).toBeLessThanOrEqual(tolerance);
}

function expectScores({ scores }, expected, what, metrics) {
  for (const { name, group, needs } of METRICS.filter(({ name }) => metrics.includes(name))) {
    expectWithin(scores[name], expected[group][name], needs === "ocr" ? 0.01 : 0.001, `${what} ${name}`);
  }
}

function expectWords(found, expected) {
  expect(found.map(([, text]) => text)).toEqual(expected.map(([, text]) => text));
  found.forEach(([corners, text, confidence], i) => {
    corners.flat().forEach((value, k) => expectWithin(value, expected[i][0].flat()[k], 1e-9, `the box of ${text}`));
    expectWithin(confidence, expected[i][2], 1e-3, `the confidence of ${text}`);
  });
}

async function expectPair(expected, metrics) {
  const [gt, pred] = parityFiles(expected.id);
  const scored = await scorePair(gt, pred, { ...options, metrics, details: true });
  expectScores(scored, expected.scores, "the pair's", metrics);
  const fills = await scoreFills(gt, { ...options, metrics });
  expectScores(fills.black, expected.black, "the black fill's", metrics);
  expectScores(fills.white, expected.white, "the white fill's", metrics);
  return scored;
}

/** The networks take nearly all the time, so they get every third pair, and every pair under `make test-slow`. */
const hasNetworks = ({ id }) => process.env.PARITY === "all" || id % 3 === 0;
const WITHOUT_NETWORKS = METRICS.filter(({ needs }) => !needs).map(({ name }) => name);

test.each(PARITY.filter(hasNetworks))(
  "pair $id has the reference's scores, words and LPIPS layers, and so have its fills",
  async (expected) => {
    const scored = await expectPair(expected, METRIC_NAMES);
    expectWords(scored.ocr.gt, expected.ocr.gt);
    expectWords(scored.ocr.pred, expected.ocr.pred);
    expected.steps.lp_layers.forEach((layer, k) =>
      expectWithin(scored.details.comparisons.lp.layers[k], layer, 1e-4, `LPIPS layer ${k}`)
    );
  },
);

test.each(PARITY)(
  "pair $id has the reference's nine scores that need no network, and so have its fills",
  async (expected) => {
    expect(WITHOUT_NETWORKS).toHaveLength(9);
    await expectPair(expected, WITHOUT_NETWORKS);
  },
);
