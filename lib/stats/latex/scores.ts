import type { Leaderboard } from "../compare/leaderboard.ts";
import { clusterOf } from "../fields.ts";
import { freeIfLarge, type Kind, type Measure, type PaperScore } from "../kind.ts";
import { clusteredMean } from "../math/mean.ts";
import { indexClusters, shareOver } from "../math/proportion.ts";
import { perId } from "../per-id.ts";
import { measureValue, statisticEstimate } from "../statistics.ts";

/** Scores one system on each measure, with the same values as the terminal's leaderboard and 95% intervals. */
export function meanScores(kind: Kind, { systems, measures }: Leaderboard, system: number): PaperScore[] {
  const { items } = systems[system].run;
  freeIfLarge(items.length, { full: false });
  const ids = perId(items);
  const clusters = indexClusters(ids.items.map(clusterOf));
  const isMissing = items.map((item) => kind.status(item) === "missing");
  const estimateInterval = (measure: Omit<Measure, "values">, values: (number | null)[]) => {
    if (measure.estimateOf) return measure.estimateOf(items);
    if (measure.statistic) return statisticEstimate(measure, items, values);
    return measure.isShare ? shareOver(clusters, ids.collapse(values)) : clusteredMean(ids.collapse(values), clusters);
  };
  return measures.flatMap(({ values: { [system]: values }, ...measure }) => {
    const value = measureValue(measure, items, values, ids);
    if (value === null) return [];
    const leftOut = values.reduce<number>((count, value, i) => count + Number(value === null && !isMissing[i]), 0);
    return { ...measure, estimate: { ...estimateInterval(measure, values)!, value }, leftOut };
  });
}
