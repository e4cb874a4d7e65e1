import { expect, test } from "bun:test";
import { VERSION } from "../base/version.ts";
import { scoresFrom } from "../metrics/metrics.ts";
import { isStale, reusable } from "./fingerprint.ts";
import { sampleMeta } from "./outputs/sample-files.ts";

const STORED = {
  id: "0001",
  version: VERSION,
  profile: "reference",
  device: "cpu",
  weights: { vgg16: "a", craft: "b" },
  gt_sha256: "1",
  pred_sha256: "2",
};

/** What is left to do for a sample that holds `lp` and TextJaccard, under the settings of `STORED`. */
function todo({ metrics = ["TextJaccard", "lp"], ...now }, hasText = true) {
  const scores = scoresFrom(({ name }) => ({ lp: 0.5, TextJaccard: 50 })[name]);
  const stored = {
    meta: sampleMeta.parse({ ...STORED, status: "scored", scores_sha256: "3" }),
    scores,
    fills: null,
    hasText,
  };
  return reusable(stored, { ...STORED, ...now }, { gt: {}, pred: {} }, { metrics }).todo ?? metrics;
}

test("other weights invalidate a sample's scores, but a run that needs fewer networks does not", () => {
  expect(todo({ weights: { vgg16: "changed", craft: "b" } })).toEqual(["TextJaccard", "lp"]);
  expect(todo({ weights: { vgg16: "a" }, metrics: ["lp"] })).toEqual([]);
});

test("another device resumes a finished sample, but never adds to it", () => {
  expect(todo({ device: "cuda" })).toEqual([]);
  expect(todo({ device: "cuda", metrics: ["ssim", "lp"] })).toEqual(["ssim", "lp"]);
  expect(todo({ metrics: ["ssim", "lp"] })).toEqual(["ssim"]);
});

test("the text is read again if its file is gone", () => {
  expect(todo({}, false)).toEqual(["TextJaccard"]);
});

test("a score is stale only where something is known to differ", () => {
  const drawn = { ...STORED, renders: { pred: { sha256: "r" } } };
  const changes = [{ profile: "corrected" }, { gt_sha256: "9" }, { pred_sha256: null }, {
    renders: { pred: { sha256: "s" } },
  }];
  expect(changes.map((change) => isStale(drawn, change))).toEqual([true, true, true, true]);
  expect([{}, drawn, { pred_sha256: undefined }].map((now) => isStale(drawn, now))).toEqual([false, false, false]);
});
