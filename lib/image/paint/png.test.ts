import { expect, test } from "bun:test";
import fc from "fast-check";
import { noise } from "../../../testing/images.ts";
import { decodeImage } from "../decode.ts";
import { encodePng } from "./png.ts";
import { resampleImage } from "./resample.ts";

test("an encoded canvas decodes to the same pixels", async () => {
  const side = fc.integer({ min: 1, max: 40 });
  await fc.assert(
    fc.asyncProperty(side, side, fc.constantFrom(2, 256), async (width, height, levels) => {
      const image = noise(width, height, width, levels);
      const bytes = await encodePng(resampleImage(image, image));
      expect(await decodeImage({ name: "made", bytes })).toMatchObject(image);
    }),
    { seed: 1, numRuns: 40 },
  );
});
