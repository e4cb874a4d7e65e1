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

const LIST = [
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

export type MetricName = typeof LIST[number]["name"] | typeof ON_REQUEST[number]["name"];
export type Metric = MetricDefinition<MetricName>;

/** The twelve, which every file and table has, in their order. */
export const METRICS: readonly Metric[] = LIST;
export const METRIC_NAMES: readonly MetricName[] = METRICS.map(({ name }) => name);

/** Those and the ones that are computed on request, which follow them. */
export const ALL_METRICS: readonly Metric[] = [...LIST, ...ON_REQUEST];

/** The groups of `evaluation.json`, in its order. */
export const GROUPS = [...new Set(ALL_METRICS.flatMap(({ group, standsAlone }) => standsAlone ? [] : group))];

/** A score for each metric; null where it was not computed. Those on request are there only if one of their group was. */
export type Scores =
  & Record<typeof LIST[number]["name"], number | null>
  & Partial<Record<typeof ON_REQUEST[number]["name"], number | null>>;

const NO_SCORES = Object.fromEntries(METRIC_NAMES.map((name) => [name, null])) as Scores;

/** Builds {@link Scores} from a lookup, which gives undefined for a metric that was not asked for. */
export function scoresFrom(lookUp: (metric: Metric) => number | null | undefined): Scores {
  // Copying an object of the final shape is several times quicker than growing one.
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

/** The metrics that some scores have a place for. */
export function metricsIn(scores: Scores): Metric[] {
  return ALL_METRICS.filter(({ name }) => name in scores);
}

/** The definitions of some metrics, in the order of the tables. */
export function definitionsOf(names: readonly MetricName[]): Metric[] {
  return ALL_METRICS.filter(({ name }) => names.includes(name));
}

export function readsPages(names: readonly MetricName[]): boolean {
  return definitionsOf(names).some(({ readsPages }) => readsPages);
}

/** Of a result, only what its metrics added. */
export function extraFieldsOf({ reward_parts }: ExtraFields): ExtraFields {
  return reward_parts ? { reward_parts } : {};
}

/** Scores nested by group, as `evaluation.json` holds them. */
export interface Evaluation extends ExtraFields {
  [group: string]: unknown;
}

/** With `only`, the other metrics and their groups are left out. */
export function toEvaluation(result: { scores: Scores } & ExtraFields, only?: readonly MetricName[]): Evaluation {
  const { scores } = result;
  const evaluation: Evaluation = {};
  const metrics = metricsIn(scores).filter(({ name }) => only?.includes(name) ?? true);
  // A metric that stands alone, and is the only one with a score, goes without the twelve's nulls.
  const computed = metricsIn(scores).filter(({ name }) => scores[name] !== null);
  const isAlone = computed.length > 0 && computed.every(({ standsAlone }) => standsAlone);
  for (const { group, name, standsAlone } of metrics) {
    if (standsAlone) evaluation[name] = scores[name];
    else if (!isAlone) evaluation[group] = { ...evaluation[group] as Partial<Scores>, [name]: scores[name] };
  }
  return metrics.some(({ fields }) => fields) ? { ...evaluation, ...extraFieldsOf(result) } : evaluation;
}

/** The scores and fields with which some metrics answer code that gives no picture; undefined if none does. */
export function evaluationOfFailure(metrics: readonly Metric[]): Evaluation | undefined {
  const answering = metrics.filter(({ fieldsOfFailure }) => fieldsOfFailure);
  if (answering.length === 0) return;
  return Object.assign(
    {},
    ...answering.map(({ name, worst, fieldsOfFailure }) => ({ [name]: worst, ...fieldsOfFailure })),
  );
}

/** Whether a version of uieval defined a metric otherwise than this one does. */
export function isOutdated({ changedIn }: Metric, profile: string, version: string | null): boolean {
  const since = changedIn?.[profile as Profile];
  return since !== undefined && version !== null && version.localeCompare(since, "en", { numeric: true }) < 0;
}
