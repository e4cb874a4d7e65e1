import { expect, test } from "bun:test";
import fc from "fast-check";
import { seededNormal, times } from "../../../testing/runs.ts";
import { alphaStatistics } from "./alpha.ts";
import { bootstrap } from "./bootstrap.ts";
import { choiceStatistics, setStatistics } from "./categories.ts";
import { numberStatistics } from "./correlation.ts";

const units = (x, y) => ({ values: x.flatMap((one, i) => [one, y[i]]), starts: times(x.length + 1, (i) => 2 * i) });
const asSet = (bits) => ["a", "b", "c"].filter((_, i) => bits >> i & 1);
const KERNELS = {
  numbers: numberStatistics,
  choices: (x, y) => choiceStatistics(x.map(String), y.map(String)),
  sets: (x, y) => setStatistics(x.map(asSet), y.map(asSet)),
  "ordered alphas": (x, y) => alphaStatistics(units(x, y), ["alpha_interval", "alpha_ordinal"]),
  "nominal alpha": (x, y) => alphaStatistics(units(x, y), ["alpha_nominal"]),
};

test.each(Object.entries(KERNELS))("for %s, a weight of n equals n copies of an observation", (_, kernel) => {
  const observation = fc.tuple(fc.integer({ min: 1, max: 5 }), fc.nat(5), fc.nat(3));
  const of = (rows, weights) => kernel(rows.map(([x]) => x), rows.map(([, y]) => y))(Uint8Array.from(weights));
  fc.assert(
    fc.property(fc.array(observation, { minLength: 1, maxLength: 25 }), (rows) => {
      const copies = rows.flatMap((row) => times(row[2], () => row));
      const rounded = (values) =>
        Object.values(values).map((one) => Number.isFinite(one) ? Math.round(one * 1e9) + 0 : null);
      expect(rounded(of(rows, rows.map(([, , weight]) => weight)))).toEqual(rounded(of(copies, copies.map(() => 1))));
    }),
    { seed: 1, numRuns: 150 },
  );
});

test.each([
  ["60 ids", 60, 1, 1000, 150],
  ["30 clusters of 4", 30, 4, 1000, 150],
  ["400 ids, by the standard error", 400, 1, 100, 400],
])("the intervals of the correlations hold the truth for %s", (_, clusters, size, resamples, trials) => {
  const normal = seededNormal(1);
  const rho = 0.6;
  const truth = { pearson: rho, spearman: 6 / Math.PI * Math.asin(rho / 2), kendall: 2 / Math.PI * Math.asin(rho) };
  const pair = (x = normal()) => [x, rho * x + Math.sqrt(1 - rho * rho) * normal()];
  const held = { pearson: 0, spearman: 0, kendall: 0 };
  for (let seed = 0; seed < trials; seed++) {
    const rows = times(clusters, () => pair()).flatMap((shared, cluster) =>
      times(size, () => [...pair().map((own, side) => 2 * shared[side] + own), `${cluster}`])
    );
    const [x, y, names] = [0, 1, 2].map((column) => rows.map((row) => row[column]));
    const found = bootstrap(numberStatistics(x, y), names, () => -1, { seed, resamples });
    for (const name in held) held[name] += found[name].ci[0] <= truth[name] && truth[name] <= found[name].ci[1];
  }
  const threeErrors = 3 * Math.sqrt(0.95 * 0.05 / trials);
  for (const count of Object.values(held)) expect(Math.abs(count / trials - 0.95)).toBeLessThan(threeErrors);
});
