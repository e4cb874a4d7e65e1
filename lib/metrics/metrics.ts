import { PALETTE_DISTANCE, VIBRANCY } from "./colour.ts";
import { CONTRAST, LOCAL_CONTRAST } from "./contrast.ts";
import { GEOMETRY } from "./geometry.ts";
import { AREA_RATIO, CONTENT_ASPECT, MARGIN_ASYMMETRY } from "./layout.ts";
import { LPIPS } from "./lpips.ts";
import type { MetricDefinition, Profile } from "./metric.ts";
import { POLARITY } from "./polarity.ts";
import { SSIM } from "./ssim.ts";
import { TEXT_JACCARD } from "./text.ts";
import { CLIP } from "./clip.ts";
import { DESIGN2CODE } from "./design2code/metrics.ts";
import { REWARD, type RewardParts } from "./reward/reward.ts";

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

export function readsPages(names: readonly MetricName[]): boolean {
  return ALL_METRICS.some(({ name, readsPages }) => readsPages && names.includes(name));
}

/** Scores nested by group, as `evaluation.json` holds them. */
export interface Evaluation {
  reward?: number | null;
  reward_parts?: RewardParts;
  [group: string]: unknown;
}

/** With `only`, the other metrics and their groups are left out. */
export function toEvaluation(
  { scores, reward_parts }: { scores: Scores; reward_parts?: RewardParts },
  only?: readonly MetricName[],
): Evaluation {
  const evaluation: Evaluation = {};
  const metrics = metricsIn(scores).filter(({ name }) => only?.includes(name) ?? true);
  // A reward that is alone goes without the twelve's nulls.
  const isAlone = metricsIn(scores).every(({ name, standsAlone }) => standsAlone || scores[name] === null) &&
    typeof scores.reward === "number";
  for (const { group, name, standsAlone } of metrics) {
    if (standsAlone) evaluation[name] = scores[name];
    else if (!isAlone) evaluation[group] = { ...evaluation[group] as Partial<Scores>, [name]: scores[name] };
  }
  return "reward" in evaluation && reward_parts ? { ...evaluation, reward_parts } : evaluation;
}

/** Whether a version of uieval defined a metric otherwise than this one does. */
export function isOutdated({ changedIn }: Metric, profile: string, version: string | null): boolean {
  const since = changedIn?.[profile as Profile];
  return since !== undefined && version !== null && version.localeCompare(since, "en", { numeric: true }) < 0;
}
