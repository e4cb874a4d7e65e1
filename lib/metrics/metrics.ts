import { PALETTE_DISTANCE, VIBRANCY } from "./colour.ts";
import { CONTRAST, LOCAL_CONTRAST } from "./contrast.ts";
import { GEOMETRY } from "./geometry.ts";
import { AREA_RATIO, CONTENT_ASPECT, MARGIN_ASYMMETRY } from "./layout.ts";
import { LPIPS } from "./lpips.ts";
import type { ExtraFields, MetricDefinition, Profile } from "./metric.ts";
import { POLARITY } from "./polarity.ts";
import { SSIM } from "./ssim.ts";
import { TEXT_JACCARD } from "./text.ts";
import { CLIP } from "./clip.ts";
import { DESIGN2CODE } from "./design2code/metrics.ts";
import { REWARD } from "./reward/reward.ts";

const DEFAULTS = [
  MARGIN_ASYMMETRY,
  CONTENT_ASPECT,
  AREA_RATIO,
  TEXT_JACCARD,
  CONTRAST,
  LOCAL_CONTRAST,
  PALETTE_DISTANCE,
  VIBRANCY,
  POLARITY,
  SSIM,
  LPIPS,
  GEOMETRY,
] as const;

const ON_REQUEST = [CLIP, ...DESIGN2CODE, REWARD] as const;

/** The name of a metric, as it appears in scores and in `evaluation.json`. */
export type MetricName = typeof DEFAULTS[number]["name"] | typeof ON_REQUEST[number]["name"];
export type Metric = MetricDefinition<MetricName>;

/** The twelve default metrics, in table order. Every output file and table has a place for each of them. */
export const METRICS: readonly Metric[] = DEFAULTS;
export const METRIC_NAMES: readonly MetricName[] = METRICS.map(({ name }) => name);

/** Every metric: the defaults, followed by those computed only on request (CLIP, Design2Code and the reward). */
export const ALL_METRICS: readonly Metric[] = [...DEFAULTS, ...ON_REQUEST];

/** The groups of `evaluation.json`, in order. */
export const GROUPS = [...new Set(ALL_METRICS.flatMap(({ group, standsAlone }) => standsAlone ? [] : group))];

/** A score per metric, or null if it was not computed. On-request metrics appear only if their group has a score. */
export type Scores =
  & Record<typeof DEFAULTS[number]["name"], number | null>
  & Partial<Record<typeof ON_REQUEST[number]["name"], number | null>>;

const NO_SCORES = Object.fromEntries(METRIC_NAMES.map((name) => [name, null])) as Scores;

/** Builds {@link Scores} from a function that returns undefined for a metric that was not requested. */
export function scoresFrom(lookUp: (metric: Metric) => number | null | undefined): Scores {
  // Copying an object of the final shape is several times faster than adding keys one by one.
  const scores = { ...NO_SCORES };
  for (const metric of METRICS) scores[metric.name] = lookUp(metric) ?? null;
  for (const metric of ON_REQUEST) {
    const score = lookUp(metric);
    if (score === undefined) continue;
    for (const { name, group } of ON_REQUEST) if (group === metric.group) scores[name] ??= null;
    scores[metric.name] = score;
  }
  return scores;
}

/** Returns the metrics that have a key in `scores`. */
export function metricsIn(scores: Scores): Metric[] {
  return ALL_METRICS.filter(({ name }) => name in scores);
}

/** Returns the definitions of the named metrics, in table order. */
export function metricDefinitions(names: readonly MetricName[]): Metric[] {
  return ALL_METRICS.filter(({ name }) => names.includes(name));
}

export function readsPages(names: readonly MetricName[]): boolean {
  return metricDefinitions(names).some(({ readsPages }) => readsPages);
}

/** Picks the extra fields that metrics added to a result. */
export function pickExtraFields({ reward_parts }: ExtraFields): ExtraFields {
  return reward_parts ? { reward_parts } : {};
}

/** Scores nested by group, as `evaluation.json` holds them. */
export interface Evaluation extends ExtraFields {
  [group: string]: unknown;
}

/** Nests a result's scores by group. With `only`, the other metrics and their groups are omitted. */
export function toEvaluation(result: { scores: Scores } & ExtraFields, only?: readonly MetricName[]): Evaluation {
  const { scores } = result;
  const evaluation: Evaluation = {};
  const metrics = metricsIn(scores).filter(({ name }) => only?.includes(name) ?? true);
  // If only stand-alone metrics were computed, omit the groups, which would hold nothing but nulls.
  const computed = metricsIn(scores).filter(({ name }) => scores[name] !== null);
  const omitsGroups = computed.length > 0 && computed.every(({ standsAlone }) => standsAlone);
  for (const { group, name, standsAlone } of metrics) {
    if (standsAlone) evaluation[name] = scores[name];
    else if (!omitsGroups) evaluation[group] = { ...evaluation[group] as Partial<Scores>, [name]: scores[name] };
  }
  const hasFields = metrics.some(({ fields, standsAlone }) => fields && standsAlone);
  return hasFields ? { ...evaluation, ...pickExtraFields(result) } : evaluation;
}

/** Returns the scores and fields for code that failed to render, or undefined if none of the metrics defines any. */
export function evaluationOfFailure(metrics: readonly Metric[]): Evaluation | undefined {
  const withFallback = metrics.filter(({ fieldsOfFailure }) => fieldsOfFailure);
  if (withFallback.length === 0) return;
  const parts = withFallback.map(({ name, worst, fieldsOfFailure }) => ({ [name]: worst, ...fieldsOfFailure }));
  return Object.assign({}, ...parts);
}

/** Returns true if the metric's definition has changed since the given version of uieval. */
export function isOutdated({ changedIn }: Metric, profile: string, version: string | null): boolean {
  const since = changedIn?.[profile as Profile];
  return since !== undefined && version !== null && version.localeCompare(since, "en", { numeric: true }) < 0;
}
