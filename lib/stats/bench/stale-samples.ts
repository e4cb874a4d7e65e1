import type { FoundSample } from "./resolve-sample.ts";

/** The samples whose prediction is no longer what their evaluation files describe. */
export interface StaleSamples {
  /** Missing when they were evaluated, and there now. */
  appeared: FoundSample[];
  /** Scored, and gone now. If all are gone, the scores were copied without their images, and none is listed. */
  vanished: FoundSample[];
  /** With other bytes than `meta.json` recorded. */
  changed: FoundSample[];
}

export function staleSamples(found: readonly FoundSample[]): StaleSamples {
  const scored = found.filter(({ sample }) => sample.status === "scored");
  const gone = scored.filter(({ sample }) => !sample.pred_image);
  return {
    appeared: found.filter(({ sample, meta }) => sample.status === "missing" && sample.pred_image && !meta?.pred_image),
    vanished: gone.length < scored.length ? gone : [],
    changed: found.filter(({ outdated }) => outdated),
  };
}
