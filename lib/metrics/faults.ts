import type { Decoded } from "../image/decode.ts";
import type { Comparisons, Pair } from "./comparisons.ts";

/** The notes for each fault of the reference that touched a pair, and that the `corrected` profile would mend. */
export function faultsTouching({ gt, pred, profile }: Pair, files: Decoded[], found: Partial<Comparisons>): string[] {
  if (profile !== "reference") return [];
  const usesContrast = Boolean(found.ContrastDiff ?? found.ContrastLocalDiff);
  const faults: [touched: boolean | undefined, note: string][] = [
    [
      usesContrast && (gt.contrast().darkened || pred.contrast().darkened),
      "resizing lifted white over 1, so the contrast metrics saw an almost black prediction",
    ],
    [found.TextJaccard?.union === 0, "neither image has text, which scores TextJaccard 0"],
    [found.PolarityConsistency?.bothFlat, "both images are flat, which scores PolarityConsistency 0"],
    [files.some(({ transparent }) => transparent), "transparent pixels counted with their hidden colour"],
    [files.some(({ oriented }) => oriented), "EXIF rotation was ignored"],
  ];
  return faults.filter(([touched]) => touched).map(([, note]) => note);
}
