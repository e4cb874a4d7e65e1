import { isSameValue, type Value } from "../../stats/values.ts";
import type { ScopedVerdict } from "./candidate.ts";

/** Returns the value that the verdicts agree on. Returns null if they disagree or only score parts. */
export function decide(verdicts: readonly ScopedVerdict[]): Value | null {
  const aboutWhole = verdicts.filter(({ scope }) => scope !== "part");
  const lastOverall = aboutWhole.findLastIndex(({ scope }) => scope === "overall");
  // A verdict marked as overall decides, unless the model says afterwards that it has changed its mind.
  const deciding = aboutWhole.filter(({ scope, isRevision }, i) =>
    lastOverall < 0 || scope === "overall" || i > lastOverall && isRevision
  );
  const current = withoutCorrected(deciding);
  const value = current.find(({ scope }) => scope !== "doubtful")?.value ?? null;
  const agrees = (other: ScopedVerdict) => other.value !== null && isSameValue(other.value, value!);
  return value !== null && current.every(agrees) ? value : null;
}

/** Keeps only the last of several markers, or of several lines with the same label, in each passage. */
function withoutCorrected(verdicts: readonly ScopedVerdict[]): ScopedVerdict[] {
  const later = new Set<string>();
  return verdicts.toReversed().filter(({ value, series, passage }) => {
    const inPassage = series.map((name) => `${passage} ${name}`);
    // A verdict without a value cannot be another part's score, so a later verdict in any passage corrects it.
    const isCorrected = (value === null ? series : inPassage).some((key) => later.has(key));
    for (const key of [...series, ...inPassage]) later.add(key);
    return !isCorrected;
  });
}
