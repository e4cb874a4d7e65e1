import { isSameValue, type Value } from "../../stats/values.ts";
import type { Verdict } from "./candidate.ts";

/** The value that some verdicts give together. Null if none is about the whole, or if they disagree. */
export function decide(verdicts: readonly Verdict[]): Value | null {
  const aboutWhole = verdicts.filter(({ scope }) => scope !== "part");
  const lastOverall = aboutWhole.findLastIndex(({ scope }) => scope === "overall");
  // A verdict marked as overall decides, unless the model says afterwards that it has changed its mind.
  const deciding = aboutWhole.filter(({ scope, isRevision }, i) =>
    lastOverall < 0 || scope === "overall" || i > lastOverall && isRevision
  );
  const current = withoutCorrected(deciding);
  const value = current.find(({ scope }) => scope !== "doubtful")?.value ?? null;
  const agrees = (other: Verdict) => other.value !== null && isSameValue(other.value, value!);
  return value !== null && current.every(agrees) ? value : null;
}

/** Of several markers, or several lines with one label, only the last counts. */
function withoutCorrected(verdicts: readonly Verdict[]): Verdict[] {
  const later = new Set<string>();
  return verdicts.toReversed().filter(({ value, series, passage }) => {
    const inPassage = series.map((name) => `${passage} ${name}`);
    // One without a value can't be another part's score, so it gives way wherever it stands.
    const isCorrected = (value === null ? series : inPassage).some((key) => later.has(key));
    for (const key of [...series, ...inPassage]) later.add(key);
    return !isCorrected;
  });
}
