import { ValidationError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { nameSome } from "../../base/name-some.ts";
import { type Estimate, jackknife } from "../math/jackknife.ts";
import { clusterOf } from "../runs/fields.ts";
import type { JudgeItem } from "../runs/run.ts";
import { canonicalAnswer, labelOf } from "./answers.ts";
import { Calibration, type CalibrationBin } from "./calibration.ts";
import { Confusion } from "./confusion.ts";

/** How verdicts agree with their labels, beyond plain accuracy. All are null without labels. */
export interface Quality {
  balanced_accuracy: Estimate | null;
  f1: Estimate | null;
  kappa: Estimate | null;
  /** Over the verdicts that stated a confidence. */
  calibration_error: Estimate | null;
  calibration: CalibrationBin[];
}

export function judgeQuality(verdicts: readonly JudgeItem[], positive: string | null): Quality {
  const labelled = verdicts.flatMap((verdict) => {
    const [label, answer] = [labelOf(verdict.meta), canonicalAnswer(verdict.answer)];
    if (label === null || verdict.error) return [];
    return { label, answer, correct: label === answer, confidence: verdict.confidence, cluster: clusterOf(verdict) };
  });
  const clusters = (some: typeof labelled) => [...groupBy(some, ({ cluster }) => cluster).values()];
  const [confusion, calibration] = [new Confusion(), new Calibration()];
  const ofConfusion = jackknife(confusion, clusters(labelled));
  // A reply that gave no confidence is recorded with 0, which is no claim to be wrong.
  const ofCalibration = jackknife(calibration, clusters(labelled.filter(({ confidence }) => confidence > 0)));
  return {
    calibration: calibration.bins(),
    balanced_accuracy: ofConfusion(() => confusion.balancedAccuracy(), [0, 1]),
    f1: ofConfusion(() => confusion.f1(positive), [0, 1]),
    kappa: ofConfusion(() => confusion.kappa(), [-1, 1]),
    calibration_error: ofCalibration(() => calibration.error(), [0, 1]),
  };
}

/** The class that F1 is about: the one asked for, else yes where the labels are yes and no; null to average them all. */
export function positiveLabel(verdicts: readonly JudgeItem[], asked?: string): string | null {
  const labels = [...new Set(verdicts.flatMap(({ meta }) => labelOf(meta) ?? []))].sort();
  if (labels.length === 0) return null;
  if (asked === undefined) return labels.every((label) => label === "yes" || label === "no") ? "yes" : null;
  if (labels.includes(canonicalAnswer(asked))) return canonicalAnswer(asked);
  throw new ValidationError(`--positive-label ${asked}: no request has that label. They have ${nameSome(labels)}`);
}
