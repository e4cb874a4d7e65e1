// Batches the candidates of one ground truth. Half of LPIPS's work is on the ground truth, whose features are too large
// to cache, so a batch computes them once.
import { Buffer } from "node:buffer";
import { imageSize } from "image-size";
import type { Task } from "./run-task.ts";
import { isDeepStrictEqual } from "node:util";

export const MAX_GROUP_SIZE = 8;
/** A group's images are all in memory at once. */
const MAX_GROUP_PIXELS = 4_500_000;

export function canBeBatched({ pred, metrics }: Task): boolean {
  return pred !== null && metrics.includes("lp");
}

function differOnlyInPrediction(a: Task, b: Task): boolean {
  const settings = ({ gt, metrics, pictures }: Task) => [gt.name, gt.page, gt.artwork, metrics, pictures];
  return Buffer.compare(a.gt.bytes, b.gt.bytes) === 0 && isDeepStrictEqual(settings(a), settings(b));
}

/** Returns the first waiting task and those that can be batched with it, up to one worker's `share` of the work. */
export function nextGroup<Entry extends { task: Task; runsAlone?: boolean }>(waiting: Entry[], share: number) {
  const [first] = waiting;
  const canJoin = ({ task, runsAlone }: Entry) => !runsAlone && canBeBatched(task);
  if (!canJoin(first)) return [first];
  const maxSize = Math.min(MAX_GROUP_SIZE, share);
  const group = [first];
  let pixels = countPixels(first.task);
  for (const entry of waiting.slice(1)) {
    if (group.length === maxSize) break;
    if (!canJoin(entry) || !differOnlyInPrediction(first.task, entry.task)) continue;
    pixels += countPixels(entry.task);
    if (pixels > MAX_GROUP_PIXELS) break;
    group.push(entry);
  }
  return group;
}

/** Uses the larger side, because a prediction is held both at its original size and at the ground truth's. */
function countPixels({ gt, pred }: Task): number {
  try {
    return Math.max(...[gt, pred!].map(({ bytes }) => imageSize(bytes)).map(({ width, height }) => width * height));
  } catch {
    return Infinity; // Scoring reports the bad image.
  }
}
