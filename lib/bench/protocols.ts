import { ValidationError } from "../base/errors.ts";
import type { Profile } from "../metrics/metric.ts";
import { type MetricSelection, selectMetrics } from "../metrics/select.ts";
import type { PresetName } from "../render/settings.ts";
import { PROTOCOLS } from "./defaults.ts";

export type ProtocolName = keyof typeof PROTOCOLS;

interface ProtocolOptions {
  protocol?: ProtocolName;
  metrics?: string | readonly string[];
  profile?: Profile;
  preset?: PresetName;
}

/** Resolves the metrics, profile and preset, with the protocol's as defaults. A protocol's CLIP is optional. */
export function withProtocol(
  { protocol, ...options }: ProtocolOptions,
): { selection: MetricSelection; profile: Profile; preset?: PresetName } {
  if (protocol !== undefined && !Object.hasOwn(PROTOCOLS, protocol)) {
    throw new ValidationError(`--protocol ${protocol}: expected ${Object.keys(PROTOCOLS).join(" or ")}`);
  }
  const defaults = protocol && PROTOCOLS[protocol];
  const selection = selectMetrics(options.metrics ?? defaults?.metrics ?? "all");
  if (defaults && options.metrics === undefined) selection.optional.push("clip");
  return {
    selection,
    profile: options.profile ?? (defaults ? "reference" : "corrected"),
    preset: options.preset ?? defaults?.preset,
  };
}
