import { expect, test } from "bun:test";
import { encoded, noise } from "../../testing/images.ts";
import { realNetworks } from "../../testing/networks.ts";
import { METRIC_NAMES, METRICS } from "./metrics.ts";
import { scorePair, sizeRefusal } from "./scorer.ts";

const options = { metrics: METRIC_NAMES, profile: "reference", networks: await realNetworks() };

test.each([
  [1, 1, ["ssim", "lp"]],
  [6, 40, ["ssim", "lp"]],
  [7, 7, ["lp"]],
  [40, 15, ["lp"]],
  [16, 16, []],
  [3000, 1, ["TextJaccard", "ContrastLocalDiff", "ssim", "lp"]],
])("a ground truth of %ix%i is refused by %j, and scored by the rest", async (width, height, names) => {
  const { scores, refused } = await scorePair(
    await encoded(noise(width, height, 1)),
    await encoded(noise(9, 5, 2)),
    options,
  );
  expect(Object.keys(refused)).toEqual(names);
  expect(METRIC_NAMES.filter((name) => scores[name] === null)).toEqual(names);
  for (const name of names) expect(refused[name]).toMatch(new RegExp(`^${name} needs at least .* ${width}x${height}$`));
});

test("only the networks refuse more than 4096x4096", () => {
  const refusing = (size) => METRICS.filter((metric) => sizeRefusal(metric, size)).map(({ name }) => name);
  expect(refusing({ width: 4096, height: 4096 })).toEqual([]);
  expect(refusing({ width: 4096, height: 4097 })).toEqual(["TextJaccard", "ContrastLocalDiff", "lp"]);
});
