// The linux-arm64 build under emulation, beside this machine's build. `make test-arm` runs it.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { expect, test } from "bun:test";
import { imageSize } from "image-size";
import { METRICS } from "../lib/metrics/metrics.ts";
import { executablePath, nativePackageDir, sharpPackages } from "../scripts/build/platforms.ts";
import { BINARY, ROOT, scratch, TESTDATA, WEIGHTS } from "./cli.ts";
import { emulated, requireEmulator } from "./emulator.ts";
import { PARITY, put } from "./parity-folder.ts";
import { run } from "./run.ts";
import { smokeTest } from "./smoke.ts";

requireEmulator();

const ARM_BINARY = join(ROOT, executablePath("linux-arm64"));
const WITHOUT_NETWORKS = METRICS.filter(({ needs }) => !needs);

const gtPath = (id) => join(TESTDATA, `parity/gt/gt_${id}.png`);

function pixels({ id }) {
  const { width, height } = imageSize(readFileSync(gtPath(id)));
  return width * height;
}

/** Scores pairs with an executable, and returns a function that reads one of a pair's output files. */
async function bench(program, pairs, metrics, { profile = "reference", hasPredictions = true } = {}) {
  const dir = scratch();
  for (const { id } of pairs) {
    cpSync(gtPath(id), join(dir, `gt/gt_${id}.png`));
    // A pair without a prediction is scored against the fills, but bench refuses a folder with no prediction at all.
    if (!hasPredictions && id !== pairs[0].id) continue;
    cpSync(join(TESTDATA, `parity/pred/image_${id}`), join(dir, `pred/image_${id}`), { recursive: true });
  }
  const flags = ["--metrics", metrics.map(({ name }) => name).join(), "--profile", profile, "--minimal"];
  const env = { PATH: process.env.PATH, HOME: dir, UIEVAL_WEIGHTS: WEIGHTS, UIEVAL_OFFLINE: "1" };
  await run([program, "bench", "--gt_dir", "gt", "--pred_dir", "pred", "--workers", "1", ...flags], dir, env);
  return (folder, name) => JSON.parse(readFileSync(join(dir, "pred", folder, "evaluation", name), "utf8"));
}

async function benchBoth(...args) {
  return { arm: await bench(emulated(ARM_BINARY), ...args), host: await bench(BINARY, ...args) };
}

/** Returns the largest difference of a score. */
function expectScores(found, expected, metrics, what) {
  return Math.max(...metrics.map(({ name, group, needs }) => {
    const message = `${what} ${name}: ${found[group][name]}, not ${expected[group][name]}`;
    expect(found[group][name], message).toBeNumber();
    const difference = Math.abs(found[group][name] - expected[group][name]);
    expect(difference, message).toBeLessThanOrEqual(needs === "ocr" ? 0.01 : 0.001);
    return difference;
  }));
}

/** Returns the largest difference of a confidence. */
function expectWords(found, expected) {
  expect(found.map(([, text]) => text)).toEqual(expected.map(([, text]) => text));
  const differences = found.map(([corners, text, confidence], i) => {
    const [recordedCorners, , recordedConfidence] = expected[i];
    corners.flat().forEach((value, k) => expect(value, text).toBeCloseTo(recordedCorners.flat()[k], 9));
    const difference = Math.abs(confidence - recordedConfidence);
    expect(difference, text).toBeLessThanOrEqual(1e-3);
    return difference;
  });
  return Math.max(0, ...differences);
}

test("the image code passes its own tests, which compare decoded bytes with Pillow's", async () => {
  const modules = scratch();
  for (const name of sharpPackages("linux-arm64")) {
    cpSync(nativePackageDir(name), join(modules, name), { recursive: true });
  }
  // sharp would look for its Arm addon in node_modules, which has only this machine's.
  const loader = `export default require("${modules}/@img/sharp-linux-arm64/index.cjs");`;
  const plugin = `Bun.plugin({
    name: "sharp for Arm",
    setup: (build) => build.onLoad({ filter: /sharp\\.mjs$/ }, () => ({ contents: \`${loader}\`, loader: "js" })),
  });`;
  const preload = put(join(modules, "plugin.js"), plugin);
  const bun = emulated(join(ROOT, nativePackageDir("@oven/bun-linux-aarch64"), "bin/bun"));
  await run([bun, "test", "--preload", preload, "--timeout", "600000", "./lib/image"], ROOT);
});

test("without networks, every pair has the recorded scores, and exactly this machine's", async () => {
  expect(WITHOUT_NETWORKS).toHaveLength(9);
  const { arm, host } = await benchBoth(PARITY, WITHOUT_NETWORKS);
  for (const { id, scores } of PARITY) {
    const file = [`image_${id}`, "evaluation.json"];
    expectScores(arm(...file), scores, WITHOUT_NETWORKS, id);
    expect(arm(...file)).toEqual(host(...file));
  }
});

test("without networks, the fills have the recorded scores, and exactly this machine's", async () => {
  const { arm, host } = await benchBoth(PARITY, WITHOUT_NETWORKS, { hasPredictions: false });
  for (const pair of PARITY.slice(1)) {
    for (const colour of ["black", "white"]) {
      const file = [`fill_${pair.id}`, `evaluation_${colour}.json`];
      expectScores(arm(...file), pair[colour], WITHOUT_NETWORKS, `${pair.id} ${colour}`);
      expect(arm(...file)).toEqual(host(...file));
    }
  }
});

test("without networks, the corrected profile gives exactly this machine's scores", async () => {
  const { arm, host } = await benchBoth(PARITY, WITHOUT_NETWORKS, { profile: "corrected" });
  for (const { id } of PARITY) {
    expect(arm(`image_${id}`, "evaluation.json")).toEqual(host(`image_${id}`, "evaluation.json"));
  }
});

test("the executable passes the smoke test", () => smokeTest([emulated(ARM_BINARY)]));

// Emulated networks take minutes for a pair. Pairs with text come first, as the others leave a network unused.
const lacksText = ({ ocr }) => Number(ocr.gt.length === 0);
const NETWORK_PAIRS = PARITY.toSorted((a, b) => lacksText(a) - lacksText(b) || pixels(a) - pixels(b))
  .slice(0, Number(process.env.PAIRS || 2));

test(`with networks, ${NETWORK_PAIRS.length} pairs have the recorded scores and words, and this machine's`, async () => {
  expect(NETWORK_PAIRS, "PAIRS must be a number of pairs").not.toBeEmpty();
  const { arm, host } = await benchBoth(NETWORK_PAIRS, METRICS);
  for (const { id, scores, ocr } of NETWORK_PAIRS) {
    const file = [`image_${id}`, "evaluation.json"];
    const differences = {
      record: expectScores(arm(...file), scores, METRICS, `${id}, against the record,`),
      host: expectScores(arm(...file), host(...file), METRICS, `${id}, against this machine,`),
    };
    const words = arm(`image_${id}`, "ocr.json");
    const confidence = Math.max(expectWords(words.gt, ocr.gt), expectWords(words.pred, ocr.pred));
    console.log(
      `pair ${id}: scores within ${differences.record} of the record and ${differences.host} of this machine's, ` +
        `confidences within ${confidence.toExponential(1)} of the record`,
    );
  }
});
