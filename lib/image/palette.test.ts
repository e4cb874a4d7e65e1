import { expect, test } from "bun:test";
import fc from "fast-check";
import { noise, painted } from "../../testing/images.ts";
import { countColours } from "./palette.ts";

function tally(entries) {
  const counts = {};
  for (const [colour, count] of entries) counts[colour] = (counts[colour] ?? 0) + count;
  return counts;
}

test("a region's colours are counted as a pixel-by-pixel tally does, in bytes and in floats", () => {
  const side = fc.integer({ min: 3, max: 30 });
  fc.assert(
    fc.property(side, side, fc.integer({ min: 1, max: 4 }), fc.nat(), (width, height, block, seed) => {
      const { data } = noise(width, height, seed, 3);
      const bytesAt = (x, y) => [0, 1, 2].map((c) => data[((y / block | 0) * width + (x / block | 0)) * 3 + c]);
      const unitsAt = (x, y) => bytesAt(x, y).map((byte) => byte / 255);
      const inner = Array.from(
        { length: (width - 2) * (height - 2) },
        (_, i) => [i % (width - 2), i / (width - 2) | 0],
      );
      const expected = tally(inner.map(([x, y]) => [unitsAt(x + 1, y + 1), 1]));
      for (const image of [painted(width, height, bytesAt), painted(width, height, unitsAt, Float64Array)]) {
        const { colours, counts } = countColours(image, { left: 1, top: 1, right: width - 1, bottom: height - 1 });
        expect(tally(Array.from(counts, (count, i) => [colours.slice(i * 3, i * 3 + 3), count]))).toEqual(expected);
      }
    }),
    { seed: 1, numRuns: 40 },
  );
});
