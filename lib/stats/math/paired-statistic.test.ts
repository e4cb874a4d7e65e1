import { expect, test } from "bun:test";
import { seededNormal, times } from "../../../testing/runs.ts";
import { weightedMean } from "./categories.ts";
import { bootstrapIntervals, signFlipTest } from "./paired.ts";
import { PairedStatistic } from "./paired-statistic.ts";

const RESAMPLING = { seed: 0, resamples: 2000 };

test.each([[8, 1], [70, 1], [9, 3]])(
  "for a mean of %p clusters of %p, it gives what the test of means does",
  (count, size) => {
    const normal = seededNormal(count);
    const [a, b] = [0, 0.3].map((shift) => times(count * size, () => normal() + shift));
    const indices = a.map((_, i) => Math.floor(i / size));
    const paired = new PairedStatistic(weightedMean(Float64Array.from([...a, ...b])), { indices, count });
    const differences = { sums: new Float64Array(count), sizes: new Float64Array(count).fill(size) };
    indices.forEach((cluster, i) => differences.sums[cluster] += b[i] - a[i]);

    expect(paired.pValue(RESAMPLING)).toBeCloseTo(signFlipTest(differences, RESAMPLING), 9);
    const [expected] = bootstrapIntervals([differences], () => RESAMPLING);
    expect(paired.interval(RESAMPLING)).toEqual(expected.map((end) => expect.closeTo(end, 9)));
  },
);
