import { ALL_METRICS, type Metric } from "../../metrics/metrics.ts";
import type { Item } from "../../stats/kind.ts";
import { hasCandidates, perId, withoutNulls } from "../../stats/per-id.ts";
import type { Mode } from "../defaults.ts";
import type { Sample } from "../result.ts";

/** A footnote for each mode. */
export const MODE_NOTES: Record<Mode, string> = {
  raw: "Missing predictions are left out.",
  black: "Missing predictions count as black images.",
  white: "Missing predictions count as white images.",
  zero: "Missing predictions count at their worst.",
};

export interface ModeOptions {
  /** How missing predictions count. @default {"zero"} */
  mode?: Mode;
}

export type SampleOutcome = Pick<Sample, "status" | "scores" | "fills">;

/** Returns a sample's value for a metric under a mode, or null if the sample does not count. */
export function valueUnder(mode: Mode, metric: Metric, { status, scores, fills }: SampleOutcome): number | null {
  if (status === "scored") return scores?.[metric.name] ?? null;
  if (status === "error" || mode === "raw") return null;
  return mode === "zero" ? metric.worst : fills?.[mode][metric.name] ?? null;
}

/** Returns the metrics that a run computed: those of its scored samples or, if there are none, of its fills. */
export function computedMetrics(samples: readonly SampleOutcome[]): Metric[] {
  const anyScored = samples.some(({ status }) => status === "scored");
  const mode = anyScored ? "raw" : "black";
  // One pass, since a large run's samples don't fit in the processor's cache.
  const unseen = [...ALL_METRICS];
  for (let i = 0; i < samples.length; i++) {
    for (let m = unseen.length - 1; m >= 0; m--) {
      if (valueUnder(mode, unseen[m], samples[i]) !== null) unseen.splice(m, 1);
    }
  }
  return ALL_METRICS.filter((metric) => !unseen.includes(metric));
}

/** Tests whether every missing prediction has a value under this mode. If not, a mean would overstate the run. */
export function fillsAll(mode: Mode, metric: Metric, samples: readonly SampleOutcome[]): boolean {
  return mode === "raw" || samples.every((s) => s.status !== "missing" || valueUnder(mode, metric, s) !== null);
}

/**
 * Returns a function that lists a metric's value for each id under a mode. The list is empty if any missing prediction
 * lacks a value. Without candidates, scored samples come first, which is the order in which widget2code-bench sums.
 */
export function valuesByMode(samples: readonly (SampleOutcome & Item)[]): (mode: Mode, metric: Metric) => number[] {
  if (hasCandidates(samples)) {
    const { collapse } = perId(samples);
    return (mode, metric) => {
      if (!fillsAll(mode, metric, samples)) return [];
      return withoutNulls(collapse(samples.map((sample) => valueUnder(mode, metric, sample))));
    };
  }
  const missing = samples.filter(({ status }) => status === "missing");
  // The modes share the scored samples' values, which are slow to gather in a large run.
  let last: { metric: Metric; scored: number[] } | undefined;
  return (mode, metric) => {
    if (!fillsAll(mode, metric, missing)) return [];
    if (last?.metric !== metric) last = { metric, scored: valuesUnder("raw", metric, samples) };
    const fills = valuesUnder(mode, metric, missing);
    return fills.length > 0 ? last.scored.concat(fills) : last.scored;
  };
}

function valuesUnder(mode: Mode, metric: Metric, samples: readonly SampleOutcome[]): number[] {
  const values: number[] = [];
  for (const sample of samples) {
    const value = valueUnder(mode, metric, sample);
    if (value !== null) values.push(value);
  }
  return values;
}
