import { expect, test } from "bun:test";
import fc from "fast-check";
import { noise } from "../../testing/images.ts";
import { clamp, toGrey } from "./raster.ts";
import { sobelRows } from "./sobel.ts";

test("every row has the gradients of the definition, between two zero magnitudes", () => {
  const side = fc.integer({ min: 1, max: 35 });
  fc.assert(
    fc.property(side, side, fc.nat(), (width, height, seed) => {
      const grey = toGrey(noise(width, height, seed, 2));
      const at = (x, y) => grey.data[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
      const smoothed = (difference) => difference(-1) + 2 * difference(0) + difference(1);
      const xs = [...Array(width).keys()];
      const gradientsOf = sobelRows(grey);
      for (let y = 0; y < height; y++) {
        const dx = xs.map((x) => smoothed((k) => at(x + 1, y + k) - at(x - 1, y + k)));
        const dy = xs.map((x) => smoothed((k) => at(x + k, y + 1) - at(x + k, y - 1)));
        const row = gradientsOf(y);
        expect([[...row.dx.slice(1, -1)], [...row.dy.slice(1, -1)]]).toEqual([dx, dy]);
        expect([...row.magnitude]).toEqual([0, ...xs.map((x) => Math.abs(dx[x]) + Math.abs(dy[x])), 0]);
      }
      expect([...gradientsOf(height).magnitude]).toEqual(Array(width + 2).fill(0));
    }),
    { seed: 1, numRuns: 40 },
  );
});
