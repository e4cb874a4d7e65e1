import { expect, test } from "bun:test";
import { painted } from "../../testing/images.ts";
import { filled } from "../image/raster.ts";
import { readText } from "./read-text.ts";

test("a box that lies wholly in the detector's padding is skipped, where the reference crashes", async () => {
  const inPadding = (x, y) => x > 4 && x < 28 && y > 24 && y < 29;
  const networks = {
    detect: () => painted(32, 32, (x, y) => [inPadding(x, y) ? 1 : 0, 0], Float32Array),
    recognise: (crops) => crops.map(() => new Float32Array(97)),
  };
  expect(await readText(filled({ width: 64, height: 64 }, 255), networks)).toHaveLength(1);
  expect(await readText(filled({ width: 64, height: 33 }, 255), networks)).toEqual([]);
});
