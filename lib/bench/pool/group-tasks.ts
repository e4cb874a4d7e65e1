// Half of LPIPS's work is the ground truth's, and its features are too large to keep. So candidates go through together.
import { Buffer } from "node:buffer";
import { imageSize } from "image-size";
import type { Task } from "./run-task.ts";
import { isDeepStrictEqual } from "node:util";

export const MAX_GROUP_SIZE = 8;
/** A group's images are all in memory at once. */
const MAX_GROUP_PIXELS = 4_500_000;

export function canShare({ pred, metrics }: Task): boolean {
  return pred !== null && metrics.includes("lp");
}

function differOnlyInPrediction(a: Task, b: Task): boolean {
  const withoutImage = (
    { gt: { name, page, artwork }, metrics, pictures }: Task,
  ) => [name, page, artwork, metrics, pictures];
  return Buffer.compare(a.gt.bytes, b.gt.bytes) === 0 && isDeepStrictEqual(withoutImage(a), withoutImage(b));
}

/** The first of the waiting tasks, and those that can go with it, up to one worker's `share` of the work. */
export function nextGroup<Entry extends { task: Task; goesAlone?: boolean }>(
  waiting: Entry[],
  share: number,
): Entry[] {
  const [first] = waiting;
  const joins = ({ task, goesAlone }: Entry) => !goesAlone && canShare(task);
  if (!joins(first)) return [first];
  const most = Math.min(MAX_GROUP_SIZE, share);
  const group = [first];
  let pixels = pixelsOf(first.task);
  for (const entry of waiting.slice(1)) {
    if (group.length === most) break;
    if (!joins(entry) || !differOnlyInPrediction(first.task, entry.task)) continue;
    if ((pixels += pixelsOf(entry.task)) > MAX_GROUP_PIXELS) break;
    group.push(entry);
  }
  return group;
}

/** A prediction is held as it came, and at its ground truth's size. */
function pixelsOf({ gt, pred }: Task): number {
  try {
    return Math.max(...[gt, pred!].map(({ bytes }) => imageSize(bytes)).map(({ width, height }) => width * height));
  } catch {
    // Scoring will say what is wrong with it.
    return Infinity;
  }
}
