import { ValidationError } from "../base/errors.ts";
import { WEIGHT_NAMES, type WeightName } from "../nets/weights/catalog.ts";
import { type FindOptions, findWeights, type WeightFiles } from "../nets/weights/find-weights.ts";
import { type MetricName, METRICS, type Need } from "./table.ts";

const NEEDS: Record<WeightName, Need> = { vgg16: "lpips", craft: "ocr", english_g2: "ocr" };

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
  return METRICS.filter(({ needs }) => needs === NEEDS[network]).map(({ name }) => name);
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
    WEIGHT_NAMES.filter((network) => metricsNeeding(network).some((name) => names.includes(name)));
  const found = await findWeights(networksOf(metrics), options);
  const lost = metrics.filter((name) => found.missing.some((weights) => metricsNeeding(weights.name).includes(name)));
  const kept = metrics.filter((name) => !lost.includes(name));
  const what = `${lost.join(", ")}, for want of weights:${found.missing.map(({ reason }) => `\n  ${reason}`).join("")}`;
  if (lost.some((name) => !optional.includes(name))) {
    throw new ValidationError(
      `cannot score ${what}\n\`uieval models pull --to DIR\` fetches them on a machine with internet. To do without, ` +
        `pass --metrics ${shortList(kept)} (or --metrics available).`,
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

function shortList(names: readonly MetricName[]): string {
  const fast = METRICS.filter(({ needs }) => needs === null).map(({ name }) => name);
  if (names.length > 0 && !fast.every((name) => names.includes(name))) return names.join(",");
  return ["fast", ...names.filter((name) => !fast.includes(name))].join(",");
}
