import { ValidationError } from "../base/errors.ts";
import { ALL_WEIGHT_NAMES, type WeightName } from "../nets/weights/catalog.ts";
import { type FindOptions, findWeights, type WeightFiles } from "../nets/weights/find-weights.ts";
import type { Need } from "./metric.ts";
import { ALL_METRICS, GROUPS, type Metric, METRIC_NAMES, type MetricName, METRICS } from "./metrics.ts";

export interface MetricSelection {
  /** The selected metrics, in table order. */
  metrics: MetricName[];
  /** The metrics selected only by `available` or `design2code`. They are skipped if their weights are unavailable. */
  optional: MetricName[];
}

const defaultsWhere = (test: (metric: Metric) => boolean) => METRICS.filter(test).map(({ name }) => name);

const ALL_NAMES = ALL_METRICS.map(({ name }) => name);

/** Returns a group's metrics. A group that has default metrics expands to those alone. */
function inGroup(group: string): MetricName[] {
  const candidates = METRICS.some((metric) => metric.group === group) ? METRICS : ALL_METRICS;
  return candidates.filter((metric) => metric.group === group).map(({ name }) => name);
}

const SETS: Record<string, readonly MetricName[]> = {
  all: METRIC_NAMES,
  available: METRIC_NAMES,
  fast: defaultsWhere(({ needs }) => needs === null),
  ...Object.fromEntries(GROUPS.map((group) => [group.toLowerCase().replace(/score$/, ""), inGroup(group)])),
  clip: ["clip"],
  reward: ["reward"],
  text: defaultsWhere(({ needs }) => needs === "ocr"),
  ...Object.fromEntries(METRICS.flatMap(({ alias, name }) => alias ? [[alias, [name]]] : [])),
};

const normalise = (word: string) => word.toLowerCase().replace(/[_-]/g, "");

const WORDS = new Map<string, readonly MetricName[]>([
  // `text` and `clip` name other metrics, so Design2Code's Text and CLIP need their group as a prefix.
  ...ALL_METRICS.flatMap(({ name, group, shortNames = [] }) =>
    [name, `${group}.${name}`, ...shortNames].map((word) => [normalise(word), [name]] as const)
  ),
  ...METRICS.map(({ group }) => [group.toLowerCase(), defaultsWhere((metric) => metric.group === group)] as const),
  ...Object.entries(SETS),
]);

/** Returns the metrics that one word of `--metrics` selects, or undefined for an unknown word. */
export function metricsNamed(word: string): readonly MetricName[] | undefined {
  return WORDS.get(normalise(word));
}

const NO_REWARD_V1 =
  "--metrics: reward-v1 was removed in uieval 0.4.0. Use reward, which is now version 2, and score " +
  "again any run that you compare with. To finish a training run on version 1, keep using uieval 0.3.0";

/** Parses `--metrics`: a comma-separated list of metrics, groups and short names. Case and underscores are ignored. */
export function selectMetrics(list: string | readonly string[]): MetricSelection {
  const words = [list].flat().flatMap((part) => part.split(/[,\s]+/)).filter((word) => word !== "");
  if (words.length === 0) throw invalidList("the list is empty");
  const expand = (words: string[]) =>
    new Set(words.flatMap((word) => {
      const metrics = metricsNamed(word);
      if (normalise(word) === "rewardv1") throw new ValidationError(NO_REWARD_V1);
      if (!metrics) throw invalidList(`there is no metric ${word}`);
      return metrics;
    }));
  const all = expand(words);
  const required = expand(words.filter((word) => !/^(available|design2code)$/.test(normalise(word))));
  const metrics = ALL_NAMES.filter((name) => all.has(name));
  return { metrics, optional: metrics.filter((name) => !required.has(name)) };
}

function invalidList(problem: string): ValidationError {
  return new ValidationError(
    `--metrics: ${problem}. Choose from ${Object.keys(SETS).join(", ")}, or by name: ${METRIC_NAMES.join(", ")}`,
  );
}

const NEEDS: Record<WeightName, Need> = { vgg16: "lpips", craft: "ocr", english_g2: "ocr", clip: "clip" };

export interface WeightedMetrics {
  /** The metrics that can be scored. */
  metrics: MetricName[];
  /** The weight files that those metrics need, for `loadTensors`. */
  files: WeightFiles;
  /** The files' hashes by network name, as stored in records. */
  hashes: Record<string, string>;
}

/** Returns the metrics that need a network. */
export function metricsNeeding(network: WeightName): MetricName[] {
  return ALL_METRICS.filter(({ needs }) => needs === NEEDS[network]).map(({ name }) => name);
}

/**
 * Finds the weights that `metrics` need, downloading them if necessary. An `optional` metric whose weights are
 * unavailable is skipped with a warning. For any other metric, missing weights throw a ValidationError.
 */
export async function findMetricWeights(
  { metrics, optional = [] }: { metrics: readonly MetricName[]; optional?: readonly MetricName[] },
  options: FindOptions = {},
): Promise<WeightedMetrics> {
  const networksFor = (names: readonly MetricName[]) =>
    ALL_WEIGHT_NAMES.filter((network) => metricsNeeding(network).some((name) => names.includes(name)));
  const search = await findWeights(networksFor(metrics), options);
  const unavailable = metrics.filter((name) =>
    search.missing.some((weights) => metricsNeeding(weights.name).includes(name))
  );
  const scorable = metrics.filter((name) => !unavailable.includes(name));
  const reasons = search.missing.map(({ reason }) => `\n  ${reason}`).join("");
  const what = `${unavailable.join(", ")}, as these weights are missing:${reasons}`;
  if (unavailable.some((name) => !optional.includes(name))) {
    const clipFlag = search.missing.some(({ name }) => name === "clip") ? " --clip" : "";
    throw new ValidationError(
      `cannot score ${what}\n\`uieval models pull${clipFlag} --to DIR\` downloads them on a machine with internet. ` +
        `To score without them, pass --metrics ${formatMetricsFlag(scorable) || "fast"} (or --metrics available).`,
    );
  }
  if (unavailable.length > 0) options.reporter?.log("warn", `leaving out ${what}`);
  const used = networksFor(scorable).flatMap((network) => search.files[network] ?? []);
  return {
    metrics: scorable,
    files: Object.fromEntries(used.map((file) => [file.name, file])),
    hashes: Object.fromEntries(used.map(({ name, sha256 }) => [name, sha256])),
  };
}

/** Returns a short `--metrics` value that selects these metrics. */
export function formatMetricsFlag(names: readonly string[]): string {
  let remaining = names;
  const sets = ["all", "fast", "design2code"].filter((word) => {
    const isWhole = SETS[word].every((name) => remaining.includes(name));
    if (isWhole) remaining = remaining.filter((name) => !SETS[word].includes(name as MetricName));
    return isWhole;
  });
  return [...sets, ...remaining.map((name) => /^(Text|CLIP)$/.test(name) ? `design2code.${name}` : name)].join(",");
}
