import { expect, test } from "bun:test";
import fc from "fast-check";
import sharp from "sharp";
import { testFile } from "../../testing/images.ts";
import { imageHeader } from "./images.ts";

const FILES = [
  "alpha.png",
  "baseline.jpg",
  "progressive-444.JPEG",
  "jpeg-named.png",
  "frames.gif",
  "lossless.webp",
  "lossy.webp",
]
  .map((name) => testFile(`formats/${name}`));

test.each(FILES)("the type and size of $name match what a decoder reports", async ({ bytes }) => {
  const { format, width, height } = await sharp(bytes).metadata();
  expect(imageHeader(bytes)).toEqual({ mime: `image/${format}`, size: { width, height } });
});

test("a header that is cut anywhere gives its true size or none", () => {
  fc.assert(
    fc.property(fc.constantFrom(...FILES), fc.nat(300), ({ bytes }, length) => {
      expect([null, imageHeader(bytes).size]).toContainEqual(imageHeader(bytes.subarray(0, length))?.size ?? null);
    }),
    { seed: 1 },
  );
});
