// A run also shows the metrics that earlier runs computed in its folder. A sample whose inputs have changed loses those,
// and a mean over the other samples would look like one over all.
import { type Metric, type Scores, scoresFrom } from "../../metrics/metrics.ts";
import { hasScore } from "../result.ts";
import { computedMetrics } from "./modes.ts";
import { listSamples } from "./outcomes.ts";
import type { BenchItem, LoadedBench } from "./summary.ts";

/** Leaves out, with a caveat, each metric that the latest run did not ask for and that only some samples still have. */
export function withoutPartialMetrics(run: LoadedBench, requested: readonly string[] | undefined): LoadedBench {
  if (!requested) return run;
  const carried = computedMetrics(run.items).filter(({ name }) => !requested.includes(name));
  const partial = carried.filter((metric) => run.items.some((sample) => hasLost(sample, metric)));
  if (partial.length === 0) return run;

  const trim = (scores: Scores) => scoresFrom((metric) => partial.includes(metric) ? undefined : scores[metric.name]);
  const items = run.items.map(({ scores, fills, ...sample }) => ({
    ...sample,
    scores: scores && trim(scores),
    fills: fills && { black: trim(fills.black), white: trim(fills.white) },
  }));
  const names = partial.map(({ name }) => name).join(", ");
  const caveats = listSamples(
    run.items,
    (sample) => partial.some((metric) => hasLost(sample, metric)),
    (count) =>
      `Left out ${names}, which this run did not compute. Add that to --metrics, as the stored scores are outdated ` +
      `or absent for ${count}`,
  );
  return { ...run, items, caveats: [...run.caveats ?? [], ...caveats] };
}

/** Code that fails to render for one metric may render for another, so only an absent prediction needs no stored score. */
function hasLost(sample: BenchItem, metric: Metric): boolean {
  const needsScore = sample.status === "scored" || sample.status === "missing" && sample.error_code !== undefined;
  return needsScore && !hasScore(sample, metric) && sample.refused?.[metric.name] === undefined;
}
