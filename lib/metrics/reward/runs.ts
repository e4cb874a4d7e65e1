// Connected components of horizontal runs of pixels. A page has a few hundred thousand runs, so they are kept in typed
// arrays, where `image/components.ts` makes an object of each.
import type { Rect } from "../../image/raster.ts";

/** Runs in row order. Each takes three numbers: its row, its first pixel, and the pixel after its last. */
export class Runs {
  data = new Int32Array(3 * 256);
  count = 0;

  add(y: number, left: number, right: number): void {
    const at = 3 * this.count++;
    if (at === this.data.length) {
      const larger = new Int32Array(4 * at);
      larger.set(this.data);
      this.data = larger;
    }
    this.data[at] = y;
    this.data[at + 1] = left;
    this.data[at + 2] = right;
  }
}

/** A set of runs that touch. */
export interface Blob extends Rect {
  /** Its number of pixels. */
  area: number;
  runs: Int32Array;
  /** The index of its first run. `nextRun` links each run to the next, and holds 0 for the last. */
  firstRun: number;
  nextRun: Int32Array;
}

/** Calls `visit` for each run of a blob, in row order. */
export function forEachRun(blob: Blob, visit: (y: number, left: number, right: number) => void): void {
  const { runs, nextRun } = blob;
  let run = blob.firstRun;
  do visit(runs[3 * run], runs[3 * run + 1], runs[3 * run + 2]); while ((run = nextRun[run]) !== 0);
}

/** Calls `visit` with the index of each of a blob's pixels in an image of some width. */
export function forEachPixel(blob: Blob, width: number, visit: (pixel: number) => unknown): void {
  forEachRun(blob, (y, left, right) => {
    for (let x = left; x < right; x++) visit(y * width + x);
  });
}

/** Returns the runs of a blob's pixels that pass a test, which is given the index of the pixel. */
export function selectRuns(blob: Blob, width: number, test: (pixel: number) => boolean): Runs {
  const selected = new Runs();
  forEachRun(blob, (y, left, right) => {
    for (let x = left, start = left; x <= right; x++) {
      if (x < right && test(y * width + x)) continue;
      if (x > start) selected.add(y, start, x);
      start = x + 1;
    }
  });
  return selected;
}

/** Joins the runs that touch. With a `reach` of 1, runs that meet only at a corner touch too. */
export function findBlobs({ data: runs, count }: Runs, reach: 0 | 1): Blob[] {
  const parents = new Int32Array(count);
  const findRoot = (run: number) => {
    while (parents[run] !== run) run = parents[run] = parents[parents[run]];
    return run;
  };
  for (let run = 0, first = 0; run < count; run++) {
    const y = runs[3 * run], left = runs[3 * run + 1], right = runs[3 * run + 2];
    parents[run] = run;
    while (runs[3 * first] < y - 1 || runs[3 * first] < y && runs[3 * first + 2] + reach <= left) first++;
    for (let above = first; runs[3 * above] < y && runs[3 * above + 1] < right + reach; above++) {
      const a = findRoot(run), b = findRoot(above);
      parents[Math.max(a, b)] = Math.min(a, b);
    }
  }

  const blobs: Blob[] = [];
  const lastRuns: number[] = [];
  const nextRun = new Int32Array(count);
  // A run's parent comes before it, so each entry of `parents` can be replaced by its blob's index in turn.
  for (let run = 0; run < count; run++) {
    const y = runs[3 * run], left = runs[3 * run + 1], right = runs[3 * run + 2];
    if (parents[run] === run) {
      parents[run] =
        blobs.push({ left, top: y, right, bottom: y + 1, area: right - left, runs, firstRun: run, nextRun }) - 1;
      lastRuns.push(run);
      continue;
    }
    const index = parents[run] = parents[parents[run]];
    const blob = blobs[index];
    blob.left = Math.min(blob.left, left);
    blob.right = Math.max(blob.right, right);
    blob.bottom = y + 1;
    blob.area += right - left;
    nextRun[lastRuns[index]] = run;
    lastRuns[index] = run;
  }
  return blobs;
}
