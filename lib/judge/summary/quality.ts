import { ValidationError } from "../../base/errors.ts";
import { nameSome } from "../../base/text.ts";
import { clusterOf } from "../../stats/fields.ts";
import { type Confusion, LabelledPairs } from "../../stats/math/confusion.ts";
import { type Clustered, type Estimate, jackknife, type Tally } from "../../stats/math/jackknife.ts";
import { indexClusters, type Interval } from "../../stats/math/proportion.ts";
import { idWeights } from "../../stats/per-id.ts";
import { canonicalAnswer, labelOf } from "./answers.ts";
import type { JudgeItem } from "./item.ts";

/** How verdicts agree with their labels, beyond plain accuracy. All are null without labels. */
export interface Quality {
  balanced_accuracy: Estimate | null;
  f1: Estimate | null;
  kappa: Estimate | null;
  /** Over the verdicts that stated a confidence. */
  calibration_error: Estimate | null;
  calibration: CalibrationBin[];
}

type Observation = Labelled & Forecast & Clustered;

export function judgeQuality(verdicts: readonly JudgeItem[], positive: string | null): Quality {
  const usable = verdicts.filter(({ error, meta }) => !error && labelOf(meta) !== null);
  const { indices, count } = indexClusters(usable.map(clusterOf));
  const { weights, ids } = idWeights(usable);
  const labelled = usable.map((verdict, i): Observation => {
    const [label, answer] = [labelOf(verdict.meta)!, canonicalAnswer(verdict.answer)];
    const { confidence } = verdict;
    return { label, answer, correct: label === answer, confidence, cluster: indices[i], weight: weights[i] };
  });
  // A reply that gave no confidence is recorded with 0, which is no claim to be wrong.
  const stated = idWeights(usable.filter(({ confidence }) => confidence > 0));
  const forecasts = labelled.filter(({ confidence }) => confidence > 0).map((one, i) => ({
    ...one,
    weight: stated.weights[i],
  }));
  return { ...agreement(labelled, ids, count, positive), ...calibrationOf(forecasts, stated.ids) };
}

/**
 * An interval around the plain figure is far too narrow where a rare class has hardly any misses. So it is taken after
 * adding a hit and a miss to each class, four observations' worth in all, as Agresti and Caffo (2000) do for two.
 */
function agreement(labelled: Observation[], n: number, clusters: number, positive: string | null) {
  const labels = [...new Set(labelled.map(({ label }) => label))].sort();
  const weight = 2 / labels.length;
  const padding = labels.flatMap((label, i) =>
    [label, labels.length > 1 ? labels[(i + 1) % labels.length] : ""]
      .map((answer, j) => ({ label, answer, weight, cluster: clusters + 2 * i + j }))
  );
  const all = [...labelled, ...padding];
  const pairs = new LabelledPairs(all.map(({ label }) => label), all.map(({ answer }) => answer));
  const weights = all.map((pair) => pair.weight ?? 1);
  const [plain, padded] = [pairs.confusion(weights.slice(0, labelled.length)), pairs.confusion(weights)];
  const tally: Tally<{ place: number }> = {
    add: ({ place }, sign) => padded.add(pairs.labels[place], pairs.answers[place], sign * weights[place]),
  };
  const margin = jackknife<{ place: number } & Clustered>(tally, all.map(({ cluster }, place) => ({ cluster, place })));
  const positiveClass = pairs.classOf(positive);
  const measure = (statistic: (confusion: Confusion) => number, least = 0): Estimate | null => {
    const [value, centre] = [statistic(plain), statistic(padded)];
    if (Number.isNaN(value)) return null;
    const half = clusters > 1 ? margin(() => statistic(padded)) : null;
    if (half === null) return { value, ci: null, n };
    const [low, high] = [Math.max(least, centre - half), Math.min(1, centre + half)];
    return { value, ci: [Math.min(value, low), Math.max(value, high)], n };
  };
  return {
    balanced_accuracy: measure((confusion) => confusion.balancedAccuracy()),
    f1: measure((confusion) => confusion.f1(positiveClass)),
    kappa: measure((confusion) => confusion.kappa(), -1),
  };
}

