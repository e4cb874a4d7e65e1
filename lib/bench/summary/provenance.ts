import { ValidationError } from "../../base/errors.ts";
import { sha256 } from "../../base/sha256.ts";
import { nameSome } from "../../base/text.ts";
import { ALL_METRICS, isOutdated } from "../../metrics/metrics.ts";
import { hasScore } from "../result.ts";
import type { BenchItem } from "./summary.ts";
import type { RenderSettings } from "../../render/settings.ts";

/** What produced some scores. The Python tool leaves no record of its version, device or weights. */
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
 * The provenance of scores that share a table, each part named for messages. Versions and devices are listed.
 * Different profiles, render settings or weights for one network are a ValidationError that ends with `hint`.
 */
export function commonProvenance(parts: Iterable<[name: string, Provenance]>, hint: string): Provenance {
  const first = new Map<string, { name: string; value: string }>();
  const agree = (what: string, name: string, value: string) => {
    const earlier = first.get(what) ?? { name, value };
    first.set(what, earlier);
    if (earlier.value === value) return value;
    throw new ValidationError(
      `cannot mix ${what}: ${earlier.name} has ${earlier.value}, but ${name} has ${value}. ${hint}`,
    );
  };
  let profile = PYTHON_TOOL.profile;
  const [versions, devices] = [new Set<string | null>(), new Set<string | null>()];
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
  return {
    version: listed(versions),
    profile,
    device: listed(devices),
    weights: Object.fromEntries(weights),
    ...render && { render },
  };
}

function listed(values: Set<string | null>): string | null {
  return [...values].some(Boolean) ? [...values].map((value) => value ?? "unknown").sort().join(", ") : null;
}

/** Why these samples can't share a mean, if a metric was redefined between the versions that scored them. */
export function mixedDefinitions(samples: readonly BenchItem[]): string | null {
  for (const metric of ALL_METRICS.filter(({ changedIn }) => changedIn)) {
    const having = samples.filter((sample) => hasScore(sample, metric));
    const old = having.filter(({ profile, version = null }) => isOutdated(metric, profile, version));
    if (old.length === 0 || old.length === having.length) continue;
    const ids = nameSome(old.map(({ id }) => id), 5);
    return `uieval ${old[0].version} defined ${metric.name} otherwise, and scored ${ids}. Score those again`;
  }
  return null;
}
