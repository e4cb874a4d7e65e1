import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "bun:test";
import { scratch, WEIGHTS } from "../../testing/cli.ts";
import { mirror } from "../../testing/mirror.ts";
import { torchCheckpoint } from "../../testing/torch-checkpoint.ts";
import { ValidationError } from "../base/errors.ts";
import { SILENT } from "../base/reporter.ts";
import { loadTensors } from "../nets/weights/load-tensors.ts";
import { METRIC_NAMES } from "./metrics.ts";
import { findMetricWeights, selectMetrics } from "./select.ts";

const NETWORKED = ["TextJaccard", "ContrastLocalDiff", "lp"];

test.each([
  ["ALL", METRIC_NAMES],
  ["fast", METRIC_NAMES.filter((name) => !NETWORKED.includes(name))],
  ["lpips, Text,", NETWORKED],
  ["geo_score,SSIM,perceptual", ["ssim", "lp", "geo_score"]],
  ["palette,contrast", ["ContrastDiff", "PaletteDistance"]],
  ["Legibility", ["TextJaccard", "ContrastDiff", "ContrastLocalDiff"]],
  ["StyleScore", ["PaletteDistance", "Vibrancy", "PolarityConsistency"]],
])("--metrics %s gives its metrics once each, in the tables' order", (list, metrics) => {
  expect(selectMetrics(list)).toEqual({ metrics, optional: [] });
});

test("a metric that is named beside `available` is still required", () => {
  expect(selectMetrics(["available", "fast,lp"]).optional).toEqual(["TextJaccard", "ContrastLocalDiff"]);
});

test.each(["", " , ", "psnr", "constructor"])("--metrics '%s' is refused, with the choices", (list) => {
  expect(() => selectMetrics(list)).toThrow("Choose from all, available, fast");
});

test("reward-v1 is refused with the upgrade step, and reward-v2 is the reward", () => {
  expect(() => selectMetrics("ssim,reward-v1")).toThrow(
    /removed in uieval 0\.4\.0\. Use reward.*keep using uieval 0\.3\.0/,
  );
  expect(selectMetrics("reward-v2").metrics).toEqual(["reward"]);
});

/** A machine with an empty home, whose mirror has nothing. */
async function machine() {
  const [home, server, logged] = [scratch(), await mirror({}), []];
  const reporter = { ...SILENT, log: (level, message) => logged.push(`${level}: ${message}`) };
  const at = (path) => (mkdirSync(dirname(join(home, path)), { recursive: true }), join(home, path));
  return { at, server, logged, options: { env: { HOME: home, ...server.env }, reporter } };
}

test("only the networks that the metrics need are looked for", async () => {
  const { options, server } = await machine();
  expect((await findMetricWeights({ metrics: ["ssim"] }, options)).files).toEqual({});
  const { hashes } = await findMetricWeights({ metrics: ["lp"] }, { ...options, weights: WEIGHTS });
  expect(hashes).toEqual({ vgg16: "d7d175e1efcf3c245e9f8f2dd2643071784a0867e18e7ace320ddc2836fae3ff" });
  expect(server.requests).toEqual([]);
});

test("the Python tool's downloads are used, and VGG16 is recognised by its tensors", async () => {
  const { at, options } = await machine();
  const vgg = loadTensors({ name: "vgg16", path: join(WEIGHTS, "model.safetensors") });
  const path = at(".cache/torch/hub/checkpoints/vgg16-397923af.pth");
  const classifier = ["classifier.0.bias", { shape: [2], data: new Float32Array(2) }];
  writeFileSync(path, torchCheckpoint([...vgg, classifier], "legacy"));
  for (const file of ["craft_mlt_25k.pth", "english_g2.pth"]) {
    symlinkSync(join(WEIGHTS, file), at(`.EasyOCR/model/${file}`));
  }
  const { files, metrics } = await findMetricWeights({ metrics: METRIC_NAMES }, { ...options, offline: true });
  expect(metrics).toHaveLength(12);
  expect(files.vgg16.path).toBe(path);
  expect(loadTensors(files.vgg16).size).toBe(26);
});

test("the error for a missing file gives its name, URL, folder and a workaround", async () => {
  const { at, options, server } = await machine();
  symlinkSync(join(WEIGHTS, "model.safetensors"), at(".cache/uieval/weights/model.safetensors"));
  const error = await findMetricWeights({ metrics: METRIC_NAMES }, { ...options, offline: true }).catch((error) =>
    error
  );
  expect(error).toBeInstanceOf(ValidationError);
  for (const part of ["english_g2.pth", "v1.3/english_g2.zip", at(".cache/uieval/weights"), "--metrics fast,lp "]) {
    expect(error.message).toContain(part);
  }
  expect(server.requests).toEqual([]);
});

test("optional metrics are left out with a warning, and their partly found weights are not recorded", async () => {
  const { at, options, logged } = await machine();
  symlinkSync(join(WEIGHTS, "english_g2.pth"), at(".cache/uieval/weights/english_g2.pth"));
  const { metrics, hashes } = await findMetricWeights({ metrics: METRIC_NAMES, optional: METRIC_NAMES }, options);
  expect([metrics.length, hashes]).toEqual([9, {}]);
  expect(logged.at(-1)).toMatch(/^warn: leaving out TextJaccard, ContrastLocalDiff, lp,[^]*answered 404/);
});

test("a wrong file in the chosen folder is an error, and stays as it is", async () => {
  const { at, options } = await machine();
  const bytes = readFileSync(join(WEIGHTS, "model.safetensors"));
  bytes[30_000_000] ^= 1;
  const path = at("mine/model.safetensors");
  writeFileSync(path, bytes);
  const lenient = { metrics: ["lp"], optional: ["lp"] };
  await expect(findMetricWeights(lenient, { ...options, weights: dirname(path) })).rejects.toThrow(
    `${path} is not the`,
  );
  expect(readFileSync(path).equals(bytes)).toBe(true);
});

test("a chosen folder that does not exist is an error", async () => {
  const { at, options } = await machine();
  await expect(findMetricWeights({ metrics: ["lp"] }, { ...options, weights: at("typo") })).rejects.toThrow(
    "no such file",
  );
});
