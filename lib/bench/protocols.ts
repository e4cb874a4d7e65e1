import { ValidationError } from "../base/errors.ts";
import type { Profile } from "../metrics/metric.ts";
import { type MetricSelection, selectMetrics } from "../metrics/select.ts";
import type { PresetName } from "../render/settings.ts";
import { PROTOCOLS } from "./defaults.ts";

export type ProtocolName = keyof typeof PROTOCOLS;

interface Chosen {
  protocol?: ProtocolName;
  metrics?: string | readonly string[];
  profile?: Profile;
  preset?: PresetName;
}

/** What was chosen, or else what the protocol sets. Without CLIP's weights, a protocol gives its other metrics. */
export function withProtocol(
  { protocol, ...chosen }: Chosen,
): { selection: MetricSelection; profile: Profile; preset?: PresetName } {
  if (protocol !== undefined && !Object.hasOwn(PROTOCOLS, protocol)) {
    throw new ValidationError(`--protocol ${protocol}: expected ${Object.keys(PROTOCOLS).join(" or ")}`);
  }
  const usual = protocol && PROTOCOLS[protocol];
  const selection = selectMetrics(chosen.metrics ?? usual?.metrics ?? "all");
  if (usual && chosen.metrics === undefined) selection.optional.push("clip");
  return {
    selection,
    profile: chosen.profile ?? (usual ? "reference" : "corrected"),
    preset: chosen.preset ?? usual?.preset,
  };
}
