import { ALL_METRICS, type Metric } from "../../metrics/metrics.ts";
import { mean } from "../../stats/math/describe.ts";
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

/** The values of a metric that the scored samples have. */
export function scoredValues({ name }: Metric, samples: readonly Outcome[]): number[] {
  const values: number[] = [];
  for (const { status, scores } of samples) {
    const value = status === "scored" ? scores?.[name] : null;
    if (typeof value === "number") values.push(value);
  }
  return values;
}

/**
 * A computed metric's mean under a mode; null if it has no values. The `scored` samples' values come first in the sum,
 * and then those of the missing ones among `samples`, as the reference adds them.
 */
export function meanUnder(
  mode: Mode,
  metric: Metric,
  samples: readonly Outcome[],
  scored = scoredValues(metric, samples),
): number | null {
  if (!fillsAll(mode, metric, samples)) return null;
  const fills = samples.flatMap((sample) => sample.status === "missing" ? valueUnder(mode, metric, sample) ?? [] : []);
  const values = fills.length > 0 ? scored.concat(fills) : scored;
  return values.length > 0 ? mean(values) : null;
}
