import { expect, test } from "bun:test";
import { METRIC_NAMES } from "../metrics/table.ts";
import { selectMetrics } from "./select-metrics.ts";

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
