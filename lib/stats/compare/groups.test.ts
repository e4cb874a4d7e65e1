import { expect, test } from "bun:test";
import { missingSample, runOf, sample, seededNormal, times, verdict } from "../../../testing/runs.ts";
import { compareRuns, renderComparison } from "../../kinds.ts";
import { holm } from "../math/paired.ts";
import { groupComparisons } from "./compare-runs.ts";
import { regressions } from "./regressions.ts";

const groupOf = (i) => i < 20 ? "charts" : i < 40 ? "forms" : `rare ${i % 2}`;

/** Two groups of 20 and two of 2. `gain` is added in the forms and taken off in the charts. */
function grouped(name, gain, group = groupOf) {
  const normal = seededNormal(name.charCodeAt(0));
  const share = (i) => 0.5 + (i < 20 ? -gain : gain) + normal() / 50;
  return runOf(name, times(44, (i) => sample(`${i}`, share(i), { group: group(i) })));
}

const OPTIONS = { metrics: "ssim,lp", resamples: 500 };

test("a group's figures are those of its ids alone, and the whole runs' don't change with the breakdown", () => {
  const runs = [grouped("a", 0), grouped("b", 0.1)];
  const only = (test) => runs.map((run) => runOf(run.name, run.items.filter(test).map(({ group: _, ...one }) => one)));
  const uncorrected = ({ differences }) => differences.map(({ p_holm: _, ...row }) => row);
  const comparison = compareRuns(runs, OPTIONS);
  expect(comparison.differences).toEqual(compareRuns(only(() => true), OPTIONS).differences);
  const [, forms] = groupComparisons(comparison);
  const alone = compareRuns(only(({ group }) => group === "forms"), OPTIONS);
  expect([forms.group, forms.counts, forms.measures, uncorrected(forms)])
    .toEqual(["forms", alone.counts, alone.measures, uncorrected(alone)]);
});

test("the groups are one family for Holm, less those too small for any finding", () => {
  const { groups, caveats } = compareRuns([grouped("a", 0), grouped("b", 0.01)], OPTIONS);
  const [large, small] = [groups.slice(0, 2), groups.slice(2)].map((some) => some.flatMap((one) => one.differences));
  expect(large.map(({ p_holm }) => p_holm)).toEqual(holm(large.map(({ p }) => p)));
  expect(small.map(({ n, p_holm }) => [n, p_holm])).toEqual(times(4, () => [2, 1]));
  expect(caveats).toEqual([expect.stringMatching(/2 groups of under 8 .*: rare 0, rare 1$/)]);
});

test("a loss in one group is a regression, though a gain in another hides it from the whole", () => {
  expect(regressions(compareRuns([grouped("a", 0), grouped("b", 0.1)], OPTIONS)))
    .toEqual(["ssim", "lp"].map((name) => expect.stringContaining(`on ${name} in the group charts`)));
});

test("ids that change their group are named, and too many groups or none are refused", () => {
  const moved = compareRuns([grouped("a", 0), grouped("b", 0, (i) => i === 3 ? "new" : groupOf(i))], OPTIONS);
  expect(moved.caveats.at(-1)).toMatch(/put 1 id in different groups.*: 3$/);
  expect(moved.groups.map(({ differences }) => differences[0]?.n)).toEqual([19, 20, undefined, 2, 2]);
  const each = (group) =>
    ["a", "b"].map((name) => runOf(name, times(101, (i) => sample(`${i}`, 1, { group: group(i) }))));
  expect(() => compareRuns(each(String), { groupBy: "id" })).toThrow("--group-by id gives over 100 groups");
  expect(() => compareRuns(each(() => undefined), { groupBy: "app" })).toThrow("load the runs with");
});

const chosen = (runs, metrics, options) =>
  compareRuns(runs, { metrics, resamples: 100, ...options }).measures.map(({ name }) => name);

test("--metrics takes names, aliases and groups in its own order, and says what is wrong with a word", () => {
  const runs = [grouped("a", 0), grouped("b", 0)];
  expect(chosen(runs, ["geo, LPIPS", "perceptual,success-rate"])).toEqual(["geo_score", "lp", "ssim", "success_rate"]);
  expect(() => chosen(runs, "sism")).toThrow(/no metric sism\. Did you mean ssim\? Choose from MarginAsymmetry, /);
  expect(() => chosen(runs, "reward")).toThrow("reward was not computed");
  expect(() => chosen(runs, " ,")).toThrow("the list is empty");
  const judged = ["yes", "no"].map((answer) => runOf(answer, times(4, (i) => verdict(`${i}`, answer, "yes"))));
  expect([chosen(judged), chosen(judged, "answer")]).toEqual([["accuracy"], ["answer.no", "answer.yes"]]);
});

test("--metrics can't hide the predictions that a raw mean leaves out", () => {
  const runs = [runOf("a", [sample("1", 1), sample("2", 0)]), runOf("b", [sample("1", 1), missingSample("2")])];
  expect([chosen(runs, "ssim"), chosen(runs, "ssim", { mode: "raw" })]).toEqual([["ssim"], ["ssim", "success_rate"]]);
});

test("means that read the same are tied for best", async () => {
  const runs = [0.9001, 0.9002, 0.5].map((share, i) => runOf(`r${i}`, [sample("1", share)]));
  const text = await renderComparison(compareRuns(runs, { metrics: "ssim" }), "table", { table: "leaderboard" });
  expect(text.match(/\S*0\.\d00/g)).toEqual(["^0.900", "^0.900", "0.500"]);
});
