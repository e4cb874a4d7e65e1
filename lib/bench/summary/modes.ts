import { ALL_METRICS, type Metric } from "../../metrics/metrics.ts";
import type { Item } from "../../stats/kind.ts";
import { hasCandidates, perId, withoutNulls } from "../../stats/per-id.ts";
import type { Mode } from "../defaults.ts";
import type { Sample } from "../result.ts";

/** What each mode does, as a sentence for the foot of a table. */
export const MODE_NOTES: Record<Mode, string> = {
  raw: "Missing predictions are left out.",
  black: "Missing predictions count as black images.",
  white: "Missing predictions count as white images.",
  zero: "Missing predictions count at their worst.",
};

export interface ModeOptions {
  /** How missing predictions count. Default: `zero`. */
  mode?: Mode;
}

export type Outcome = Pick<Sample, "status" | "scores" | "fills">;

/** What one sample contributes to a metric under a mode; null if nothing. */
export function valueUnder(mode: Mode, metric: Metric, { status, scores, fills }: Outcome): number | null {
  if (status === "scored") return scores?.[metric.name] ?? null;
  if (status === "error" || mode === "raw") return null;
  return mode === "zero" ? metric.worst : fills?.[mode][metric.name] ?? null;
}

/** The metrics that a run computed: those of its scored samples or, if it has none, those of its fills. */
export function computedMetrics(samples: readonly Outcome[]): Metric[] {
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

/** Whether every missing prediction has a value under this mode. If not, a mean would flatter the run. */
export function fillsAll(mode: Mode, metric: Metric, samples: readonly Outcome[]): boolean {
  return mode === "raw" || samples.every((s) => s.status !== "missing" || valueUnder(mode, metric, s) !== null);
}

/**
 * Gives a metric's value for each id that has one under a mode. None has unless every missing prediction does. Without
 * candidates the scored samples come first, which is the order in which the reference adds them.
 */
export function valuesByMode(samples: readonly (Outcome & Item)[]): (mode: Mode, metric: Metric) => number[] {
  if (hasCandidates(samples)) {
    const { collapse } = perId(samples);
    return (mode, metric) =>
      fillsAll(mode, metric, samples)
        ? withoutNulls(collapse(samples.map((one) => valueUnder(mode, metric, one))))
        : [];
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

function valuesUnder(mode: Mode, metric: Metric, samples: readonly Outcome[]): number[] {
  const values: number[] = [];
  for (const sample of samples) {
    const value = valueUnder(mode, metric, sample);
    if (value !== null) values.push(value);
  }
  return values;
}
