import { statSync } from "node:fs";

/**
 * The samples in order, but for the last `count`, which go largest ground truth first. A large file is a large or busy
 * image, and a run that ended on one would leave every other worker idle.
 */
export function slowestTailFirst<Sample extends { gt: string }>(samples: readonly Sample[], count: number): Sample[] {
  const start = Math.max(0, samples.length - count);
  const tail = samples.slice(start).map((sample) => ({ sample, bytes: sizeOf(sample.gt) }));
  return samples.slice(0, start).concat(tail.sort((a, b) => b.bytes - a.bytes).map(({ sample }) => sample));
}

/** A file that can't be reached is reported when its turn comes. */
function sizeOf(path: string): number {
  try {
    return statSync(path).size;
  } catch {
    return 0;
  }
}
