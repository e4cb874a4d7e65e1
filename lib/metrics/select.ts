import { ValidationError } from "../base/errors.ts";
import { ALL_WEIGHT_NAMES, type WeightName } from "../nets/weights/catalog.ts";
import { type FindOptions, findWeights, type WeightFiles } from "../nets/weights/find-weights.ts";
import type { Need } from "./metric.ts";
import { ALL_METRICS, GROUPS, type Metric, METRIC_NAMES, type MetricName, METRICS } from "./metrics.ts";

export interface MetricSelection {
  /** In the order of the tables. */
  metrics: MetricName[];
  /** Those that only `available` or `design2code` asked for: they may be left out if their network can't be had. */
  optional: MetricName[];
}

const where = (test: (metric: Metric) => boolean) => METRICS.filter(test).map(({ name }) => name);

const ALL_NAMES = ALL_METRICS.map(({ name }) => name);

/** A group of the twelve stands for those alone. */
function inGroup(group: string): MetricName[] {
  return (METRICS.some((one) => one.group === group) ? METRICS : ALL_METRICS).filter((one) => one.group === group).map((
    { name },
  ) => name);
}

const SETS: Record<string, readonly MetricName[]> = {
  all: METRIC_NAMES,
  available: METRIC_NAMES,
  fast: where(({ needs }) => needs === null),
  ...Object.fromEntries(
    GROUPS.map((group) => [group.toLowerCase().replace(/score$/, ""), inGroup(group)]),
  ),
  clip: ["clip"],
  reward: ["reward"],
  text: where(({ needs }) => needs === "ocr"),
  ...Object.fromEntries(METRICS.flatMap(({ alias, name }) => alias ? [[alias, [name]]] : [])),
};

const plain = (word: string) => word.toLowerCase().replace(/[_-]/g, "");

const WORDS = new Map<string, readonly MetricName[]>([
  // `text` and `clip` mean others, so Design2Code's Text and CLIP go by their group.
  ...ALL_METRICS.flatMap(({ name, group, shortNames = [] }) =>
    [name, `${group}.${name}`, ...shortNames].map((word) => [plain(word), [name]] as const)
  ),
  ...METRICS.map(({ group }) => [group.toLowerCase(), where((metric) => metric.group === group)] as const),
  ...Object.entries(SETS),
]);

/** The metrics that one word of `--metrics` stands for, if any. */
export function metricsNamed(word: string): readonly MetricName[] | undefined {
  return WORDS.get(plain(word));
}

/** Reads `--metrics`: a comma list, in any case and with or without underscores, of metric names, groups and short names. */
export function selectMetrics(list: string | readonly string[]): MetricSelection {
  const words = [list].flat().flatMap((part) => part.split(/[,\s]+/)).filter((word) => word !== "");
  if (words.length === 0) throw refusal("the list is empty");
  const named = (words: string[]) =>
    new Set(words.flatMap((word) => {
      const metrics = metricsNamed(word);
      if (!metrics) throw refusal(`there is no metric ${word}`);
      return metrics;
    }));
  const all = named(words);
  const required = named(words.filter((word) => !/^(available|design2code)$/.test(plain(word))));
  const metrics = ALL_NAMES.filter((name) => all.has(name));
  return { metrics, optional: metrics.filter((name) => !required.has(name)) };
}

function refusal(problem: string): ValidationError {
  return new ValidationError(
    `--metrics: ${problem}. Choose from ${Object.keys(SETS).join(", ")}, or by name: ${METRIC_NAMES.join(", ")}`,
  );
}

const NEEDS: Record<WeightName, Need> = { vgg16: "lpips", craft: "ocr", english_g2: "ocr", clip: "clip" };

export interface WeightedMetrics {
  /** The metrics that can be scored. */
  metrics: MetricName[];
  /** The files that they need, for `loadTensors`. */
  files: WeightFiles;
  /** Those files' hashes by network name, as records hold them. */
  hashes: Record<string, string>;
}

/** The metrics that can't do without a network. */
export function metricsNeeding(network: WeightName): MetricName[] {
  return ALL_METRICS.filter(({ needs }) => needs === NEEDS[network]).map(({ name }) => name);
}

/**
 * Finds the weights that `metrics` need, downloading them if it must. An `optional` metric whose weights can't be had
 * is left out, with a warning; for any other, that is a ValidationError.
 */
export async function weightsFor(
  { metrics, optional = [] }: { metrics: readonly MetricName[]; optional?: readonly MetricName[] },
  options: FindOptions = {},
): Promise<WeightedMetrics> {
  const networksOf = (names: readonly MetricName[]) =>
    ALL_WEIGHT_NAMES.filter((network) => metricsNeeding(network).some((name) => names.includes(name)));
  const found = await findWeights(networksOf(metrics), options);
  const lost = metrics.filter((name) => found.missing.some((weights) => metricsNeeding(weights.name).includes(name)));
  const kept = metrics.filter((name) => !lost.includes(name));
  const what = `${lost.join(", ")}, as these weights are missing:${
    found.missing.map(({ reason }) => `\n  ${reason}`).join("")
  }`;
  if (lost.some((name) => !optional.includes(name))) {
    throw new ValidationError(
      `cannot score ${what}\n\`uieval models pull${
        found.missing.some(({ name }) => name === "clip") ? " --clip" : ""
      } --to DIR\` fetches them on a machine with internet. To do without, ` +
        `pass --metrics ${shortList(kept) || "fast"} (or --metrics available).`,
    );
  }
  if (lost.length > 0) options.reporter?.log("warn", `leaving out ${what}`);
  const used = networksOf(kept).flatMap((network) => found.files[network] ?? []);
  return {
    metrics: kept,
    files: Object.fromEntries(used.map((file) => [file.name, file])),
    hashes: Object.fromEntries(used.map(({ name, sha256 }) => [name, sha256])),
  };
}

/** The fewest words that ask for these metrics. */
export function shortList(names: readonly string[]): string {
  let left = names;
  const sets = ["all", "fast", "design2code"].filter((word) => {
    const isWhole = SETS[word].every((name) => left.includes(name));
    if (isWhole) left = left.filter((name) => !SETS[word].includes(name as MetricName));
    return isWhole;
  });
  return [...sets, ...left.map((name) => /^(Text|CLIP)$/.test(name) ? `design2code.${name}` : name)].join(",");
}
