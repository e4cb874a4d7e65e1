import { ALL_METRICS, evaluationOfFailure, pickExtraFields, toEvaluation } from "../../metrics/metrics.ts";
import { type SampleResult, whyUnscored } from "../result.ts";

/** The response to one pair: its scores or its `error`. `id` is null if the request had no readable id. */
export type Answer = { id: string | null; error?: string; refused?: SampleResult["refused"]; [field: string]: unknown };

export function answerTo(result: SampleResult, id: string | null = result.id): Answer {
  const { scores, refused, error_code, gt_window, renders } = result;
  if (!scores) {
    // If the model's code is at fault, some metrics (the reward) still give a score and their extra fields.
    const hasScore = Object.keys(pickExtraFields(result)).length > 0;
    const failureScores = hasScore && evaluationOfFailure(ALL_METRICS);
    return { id, ...failureScores, error: whyUnscored(result), ...error_code && { error_code } };
  }
  const warnings = renderWarnings(result);
  return {
    id: result.id,
    ...toEvaluation({ ...result, scores }),
    ...Object.keys(refused).length > 0 && { refused },
    ...warnings.length > 0 && { warnings },
    ...renders?.pred?.unsupported && { unsupported: renders.pred.unsupported },
    ...gt_window && renders?.pred?.is_page && { gt_window },
    ...error_code && { error_code },
  };
}

/** Returns the warnings from rendering both sides of a sample. */
export function renderWarnings({ renders }: SampleResult): string[] {
  return [...renders?.pred?.warnings ?? [], ...renders?.gt?.warnings.map((text) => `ground truth: ${text}`) ?? []];
}
