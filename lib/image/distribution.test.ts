import { expect, test } from "bun:test";
import fc from "fast-check";
import { noise } from "../../testing/images.ts";
import { Distribution } from "./distribution.ts";
import { countColours, mixChannels } from "./palette.ts";
import { UNIT } from "./raster.ts";

test("ranks and tail means from a palette equal those of sorting every pixel", () => {
  const side = fc.integer({ min: 1, max: 30 });
  const levels = fc.constantFrom(2, 4, 256);
  fc.assert(
    fc.property(side, side, levels, fc.boolean(), fc.nat(), (width, height, levels, asFloats, seed) => {
      const bytes = noise(width, height, seed, levels);
      const floats = Float64Array.from(bytes.data, (byte) => UNIT[byte]);
      const palette = countColours(asFloats ? { width, height, data: floats } : bytes);
      const distribution = new Distribution(mixChannels(palette, 0.2, 0.7, 0.1), palette.counts);
      const sorted = Float64Array.from(
        { length: width * height },
        (_, i) => 0.2 * floats[i * 3] + 0.7 * floats[i * 3 + 1] + 0.1 * floats[i * 3 + 2],
      ).sort();
      const rank = seed % sorted.length;
      const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
      expect(distribution.total).toBe(sorted.length);
      expect(distribution.at(rank)).toBe(sorted[rank]);
      expect(distribution.tailMean(rank + 1, "least")).toBeCloseTo(mean(sorted.subarray(0, rank + 1)), 12);
      expect(distribution.tailMean(rank + 1, "greatest")).toBeCloseTo(mean(sorted.subarray(-rank - 1)), 12);
    }),
    { seed: 1, numRuns: 200 },
  );
});
