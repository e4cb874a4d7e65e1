// Several runs can write to one folder. This tells the results that the latest run asked for from those that it has yet
// to replace, because it was killed or one of its shards has not run.
import { basename, resolve, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { hashOfFile } from "../../base/sha256.ts";
import { hasScore, type Sample } from "../result.ts";
import type { SampleIndex, SampleMeta } from "./sample-files.ts";

type Requested = NonNullable<SampleIndex["requested"]>;

/**
 * Tests whether a stored result lacks a metric that the latest run asked for, or was made from other files or in another window.
 *
 * @param position the sample's position in the index
 * @param checksTruth whether to compare the ground truth too
 */
export function isLeftOver(
  sample: Pick<Sample, "status" | "scores" | "fills">,
  meta: SampleMeta,
  { metrics, truths, pred_dir, predictions, windows }: Requested,
  { position, checksTruth }: { position: number; checksTruth: boolean },
): boolean {
  if (sample.status !== "error" && metrics.some((name) => !(name in meta.refused) && !hasScore(sample, { name }))) {
    return true;
  }
  const truth = truths[position];
  if (checksTruth && meta.gt_image && isOtherFile(meta.gt_image, meta.gt_sha256, truth, basename(truth))) return true;
  if (meta.render && !isDeepStrictEqual(meta.window ?? null, windows?.[position] ?? null)) return true;
  const name = predictions?.[position];
  if (name === undefined) return false;
  if (!meta.pred_image) return name !== null && sample.status === "missing";
  if (name === null) return meta.pred_sha256 !== null;
  return isOtherFile(meta.pred_image, meta.pred_sha256, resolve(pred_dir, name), name);
}

/**
 * Tests whether the file that was scored differs from the one at `path`. Folders get moved, and shards may read their
 * own copies, so files at different paths are compared by content or, if that is unknown, by `name`.
 */
function isOtherFile(scoredPath: string, scoredHash: string | null, path: string, name: string): boolean {
  if (scoredPath === path) return false;
  const hash = scoredHash && hashOfFile(path);
  return hash ? hash !== scoredHash : !scoredPath.endsWith(sep + name);
}
