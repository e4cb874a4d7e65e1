import { counted } from "../../base/text.ts";
import { computedMetrics, type Outcome } from "./modes.ts";

type Profiled = Pick<Outcome, "status"> & Partial<Outcome> & { profiles_differ?: boolean | null };

export interface ProfileCounts {
  /** How many samples `reference` and `corrected` score differently; null if that is known for none. */
  profiles_differ: number | null;
  /** For how many samples that is not known. Samples that ended in an error are in neither count. */
  profiles_unknown: number;
  /** The same in words, with the flag; empty where no figure depends on the profile. */
  profiles_note: string;
}

export function countProfiles(profile: string, items: readonly Profiled[], metrics = metricsOf(items)): ProfileCounts {
  let [total, differ, unknown] = [0, 0, 0];
  for (const { status, profiles_differ = null } of items) {
    if (status === "error") continue;
    total++;
    if (profiles_differ === null) unknown++;
    else if (profiles_differ) differ++;
  }
  const samples = counted(total, "sample");
  const found = unknown === total
    ? `Whether the profiles differ is not known for ${samples}`
    : `The profiles differ on ${differ} of ${samples}${unknown > 0 ? ` (not known for ${unknown})` : ""}`;
  const hint = profile === "reference"
    ? "--profile corrected fixes the bugs that touch them"
    : "--profile reference gives the published tools' numbers";
  const isUnaffected = total === 0 || metrics.length > 0 && metrics.every(({ standsAlone }) => standsAlone);
  return {
    profiles_differ: unknown < total ? differ : null,
    profiles_unknown: unknown,
    profiles_note: isUnaffected ? "" : differ + unknown > 0 ? `${found}; ${hint}` : found,
  };
}

/** The line that goes beside these samples' figures. It is empty if all ended in an error, or their only score is the reward. */
export function describeProfiles(profile: string, items: readonly Profiled[]): string {
  return countProfiles(profile, items).profiles_note;
}

function metricsOf(items: readonly Profiled[]) {
  return computedMetrics(items as Outcome[]);
}
