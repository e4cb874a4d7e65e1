import { fullRecord, type SampleImages } from "../../stats/kind.ts";
import type { BenchItem, LoadedBench } from "../summary/summary.ts";

/** What was scored on each side: its image or, for code, its render. */
export function sampleImages(
  run: LoadedBench,
  sample: BenchItem,
  { groundTruths }: { groundTruths?: ReadonlyMap<string, string> },
): SampleImages {
  const record = fullRecord(run, sample) as BenchItem;
  const { gt_image, gt_sha256, pred_image, pred_sha256, renders = {}, error_code, status } = record;
  const file = (path?: string | null, sha256?: string | null) => path ? { path, sha256 } : undefined;
  const [truth, prediction] = [
    renders.gt ? file(renders.gt.image, renders.gt.sha256) : file(groundTruths?.get(sample.id) ?? gt_image, gt_sha256),
    renders.pred ? file(renders.pred.image, renders.pred.sha256) : file(pred_image, pred_sha256),
  ];
  if (status !== "missing") return { truth, prediction };
  const failure = error_code && `Render failed (${error_code.replace("_", " ")})`;
  return { truth, failure: failure ?? (pred_sha256 ? "Unreadable prediction" : "No prediction") };
}
