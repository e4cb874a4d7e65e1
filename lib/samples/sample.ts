import { sha256 } from "../base/sha256.ts";
import { METRIC_NAMES, type Scores } from "../metrics/table.ts";

/** The ground truth's scores against a black and a white image. */
export interface Fills {
  black: Scores;
  white: Scores;
}

/** What became of one ground truth. */
export interface Sample {
  id: string;
  /** `missing`: the prediction is absent or unreadable. `error`: the sample could not be evaluated. */
  status: "scored" | "missing" | "error";
  /** Why it is missing, or what went wrong. */
  reason: string | null;
  /** Null unless scored. */
  scores: Scores | null;
  /** Null unless missing. */
  fills: Fills | null;
}

/** A fingerprint of a sample's scores and fills, by which `meta.json` vouches for the files beside it. */
export function scoresDigest({ scores, fills }: Pick<Sample, "scores" | "fills">): string {
  return sha256(JSON.stringify([scores, fills?.black, fills?.white].map((set) => METRIC_NAMES.map((m) => set?.[m]))));
}
