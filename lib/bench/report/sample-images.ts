import { fullRecord, type SampleImages } from "../../stats/kind.ts";
import type { BenchItem, LoadedBench } from "../summary/summary.ts";

export interface GroundTruthOptions {
  /** The path of each id's ground truth, for runs that did not record it or whose images have moved. */
  groundTruths?: ReadonlyMap<string, string>;
}

/** Returns the file that was scored on each side: the image or, for code, its render. */
export function scoredFiles(record: BenchItem, { groundTruths }: GroundTruthOptions): SampleImages {
  const { id, gt_image, gt_sha256, pred_image, pred_sha256, renders: { gt, pred } = {} } = record;
  const file = (path?: string | null, sha256?: string | null) => path ? { path, sha256 } : undefined;
  return {
    truth: gt ? file(gt.image, gt.sha256) : file(groundTruths?.get(id) ?? gt_image, gt_sha256),
    prediction: pred ? file(pred.image, pred.sha256) : file(pred_image, pred_sha256),
  };
}

/** Returns a sample's images for `stats figure`, with the reason if it has no prediction to show. */
export function sampleImages(run: LoadedBench, sample: BenchItem, options: GroundTruthOptions): SampleImages {
  const record = fullRecord(run, sample) as BenchItem;
  const { truth, prediction } = scoredFiles(record, options);
  if (record.status !== "missing") return { truth, prediction };
  if (record.error_code) return { truth, failure: `Render failed (${record.error_code.replace("_", " ")})` };
  return { truth, failure: record.pred_sha256 ? "Unreadable prediction" : "No prediction" };
}
