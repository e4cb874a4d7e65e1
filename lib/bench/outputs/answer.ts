import { ALL_METRICS, evaluationOfFailure, extraFieldsOf, toEvaluation } from "../../metrics/metrics.ts";
import { type SampleResult, whyUnscored } from "../result.ts";

/** The answer to one pair: its scores or its `error`. `id` is null only if the pair had none to read. */
export type Answer = { id: string | null; error?: string; refused?: SampleResult["refused"]; [field: string]: unknown };

export function answerTo(result: SampleResult, id: string | null = result.id): Answer {
  const { scores, refused, error_code, gt_window, renders } = result;
  if (!scores) {
    // An error comes with a score only if the code is to blame, and then it has that metric's fields.
    const hasScore = Object.keys(extraFieldsOf(result)).length > 0;
    return {
      id,
      ...hasScore && evaluationOfFailure(ALL_METRICS),
      error: whyUnscored(result),
      ...error_code && { error_code },
    };
  }
  const warnings = warningsOf(result);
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

/** The ways in which a sample's renders may mislead. */
export function warningsOf({ renders }: SampleResult): string[] {
  return [...renders?.pred?.warnings ?? [], ...renders?.gt?.warnings.map((text) => `ground truth: ${text}`) ?? []];
}
