// Builds the signature: one line with everything that could change a run's numbers, as in sacreBLEU (Post 2018).
import { sha256 } from "../../base/sha256.ts";
import { isOutdated, type Metric } from "../../metrics/metrics.ts";
import { formatMetricsFlag } from "../../metrics/select.ts";
import { PRESETS, type RenderSettings } from "../../render/settings.ts";
import type { Mode } from "../defaults.ts";
import { hasScore } from "../result.ts";
import { computedMetrics } from "./modes.ts";
import type { BenchItem, LoadedBench } from "./summary.ts";

export type SignatureParts = Record<string, string | undefined>;

/** Converts the start of a hash to a number, which is enough to tell files apart and saves memory in large runs. */
export function shortHash(hash: string | null | undefined): number | undefined {
  return hash ? parseInt(hash.slice(0, 12), 16) : undefined;
}

/** Returns the `shortHash` of a sample's ground truth together with the files that its page loaded. */
export function truthHash({ truth, gt_sha256, gt_files }: Pick<BenchItem, "truth" | "gt_sha256" | "gt_files">) {
  return truth ?? shortHash(gt_sha256 && gt_files ? sha256(gt_sha256 + gt_files) : gt_sha256);
}

/** Hashes the per-sample windows with their ground truths. Returns undefined if no sample has one. */
function hashWindows(items: readonly BenchItem[]): string | undefined {
  const lines = items.filter(({ window }) => window?.viewport ?? window?.scale).map((item) => {
    const { viewport, scale } = item.window!;
    return [truthHash(item) ?? item.id, viewport?.width, viewport?.height, scale].join(" ");
  });
  return lines.length > 0 ? sha256([...new Set(lines)].sort().join()).slice(0, 8) : undefined;
}

/** Returns the metric's versions among some samples. A score from before its `changedIn` has the previous version. */
function versionsIn(items: readonly BenchItem[], metric: Metric): string {
  const versions = items.filter((item) => hasScore(item, metric))
    .map(({ profile, version = null }) => metric.version! - Number(isOutdated(metric, profile, version)));
  return [...new Set(versions)].sort().join("+") || `${metric.version}`;
}

/** Returns the parts of a run's signature. Parts that did not affect the run are undefined. */
export function signatureParts({ provenance, items }: LoadedBench, mode: Mode): SignatureParts {
  const { version, profile, device, weights, render } = provenance;
  const truths = items.filter(({ repeat }) => !repeat);
  const hashAll = (getHash: (item: BenchItem) => number | undefined) => {
    const hashes = new Float64Array(truths.map(getHash).filter((hash) => hash !== undefined)).sort();
    return hashes.length > 0 ? sha256(new Uint8Array(hashes.buffer)).slice(0, 8) : undefined;
  };
  const metrics = computedMetrics(items);
  const networks = Object.entries(weights).sort().join();
  const revisions = (items.find(({ rounds }) => rounds)?.rounds?.length ?? 1) - 1;
  const noWeights = version ? "none" : "unknown";
  return {
    uieval: version?.replaceAll(", ", "+") ?? "unknown",
    profile,
    metrics: formatMetricsFlag(metrics.map(({ name }) => name)) || "none",
    ...Object.fromEntries(
      metrics.filter(({ version }) => version).map((metric) => [metric.name, versionsIn(items, metric)]),
    ),
    preset: render ? describePreset(render) : "none",
    browser: render?.browser ?? "none",
    libs: render?.libraries.slice(0, 8),
    assets: render?.assets?.slice(0, 8),
    packages: render?.packages && sha256(render.packages).slice(0, 8),
    window: hashWindows(items),
    weights: networks ? sha256(networks).slice(0, 8) : noWeights,
    device: device && device !== "cpu" ? device.replaceAll(", ", "+") : undefined,
    mode,
    revisions: revisions > 0 ? `${revisions}` : undefined,
    gt: `${truths.length}-${hashAll(truthHash) ?? "unknown"}`,
    html: hashAll((item) => item.truthPage ?? shortHash(item.pages?.gt_code)),
  };
}

export function formatSignature(parts: SignatureParts): string {
  return Object.entries(parts).flatMap(([name, value]) => value === undefined ? [] : `${name}:${value}`).join("|");
}

/** Returns the preset's name, followed by the settings that override it. */
function describePreset({ preset, viewport, scale, selector, background, preflight, fonts }: RenderSettings): string {
  return [
    preset,
    viewport,
    scale !== 1 && `scale=${scale}`,
    selector && `selector=${selector}`,
    background !== PRESETS[preset]?.background && `background=${background}`,
    preflight && "preflight",
    fonts === "system" && "system-fonts",
  ].filter(Boolean).join("+").replace(/[\s|]/g, encodeURIComponent);
}
