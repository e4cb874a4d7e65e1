import type { Reporter } from "../../lib/base/reporter.ts";

/** The path of each id's ground truth in `--gt_dir`, for a report; undefined without the flag. */
export async function groundTruthsIn(
  dir: string | undefined,
  reporter: Reporter,
): Promise<Map<string, string> | undefined> {
  if (dir === undefined) return undefined;
  const { findGroundTruths } = await import("../../lib/bench/folders/find-ground-truths.ts");
  return new Map(findGroundTruths(dir, reporter).map(({ id, path }) => [id, path]));
}
