import { expect, test } from "bun:test";
import fc from "fast-check";
import { noise } from "../../testing/images.ts";
import { ssim } from "./ssim.ts";

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

function windowByDefinition(a, b, left, top, channel) {
  const [x, y] = [a, b].map(({ width, data }) =>
    Array.from({ length: 49 }, (_, i) => data[((top + Math.floor(i / 7)) * width + left + i % 7) * 3 + channel] / 255)
  );
  const covariance = (p, q) => mean(p.map((value, i) => (value - mean(p)) * (q[i] - mean(q)))) * 49 / 48;
  return (2 * mean(x) * mean(y) + 1e-4) * (2 * covariance(x, y) + 9e-4) /
    ((mean(x) ** 2 + mean(y) ** 2 + 1e-4) * (covariance(x, x) + covariance(y, y) + 9e-4));
}

test("running sums give each window what its definition does", () => {
  const side = fc.integer({ min: 7, max: 18 });
  fc.assert(
    fc.property(side, side, fc.nat(), (width, height, seed) => {
      const [a, b] = [noise(width, height, seed), noise(width, height, seed + 1, 3)];
      const { map, mean: found } = ssim(a, b, { keepMap: true });
      const windows = Array.from(
        map.data.keys(),
        (i) =>
          mean([0, 1, 2].map((channel) => windowByDefinition(a, b, i % map.width, Math.floor(i / map.width), channel))),
      );
      expect(found).toBeCloseTo(mean(windows), 12);
      windows.forEach((value, i) => expect(map.data[i]).toBeCloseTo(value, 6));
    }),
    { seed: 1, numRuns: 20 },
  );
});

test("images of different sizes are refused with both sizes", () => {
  expect(() => ssim(noise(8, 9, 1), noise(9, 8, 1))).toThrow("8x9, 9x8");
});
