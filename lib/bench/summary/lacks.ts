// The samples that needed a library which we lack. They are counted apart beside every figure.
import { groupBy } from "../../base/group-by.ts";
import { counted, nameSome } from "../../base/text.ts";
import { libraryName } from "../../render/unsupported.ts";
import type { BenchItem } from "./summary.ts";

function blockedOf({ blocked, renders }: BenchItem): string[] {
  return blocked ?? renders?.pred?.unsupported ?? [];
}

export function isScoredWithoutLibrary(sample: BenchItem): boolean {
  return sample.status === "scored" && !sample.error_code && blockedOf(sample).length > 0;
}

/** The two ways in which a lack shows, each with its sentence for a count of samples. */
export const LACKS = [
  {
    test: ({ error_code }: BenchItem) => error_code === "unsupported",
    text: (count: string) => `The renderer lacks a library, and so has no picture, for ${count}`,
  },
  {
    test: isScoredWithoutLibrary,
    text: (count: string) => `The renderer lacks a library, and drew the page without it, for ${count}`,
  },
];

/** The libraries that these samples lack, the commonest first. */
export function lackedBy(samples: readonly BenchItem[]): string {
  const names = groupBy(samples.flatMap((sample) => blockedOf(sample).map(libraryName)), (name) => name);
  const ranked = [...names].sort(([a, as], [b, bs]) => bs.length - as.length || (a < b ? -1 : 1));
  return nameSome(ranked.map(([name]) => name), 5);
}

/** For the foot of a table, with how many samples have no picture for that reason. */
export function lacksOf(run: string, samples: readonly BenchItem[]): { unsupported: number; notes: string[] } {
  const found = LACKS.map(({ test, text }) => ({ text, samples: samples.filter(test) }));
  const notes = found.flatMap(({ text, samples }) =>
    samples.length > 0 ? `${text(counted(samples.length, "sample"))} of ${run} (${lackedBy(samples)}).` : []
  );
  return { unsupported: found[0].samples.length, notes };
}
