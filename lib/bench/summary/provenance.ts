import { ValidationError } from "../../base/errors.ts";
import { sha256 } from "../../base/sha256.ts";
import { listNames } from "../../base/text.ts";
import { ALL_METRICS, isOutdated } from "../../metrics/metrics.ts";
import { hasScore } from "../result.ts";
import type { BenchItem } from "./summary.ts";
import type { RenderSettings } from "../../render/settings.ts";

/** The software and settings behind some scores. widget2code-bench records no version, device or weights. */
export interface Provenance {
  version: string | null;
  profile: string;
  device: string | null;
  /** The hash of each network's weights. */
  weights: Record<string, string>;
  /** How code was rendered, if any was. */
  render?: RenderSettings & { assets?: string };
}

export const PYTHON_TOOL: Provenance = { version: null, profile: "reference", device: null, weights: {} };

/**
 * Merges the provenance of scores that share a table; each part has a name for messages. Differing versions and devices
 * are listed. Differing profiles, render settings or weights throw a ValidationError that ends with `hint`.
 */
export function commonProvenance(parts: Iterable<[name: string, Provenance]>, hint: string): Provenance {
  const first = new Map<string, { name: string; value: string }>();
  const agree = (what: string, name: string, value: string) => {
    const earlier = first.get(what) ?? { name, value };
    first.set(what, earlier);
    if (earlier.value === value) return value;
    const difference = `${earlier.name} has ${earlier.value}, but ${name} has ${value}`;
    throw new ValidationError(`cannot mix ${what}: ${difference}. ${hint}`);
  };
  let profile = PYTHON_TOOL.profile;
  const versions = new Set<string | null>();
  const devices = new Set<string | null>();
  let render: RenderSettings | undefined;
  const weights = new Map<string, string>();
  for (const [name, part] of parts) {
    profile = agree("profiles", name, part.profile);
    for (const [net, hash] of Object.entries(part.weights)) weights.set(net, agree(`${net} weights`, name, hash));
    if (part.render && part.render !== render) {
      const packages = part.render.packages && `the set ${sha256(part.render.packages).slice(0, 8)}`;
      for (const [setting, value] of Object.entries({ assets: undefined, ...part.render, packages })) {
        agree(`renders of different ${setting} settings`, name, `${value ?? "the default"}`);
      }
      render = part.render;
    }
    versions.add(part.version);
    devices.add(part.device);
  }
  const common = { version: listed(versions), profile, device: listed(devices), weights: Object.fromEntries(weights) };
  return { ...common, ...render && { render } };
}

/**
 * Returns the versions and the devices that scored these samples, which are not those of the run if it reused scores.
 * Leaves out either unless every sample records it.
 */
export function scoredBy(samples: readonly BenchItem[]): Partial<Provenance> {
  return Object.fromEntries((["version", "device"] as const).flatMap((key) => {
    const values = new Set(samples.map((sample) => sample[key] ?? null));
    return values.size === 0 || values.has(null) ? [] : [[key, listed(values)]];
  }));
}

function listed(values: Set<string | null>): string | null {
  return [...values].some(Boolean) ? [...values].map((value) => value ?? "unknown").sort().join(", ") : null;
}

/** Returns an error message if a metric was redefined between the versions that scored these samples. */
export function mixedDefinitions(samples: readonly BenchItem[]): string | null {
  for (const metric of ALL_METRICS.filter(({ changedIn }) => changedIn)) {
    const scored = samples.filter((sample) => hasScore(sample, metric));
    const old = scored.filter(({ profile, version = null }) => isOutdated(metric, profile, version));
    if (old.length === 0 || old.length === scored.length) continue;
    const ids = `${listNames(old.map(({ id }) => id), 5)} ${old.length > 1 ? "were" : "was"}`;
    return `${ids} scored by uieval ${old[0].version}, which defined ${metric.name} differently. Score those again`;
  }
  return null;
}
