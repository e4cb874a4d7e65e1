import { expect, test } from "bun:test";
import fc from "fast-check";
import { noise, parityFiles } from "../../testing/images.ts";
import { PARITY } from "../../testing/parity-folder.ts";
import { sha256 } from "../base/sha256.ts";
import { decodeImage } from "./decode.ts";
import { toBytes, UNIT } from "./raster.ts";
import { resizeArea } from "./resize-area.ts";

test("every parity prediction resizes to the bytes that OpenCV gives", async () => {
  for (const { id, steps } of PARITY) {
    const [gt, pred] = await Promise.all(parityFiles(id).map((file) => decodeImage(file)));
    expect([id, sha256(toBytes(resizeArea(pred, gt)).data)]).toEqual([id, steps.resized_trunc8_sha256]);
  }
});

test("shrinking keeps the mean", () => {
  const side = fc.integer({ min: 1, max: 24 });
  fc.assert(
    fc.property(side, side, side, side, fc.nat(), (width, height, wider, higher, seed) => {
      const image = noise(width + wider, height + higher, seed, 2);
      const mean = ({ data }) => data.reduce((sum, value) => sum + value, 0) / data.length;
      expect(mean(resizeArea(image, { width, height }))).toBeCloseTo(mean(image) / 255, 6);
    }),
    { seed: 1 },
  );
});

test("a byte converts to [0, 1] and back unchanged, so an unresized image can skip the conversion", () => {
  expect([...toBytes({ width: 256, height: 1, data: UNIT }).data]).toEqual([...UNIT.keys()]);
});
