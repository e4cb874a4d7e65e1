import { toEvaluation } from "../../metrics/metrics.ts";
import type { ErrorCode } from "../../render/errors.ts";
import { whyUnscored } from "../sources/loose-pairs.ts";
import type { SampleResult } from "../result.ts";

/** The answer to one pair. `refused` says why a metric is null. An error has a `reward` only if the code is to blame; `id` is null only if the pair had none to read. */
export type Answer =
  | { id: string; refused?: SampleResult["refused"]; [group: string]: unknown }
  | { id: string | null; reward?: 0; error: string; error_code?: ErrorCode };

export function answerTo(result: SampleResult, id: string | null = result.id): Answer {
  const { scores, reward_parts, refused, error_code, renders } = result;
  if (!scores) {
    return {
      id,
      ...reward_parts && { reward: 0, reward_parts },
      error: whyUnscored(result),
      ...error_code && { error_code },
    };
  }
  const warnings = [
    ...renders?.pred?.warnings ?? [],
    ...renders?.gt?.warnings.map((text) => `ground truth: ${text}`) ?? [],
  ];
  return {
    id: result.id,
    ...toEvaluation({ scores, reward_parts }),
    ...Object.keys(refused).length > 0 && { refused },
    ...warnings.length > 0 && { warnings },
    ...error_code && { error_code },
  };
}
