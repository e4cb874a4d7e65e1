import { ValidationError } from "../../base/errors.ts";
import { listNames } from "../../base/text.ts";
import { clusterOf } from "../../stats/fields.ts";
import { type Confusion, LabelledPairs } from "../../stats/math/confusion.ts";
import { type Clustered, type Estimate, jackknife, type Tally } from "../../stats/math/jackknife.ts";
import { indexClusters, type Interval } from "../../stats/math/proportion.ts";
import { idWeights } from "../../stats/per-id.ts";
import { canonicalAnswer, labelOf } from "./answers.ts";
import type { JudgeItem } from "./item.ts";

/** How well verdicts agree with their labels, beyond accuracy. The estimates are null without labels. */
export interface Quality {
  balanced_accuracy: Estimate | null;
  f1: Estimate | null;
  kappa: Estimate | null;
  /** Computed from the verdicts that stated a confidence. */
  calibration_error: Estimate | null;
  calibration: CalibrationBin[];
}

type Observation = Required<Forecast> & Clustered & { label: string; answer: string };

export function judgeQuality(verdicts: readonly JudgeItem[], positive: string | null): Quality {
  const usable = verdicts.filter(({ error, meta }) => !error && labelOf(meta) !== null);
  const { indices, count } = indexClusters(usable.map(clusterOf));
  const { weights, ids } = idWeights(usable);
  const labelled = usable.map((verdict, i): Observation => {
    const label = labelOf(verdict.meta)!;
    const answer = canonicalAnswer(verdict.answer);
    const { confidence } = verdict;
    return { label, answer, correct: label === answer, confidence, cluster: indices[i], weight: weights[i] };
  });
  // A confidence of 0 means that the reply gave none, so such replies are left out of the calibration.
  const stated = idWeights(usable.filter(({ confidence }) => confidence > 0));
  const forecasts = labelled.filter(({ confidence }) => confidence > 0)
    .map((observation, i) => ({ ...observation, weight: stated.weights[i] }));
  return { ...estimateAgreement(labelled, ids, count, positive), ...estimateCalibration(forecasts, stated.ids) };
}

/**
 * Estimates balanced accuracy, F1 and kappa. A plain interval is far too narrow when a rare class has almost no misses,
 * so the interval is computed after adding a hit and a miss to each class, with a total weight of four observations.
 * Agresti and Caffo (2000) do the same for two proportions.
 */
function estimateAgreement(labelled: Observation[], n: number, clusters: number, positive: string | null) {
  const labels = [...new Set(labelled.map(({ label }) => label))].sort();
  const weight = 2 / labels.length;
  const padding = labels.flatMap((label, i) =>
    [label, labels.length > 1 ? labels[(i + 1) % labels.length] : ""]
      .map((answer, j) => ({ label, answer, weight, cluster: clusters + 2 * i + j }))
  );
  const all = [...labelled, ...padding];
  const pairs = new LabelledPairs(all.map(({ label }) => label), all.map(({ answer }) => answer));
  const weights = all.map(({ weight }) => weight);
  const plain = pairs.confusion(weights.slice(0, labelled.length));
  const padded = pairs.confusion(weights);
  const tally: Tally<{ index: number }> = {
    add: ({ index }, sign) => padded.add(pairs.labels[index], pairs.answers[index], sign * weights[index]),
  };
  const margin = jackknife<{ index: number } & Clustered>(tally, all.map(({ cluster }, index) => ({ cluster, index })));
  const positiveClass = pairs.classOf(positive);
  const measure = (statistic: (confusion: Confusion) => number, min = 0): Estimate | null => {
    const value = statistic(plain);
    if (Number.isNaN(value)) return null;
    const half = clusters > 1 ? margin(() => statistic(padded)) : null;
    if (half === null) return { value, ci: null, n };
    const centre = statistic(padded);
    const low = Math.min(value, Math.max(min, centre - half));
    const high = Math.max(value, Math.min(1, centre + half));
    return { value, ci: [low, high], n };
  };
  return {
    balanced_accuracy: measure((confusion) => confusion.balancedAccuracy()),
    f1: measure((confusion) => confusion.f1(positiveClass)),
    kappa: measure((confusion) => confusion.kappa(), -1),
  };
}

