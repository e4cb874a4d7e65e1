// One line with everything that could change a run's numbers, after sacreBLEU's (Post 2018).
import { sha256 } from "../../base/sha256.ts";
import { shortList } from "../../metrics/select.ts";
import { PRESETS, type RenderSettings } from "../../render/settings.ts";
import type { Mode } from "../defaults.ts";
import { computedMetrics } from "./modes.ts";
import type { BenchItem, LoadedBench } from "./summary.ts";

export type SignatureParts = Record<string, string | undefined>;

/** Enough of a hash to tell files apart, as a number, so that 200,000 take no room. */
export function shortHash(hash: string | null | undefined): number | undefined {
  return hash ? parseInt(hash.slice(0, 12), 16) : undefined;
}

/** The `shortHash` of a sample's ground truth, together with the files that its page loaded. */
export function truthHash({ truth, gt_sha256, gt_files }: Pick<BenchItem, "truth" | "gt_sha256" | "gt_files">) {
  return truth ?? shortHash(gt_sha256 && gt_files ? sha256(gt_sha256 + gt_files) : gt_sha256);
}

/** A hash of which ground truth was given which window of its own; undefined if none was. */
function windowsOf(items: readonly BenchItem[]): string | undefined {
  const lines = items.filter(({ window }) => window?.viewport ?? window?.scale).map((item) => {
    const { viewport, scale } = item.window!;
    return [truthHash(item) ?? item.id, viewport?.width, viewport?.height, scale].join(" ");
  });
  return lines.length > 0 ? sha256([...new Set(lines)].sort().join()).slice(0, 8) : undefined;
}

/** A part that had no bearing on the run is left out. */
export function signatureParts(
  { provenance, items }: Pick<LoadedBench, "provenance" | "items">,
  mode: Mode,
): SignatureParts {
  const { version, profile, device, weights, render } = provenance;
  const truths = items.filter(({ repeat }) => !repeat);
  const ofAll = (hashOf: (item: BenchItem) => number | undefined) => {
    const hashes = new Float64Array(truths.map(hashOf).filter((hash) => hash !== undefined)).sort();
    return hashes.length > 0 ? sha256(new Uint8Array(hashes.buffer)).slice(0, 8) : undefined;
  };
  const metrics = computedMetrics(items);
  const networks = Object.entries(weights).sort().join();
  return {
    uieval: version?.replaceAll(", ", "+") ?? "unknown",
    profile,
    metrics: shortList(metrics.map(({ name }) => name)) || "none",
    ...Object.fromEntries(metrics.flatMap(({ name, version }) => version ? [[name, `${version}`]] : [])),
    preset: render ? presetOf(render) : "none",
    browser: render?.browser ?? "none",
    libs: render?.libraries.slice(0, 8),
    assets: render?.assets?.slice(0, 8),
    packages: render?.packages && sha256(render.packages).slice(0, 8),
    window: windowsOf(items),
    weights: networks ? sha256(networks).slice(0, 8) : version ? "none" : "unknown",
    device: device && device !== "cpu" ? device.replaceAll(", ", "+") : undefined,
    mode,
    gt: `${truths.length}-${ofAll(truthHash) ?? "unknown"}`,
    html: ofAll((item) => item.truthPage ?? shortHash(item.pages?.gt_code)),
  };
}

export function signatureOf(parts: SignatureParts): string {
  return Object.entries(parts).flatMap(([name, value]) => value === undefined ? [] : `${name}:${value}`).join("|");
}

/** With whatever overrides it. */
function presetOf({ preset, viewport, scale, selector, background, preflight, fonts }: RenderSettings): string {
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
