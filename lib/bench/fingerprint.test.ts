import { expect, test } from "bun:test";
import { VERSION } from "../base/version.ts";
import { scoresFrom } from "../metrics/metrics.ts";
import { sampleMeta } from "./outputs/sample-files.ts";
import { reusable } from "./fingerprint.ts";

const STORED = { profile: "reference", device: "cpu", weights: { vgg16: "a", craft: "b" } };

/** What is left to do for a sample that holds `lp` and TextJaccard, under the settings of `STORED`. */
function todo(wanted, files = ["ocr.json"]) {
  const images = { gt: { path: "gt.png", sha256: "1" }, pred: { path: "pred.png", sha256: "2" } };
  const facts = {
    id: "0001",
    version: VERSION,
    status: "scored",
    gt_sha256: "1",
    pred_sha256: "2",
    scores_sha256: "3",
  };
  const scores = scoresFrom(({ name }) => ({ lp: 0.5, TextJaccard: 50 })[name]);
  const stored = { meta: sampleMeta.parse({ ...STORED, ...facts }), scores, fills: null };
  return reusable("0001", images, stored, new Set(files), { ...STORED, metrics: ["TextJaccard", "lp"], ...wanted })
    .todo;
}

test("other weights void a sample's scores, but a run that needs fewer networks does not", () => {
  expect(todo({ weights: { vgg16: "changed", craft: "b" } })).toEqual(["TextJaccard", "lp"]);
  expect(todo({ weights: { vgg16: "a" }, metrics: ["lp"] })).toEqual([]);
});

test("another device resumes a finished sample, but never adds to it", () => {
  expect(todo({ device: "cuda" })).toEqual([]);
  expect(todo({ device: "cuda", metrics: ["ssim", "lp"] })).toEqual(["ssim", "lp"]);
  expect(todo({ metrics: ["ssim", "lp"] })).toEqual(["ssim"]);
});

test("the text is read again if its file is gone", () => {
  expect(todo({}, [])).toEqual(["TextJaccard"]);
});
