// Finds the samples that needed a library that the renderer lacks, so that summaries and gates can name them.
import { groupBy } from "../../base/group-by.ts";
import { counted, listNames } from "../../base/text.ts";
import { libraryName } from "../../render/unsupported.ts";
import type { BenchItem } from "./summary.ts";

function blockedRequests({ blocked, renders }: BenchItem): string[] {
  return blocked ?? renders?.pred?.unsupported ?? [];
}

export function isScoredWithoutLibrary(sample: BenchItem): boolean {
  return sample.status === "scored" && !sample.error_code && blockedRequests(sample).length > 0;
}

/** The two effects of a missing library, each with a test and a message. */
export const MISSING_LIBRARY_CASES = [
  {
    test: ({ error_code }: BenchItem) => error_code === "unsupported",
    text: (count: string) => `${count} failed to render because of a missing library`,
  },
  {
    test: isScoredWithoutLibrary,
    text: (count: string) => `${count} rendered without a required library`,
  },
];

/** Lists the libraries that these samples needed, most common first. */
export function missingLibraries(samples: readonly BenchItem[]): string {
  const names = groupBy(samples.flatMap((sample) => blockedRequests(sample).map(libraryName)), (name) => name);
  const ranked = [...names].sort(([a, as], [b, bs]) => bs.length - as.length || (a < b ? -1 : 1));
  return listNames(ranked.map(([name]) => name), 5);
}

/** Returns footnotes for a table, and the number of samples that failed to render for lack of a library. */
export function missingLibraryNotes(
  run: string,
  samples: readonly BenchItem[],
): { unsupported: number; notes: string[] } {
  const cases = MISSING_LIBRARY_CASES.map(({ test, text }) => ({ text, samples: samples.filter(test) }));
  const notes = cases.filter(({ samples }) => samples.length > 0)
    .map(({ text, samples }) =>
      `In ${run}, ${text(counted(samples.length, "sample"))} (${missingLibraries(samples)}).`
    );
  return { unsupported: cases[0].samples.length, notes };
}
