import { ValidationError } from "../base/errors.ts";
import { type Metric, METRIC_NAMES, type MetricName, METRICS } from "../metrics/table.ts";

export interface MetricSelection {
  /** In the order of the tables. */
  metrics: MetricName[];
  /** Those that only `available` asked for: they may be left out if their network can't be had. */
  optional: MetricName[];
}

const where = (test: (metric: Metric) => boolean) => METRICS.filter(test).map(({ name }) => name);

const SETS: Record<string, readonly MetricName[]> = {
  all: METRIC_NAMES,
  available: METRIC_NAMES,
  fast: where(({ needs }) => needs === null),
  layout: where(({ group }) => group === "LayoutScore"),
  legibility: where(({ group }) => group === "LegibilityScore"),
  style: where(({ group }) => group === "StyleScore"),
  perceptual: where(({ group }) => group === "PerceptualScore"),
  geometry: where(({ group }) => group === "Geometry"),
  lpips: ["lp"],
  text: where(({ needs }) => needs === "ocr"),
  contrast: ["ContrastDiff"],
  palette: ["PaletteDistance"],
};

const WORDS = new Map<string, readonly MetricName[]>([
  ...METRICS.map(({ name }) => [name.toLowerCase(), [name]] as const),
  ...METRICS.map(({ group }) => [group.toLowerCase(), where((metric) => metric.group === group)] as const),
  ...Object.entries(SETS),
]);

/** Reads `--metrics`: a comma list, in any case, of metric names, groups and short names. */
export function selectMetrics(list: string | readonly string[]): MetricSelection {
  const words = [list].flat().flatMap((part) => part.split(/[,\s]+/)).filter((word) => word !== "");
  if (words.length === 0) throw refusal("the list is empty");
  const named = (words: string[]) =>
    new Set(words.flatMap((word) => {
      const metrics = WORDS.get(word.toLowerCase());
      if (!metrics) throw refusal(`there is no metric ${word}`);
      return metrics;
    }));
  const all = named(words);
  const required = named(words.filter((word) => word.toLowerCase() !== "available"));
  const metrics = METRIC_NAMES.filter((name) => all.has(name));
  return { metrics, optional: metrics.filter((name) => !required.has(name)) };
}

function refusal(fault: string): ValidationError {
  return new ValidationError(
    `--metrics: ${fault}. Choose from ${Object.keys(SETS).join(", ")}, or by name: ${METRIC_NAMES.join(", ")}`,
  );
}
