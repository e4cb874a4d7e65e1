// Lists the samples of `--gt_dir` and `--pred_dir`.
import { resolve } from "node:path";
import { ValidationError } from "../../base/errors.ts";
import { counted } from "../../base/text.ts";
import { type InputOptions, isCodeSource, type ListedSample } from "../../inputs/sample.ts";
import { type Inputs, readSamples } from "../../inputs/samples.ts";
import { readsPages } from "../../metrics/metrics.ts";
import { refuseRenderOptions } from "../../render/settings.ts";
import type { ScoringOptions } from "../pool/scorer.ts";
import { withProtocol } from "../protocols.ts";

export interface FolderSource extends Omit<InputOptions, "needsPages">, ScoringOptions {
  /** Throws before scoring unless there are exactly this many ground truths. */
  expect?: number;
}

/** Lists the samples, and logs what was read. Throws a ValidationError if the inputs do not fit the options. */
export async function listSamples(options: FolderSource): Promise<Inputs & { hasCode: boolean }> {
  const { gtDir, expect, reporter } = options;
  const needsPages = readsPages(withProtocol(options).selection.metrics);
  const inputs = await readSamples({ ...options, needsPages });
  reporter?.log("info", inputs.description);
  for (const caveat of inputs.caveats) reporter?.log("warn", caveat);
  const truths = inputs.samples.filter(({ repeat }) => !repeat).length;
  if (expect !== undefined && truths !== expect) {
    throw new ValidationError(`--expect ${expect}: ${gtDir} holds ${counted(truths, "ground truth")}`);
  }
  const hasCode = needsPages || inputs.samples.some(({ gt, pred }) => isCodeSource(gt) || isCodeSource(pred));
  if (!hasCode) refuseRenderOptions(options);
  return { ...inputs, hasCode };
}

/** Converts a sample to a `--pairs` line. A sample with an error gets no sides, so that it fails there too. */
export function toPairLine({ id, gt, gtPage, pred, window, fields, error }: ListedSample): object {
  if (error !== undefined) return { id, error };
  return {
    id,
    gt: resolve(gt),
    gt_page: gtPage && resolve(gtPage),
    ...pred === null || typeof pred === "string" ? { pred: pred && resolve(pred) } : { pred_code: pred.code },
    viewport: window?.viewport && `${window.viewport.width}x${window.viewport.height}`,
    scale: window?.scale,
    meta: fields,
  };
}