/** Estimates the calibration error. Noise only inflates it, so the interval starts at 0 unless it exceeds the noise. */
function estimateCalibration(forecasts: Observation[], n: number) {
  const calibration = new Calibration();
  for (const forecast of forecasts) calibration.add(forecast, 1);
  // Read these first: the jackknife removes and restores observations, which leaves rounding errors.
  const bins = calibration.bins();
  const value = calibration.error();
  const beyondNoise = calibration.errorBeyondNoise();
  const half = jackknife<Observation>(calibration, forecasts)(() => calibration.error());
  const ci: Interval | null = half === null ? null : [beyondNoise > half ? value - half : 0, Math.min(1, value + half)];
  return { calibration_error: n > 0 ? { value, ci, n } : null, calibration: bins };
}

/** Returns F1's positive class: the `requested` label, else `yes` for yes/no labels, else null for a macro average. */
export function positiveLabel(verdicts: readonly JudgeItem[], requested?: string): string | null {
  const listLabels = ({ format, labels = [], meta }: JudgeItem) =>
    format ? labels.filter((label) => typeof label === "string").map(canonicalAnswer) : labelOf(meta) ?? [];
  const labels = [...new Set(verdicts.flatMap(listLabels))].sort();
  if (labels.length === 0) return null;
  if (requested === undefined) return labels.every((label) => label === "yes" || label === "no") ? "yes" : null;
  if (labels.includes(canonicalAnswer(requested))) return canonicalAnswer(requested);
  throw new ValidationError(`--positive-label ${requested}: no request has that label. They have ${listNames(labels)}`);
}

/** The rounding error that adding and removing fractional weights may leave. */
const ROUNDING = 1e-9;

interface Forecast {
  confidence: number;
  correct: boolean;
  /** @default 1 */
  weight?: number;
}

/** The verdicts with a confidence above `low` and at most `high`, with their mean confidence and their accuracy. */
export interface CalibrationBin {
  low: number;
  high: number;
  n: number;
  confidence: number;
  accuracy: number;
}

type Sums = Record<"n" | "confidence" | "correct" | "variance", number>;

const BINS = 10;

/** Measures how well stated confidence matches accuracy, in ten equal bins (Guo et al., 2017). */
export class Calibration implements Tally<Forecast> {
  readonly #bins: Sums[] = Array.from({ length: BINS }, () => ({ n: 0, confidence: 0, correct: 0, variance: 0 }));

  /** Counts a forecast `times` times. Pass -1 to remove it. */
  add({ confidence, correct, weight = 1 }: Forecast, times: number): void {
    const bin = this.#bins[Math.min(Math.max(Math.ceil(confidence * BINS) - 1, 0), BINS - 1)];
    bin.n += times * weight;
    bin.confidence += times * weight * confidence;
    bin.correct += times * weight * Number(correct);
    bin.variance += times * weight ** 2 * confidence * (1 - confidence);
  }

  /** Returns the expected calibration error: each bin's gap between confidence and accuracy, weighted by its size. */
  error(): number {
    return this.#weighted(({ confidence, correct }) => Math.abs(confidence - correct));
  }

  /** Returns the error after subtracting from each squared gap the variance that a perfect judge would also show. */
  errorBeyondNoise(): number {
    return this.#weighted(({ confidence, correct, variance }) =>
      Math.sqrt(Math.max(0, (confidence - correct) ** 2 - variance))
    );
  }

  /** Returns the bins that are not empty. */
  bins(): CalibrationBin[] {
    return this.#bins.flatMap(({ n, confidence, correct }, i) => {
      const bin = { low: i / BINS, high: (i + 1) / BINS, n, confidence: confidence / n, accuracy: correct / n };
      return n > ROUNDING ? [bin] : [];
    });
  }

  #weighted(gap: (bin: Sums) => number): number {
    const n = this.#bins.reduce((sum, bin) => sum + bin.n, 0);
    return n > ROUNDING ? this.#bins.reduce((sum, bin) => sum + gap(bin), 0) / n : NaN;
  }
}
