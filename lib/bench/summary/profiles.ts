import { counted } from "../../base/text.ts";
import type { Metric } from "../../metrics/metrics.ts";
import type { SampleOutcome } from "./modes.ts";

type Profiled = Pick<SampleOutcome, "status"> & { profiles_differ?: boolean | null };

export interface ProfileCounts {
  /** How many samples score differently under `reference` and `corrected`. Null if unknown for every sample. */
  profiles_differ: number | null;
  /** How many samples this is unknown for. Samples with errors are in neither count. */
  profiles_unknown: number;
  /** The two counts as a sentence, with a hint. Empty if no score depends on the profile. */
  profiles_note: string;
}

export function countProfiles(profile: string, items: readonly Profiled[], metrics: Metric[]): ProfileCounts {
  let [total, differ, unknown] = [0, 0, 0];
  for (const { status, profiles_differ = null } of items) {
    if (status === "error") continue;
    total++;
    if (profiles_differ === null) unknown++;
    else if (profiles_differ) differ++;
  }
  const samples = counted(total, "sample");
  const finding = unknown === total
    ? `Whether the profiles differ is not known for ${samples}`
    : `The profiles differ on ${differ} of ${samples}${unknown > 0 ? ` (not known for ${unknown})` : ""}`;
  const hint = profile === "reference"
    ? "--profile corrected fixes the bugs behind this"
    : "--profile reference gives the published tools' numbers";
  const dependsOnProfile = total > 0 && (metrics.length === 0 || metrics.some(({ standsAlone }) => !standsAlone));
  const note = differ + unknown > 0 ? `${finding}; ${hint}` : finding;
  return {
    profiles_differ: unknown < total ? differ : null,
    profiles_unknown: unknown,
    profiles_note: dependsOnProfile ? note : "",
  };
}
