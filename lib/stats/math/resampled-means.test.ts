import { expect, test } from "bun:test";
import fc from "fast-check";
import { percentile } from "../../base/numbers.ts";
import { signFlipTest } from "./paired.ts";
import { seededRandom } from "./random.ts";
import { quantilesOfMeans } from "./resampled-means.ts";

const SEEDED = { seed: 1, numRuns: 40 };
const resampling = fc.record({ seed: fc.nat(2 ** 32 - 1), resamples: fc.integer({ min: 100, max: 203 }) });
/** Few distinct values make many resamples tie but for rounding. */
const difference = fc.oneof(fc.constantFrom(0, 0.1, -0.3), fc.integer({ min: -9999, max: 9999 }).map((n) => n / 1000));

test("the quantiles are, to the last bit, those of weighing each cluster by how often it was drawn", () => {
  const cluster = fc.tuple(fc.array(difference, { minLength: 4, maxLength: 4 }), fc.integer({ min: 1, max: 3 }));
  fc.assert(
    fc.property(fc.array(cluster, { minLength: 2, maxLength: 70 }), resampling, (clusters, { seed, resamples }) => {
      const all = [0, 1, 2, 3].map((m) => ({
        sums: Float64Array.from(clusters, ([own]) => m === 3 ? Math.round(own[m]) : own[m]),
        sizes: Float64Array.from(clusters, ([, size]) => m === 1 ? size : 1),
      }));
      const plain = all.map(({ sums, sizes }) => {
        const random = seededRandom(seed);
        const means = Float64Array.from({ length: resamples }, () => {
          const picks = clusters.map(() => Math.floor(random() * clusters.length));
          const total = (values) => values.reduce((sum, one, i) => sum + picks.filter((p) => p === i).length * one, 0);
          return total(sums) / total(sizes);
        }).sort();
        return [0.025, 0.975].map((q) => percentile((rank) => means[rank], resamples, q));
      });
      expect(quantilesOfMeans(all, [0.025, 0.975], { seed, resamples })).toEqual(plain);
    }),
    SEEDED,
  );
});

test("the sign-flip test is that of flipping one sign at a time", () => {
  fc.assert(
    fc.property(fc.nat(1000), fc.integer({ min: 9, max: 100 }), resampling, (from, count, { seed, resamples }) => {
      const draw = seededRandom(from);
      // The last keeps the sum too near 0 for Hoeffding's bound to stand in.
      const sums = Float64Array.from({ length: count }, (_, i) => i === count - 1 ? 5 : (-1) ** i * (0.1 + draw()));
      const [random, observed] = [seededRandom(seed), Math.abs(sums.reduce((a, b) => a + b))];
      let extreme = 0;
      for (let r = 0, signs = 0; r < resamples; r++) {
        const sum = sums.reduce((total, one, i) => {
          signs = i % 32 === 0 ? random() * 2 ** 32 : signs >>> 1;
          return total + (signs & 1 ? one : -one);
        }, 0);
        if (Math.abs(sum) >= observed - 1e-10) extreme++;
      }
      expect(signFlipTest({ sums, sizes: sums }, { seed, resamples })).toBe((extreme + 1) / (resamples + 1));
    }),
    SEEDED,
  );
});
