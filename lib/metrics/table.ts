/** The groups of `evaluation.json`, in its order. */
export const GROUPS = ["LayoutScore", "LegibilityScore", "StyleScore", "PerceptualScore", "Geometry"] as const;
export type Group = typeof GROUPS[number];

/** What a metric needs beyond pixels: the OCR networks or LPIPS's. */
export type Need = "ocr" | "lpips";

export interface Metric<Name extends string = MetricName> {
  name: Name;
  group: Group;
  better: "higher" | "lower";
  needs: Need | null;
  /** What a missing prediction contributes in the `zero` mode. */
  worst: number;
  best: number;
}

function metric<Name extends string>(name: Name, group: Group, rest: Partial<Metric<Name>> = {}): Metric<Name> {
  return { name, group, better: "higher", needs: null, worst: 0, best: 100, ...rest };
}

/** The twelve metrics, in the order of every table. */
export const METRICS = [
  metric("MarginAsymmetry", "LayoutScore"),
  metric("ContentAspectDiff", "LayoutScore"),
  metric("AreaRatioDiff", "LayoutScore"),
  metric("TextJaccard", "LegibilityScore", { needs: "ocr" }),
  metric("ContrastDiff", "LegibilityScore"),
  metric("ContrastLocalDiff", "LegibilityScore", { needs: "ocr" }),
  metric("PaletteDistance", "StyleScore"),
  metric("Vibrancy", "StyleScore"),
  metric("PolarityConsistency", "StyleScore"),
  metric("ssim", "PerceptualScore", { best: 1 }),
  metric("lp", "PerceptualScore", { needs: "lpips", better: "lower", worst: 1, best: 0 }),
  metric("geo_score", "Geometry"),
] as const;

export type MetricName = typeof METRICS[number]["name"];
export const METRIC_NAMES: readonly MetricName[] = METRICS.map(({ name }) => name);

/** A score for each metric; null where it was not computed. */
export type Scores = Record<MetricName, number | null>;

const NO_SCORES = Object.fromEntries(METRIC_NAMES.map((name) => [name, null])) as Scores;

/** Builds {@link Scores} from a lookup; what it lacks is null. */
export function scoresFrom(lookUp: (metric: Metric) => number | null | undefined): Scores {
  // Copying an object of the final shape is several times quicker than growing one.
  const scores = { ...NO_SCORES };
  for (const metric of METRICS) scores[metric.name] = lookUp(metric) ?? null;
  return scores;
}

/** Scores nested by group, as `evaluation.json` holds them. */
export type Evaluation = Record<Group, Partial<Scores>>;

export function toEvaluation(scores: Scores): Evaluation {
  const evaluation = Object.fromEntries(GROUPS.map((group) => [group, {}])) as Evaluation;
  for (const { group, name } of METRICS) evaluation[group][name] = scores[name];
  return evaluation;
}

/** `reference` reproduces widget2code-bench, quirks included; `corrected` mends its plain faults. */
export const PROFILES = ["reference", "corrected"] as const;
export type Profile = typeof PROFILES[number];