/** Noise only ever adds to the error, so its interval reaches down to 0 unless what is beyond noise is clear. */
function calibrationOf(forecasts: Observation[], n: number) {
  const calibration = new Calibration();
  for (const one of forecasts) calibration.add(one, 1);
  const [bins, value, beyondNoise] = [calibration.bins(), calibration.error(), calibration.errorBeyondNoise()];
  const half = jackknife<Observation>(calibration, forecasts)(() => calibration.error());
  const ci: Interval | null = half === null ? null : [beyondNoise > half ? value - half : 0, Math.min(1, value + half)];
  return { calibration_error: n > 0 ? { value, ci, n } : null, calibration: bins };
}

/** The class that F1 is about: the one asked for, else yes where the labels are yes and no; null to average them all. */
export function positiveLabel(verdicts: readonly JudgeItem[], asked?: string): string | null {
  const labelsOf = ({ format, labels = [], meta }: JudgeItem) =>
    format ? labels.filter((label) => typeof label === "string").map(canonicalAnswer) : labelOf(meta) ?? [];
  const labels = [...new Set(verdicts.flatMap(labelsOf))].sort();
  if (labels.length === 0) return null;
  if (asked === undefined) return labels.every((label) => label === "yes" || label === "no") ? "yes" : null;
  if (labels.includes(canonicalAnswer(asked))) return canonicalAnswer(asked);
  throw new ValidationError(`--positive-label ${asked}: no request has that label. They have ${nameSome(labels)}`);
}

export interface Labelled {
  label: string;
  answer: string;
  /** Default 1. */
  weight?: number;
}

/** What adding fractional weights and taking them away again may leave. */
const ROUNDING = 1e-9;

export interface Forecast {
  confidence: number;
  correct: boolean;
  /** Default 1. */
  weight?: number;
}

/** The verdicts whose confidence is above `low` and at most `high`: their mean confidence, and the share correct. */
export interface CalibrationBin {
  low: number;
  high: number;
  n: number;
  confidence: number;
  accuracy: number;
}

type Sums = Record<"n" | "confidence" | "correct" | "variance", number>;

const BINS = 10;

/** How well stated confidence matches accuracy, in ten equal bins (Guo et al., 2017). */
export class Calibration implements Tally<Forecast> {
  readonly #bins: Sums[] = Array.from({ length: BINS }, () => ({ n: 0, confidence: 0, correct: 0, variance: 0 }));

  /** @param times how often it counts; -1 takes it away */
  add({ confidence, correct, weight = 1 }: Forecast, times: number): void {
    const bin = this.#bins[Math.min(Math.max(Math.ceil(confidence * BINS) - 1, 0), BINS - 1)];
    bin.n += times * weight;
    bin.confidence += times * weight * confidence;
    bin.correct += times * weight * Number(correct);
    bin.variance += times * weight ** 2 * confidence * (1 - confidence);
  }

  /** The expected calibration error: each bin's gap between confidence and accuracy, weighted by its size. */
  error(): number {
    return this.#weighted(({ confidence, correct }) => Math.abs(confidence - correct));
  }

  /** The error beyond the noise that a perfectly calibrated judge shows too: each squared gap less its variance. */
  errorBeyondNoise(): number {
    return this.#weighted(({ confidence, correct, variance }) =>
      Math.sqrt(Math.max(0, (confidence - correct) ** 2 - variance))
    );
  }

  /** The bins that are not empty. */
  bins(): CalibrationBin[] {
    return this.#bins.flatMap(({ n, confidence, correct }, i) =>
      n > ROUNDING
        ? [{ low: i / BINS, high: (i + 1) / BINS, n, confidence: confidence / n, accuracy: correct / n }]
        : []
    );
  }

  #weighted(gap: (bin: Sums) => number): number {
    const n = this.#bins.reduce((sum, bin) => sum + bin.n, 0);
    return n > ROUNDING ? this.#bins.reduce((sum, bin) => sum + gap(bin), 0) / n : NaN;
  }
}
