import type { Tally } from "../math/jackknife.ts";

export interface Forecast {
  confidence: number;
  correct: boolean;
}

/** The verdicts whose confidence is above `low` and at most `high`: their mean confidence, and the share correct. */
export interface CalibrationBin {
  low: number;
  high: number;
  n: number;
  confidence: number;
  accuracy: number;
}

const BINS = 10;

/** How well stated confidence matches accuracy, in ten equal bins (Guo et al., 2017). */
export class Calibration implements Tally<Forecast> {
  readonly #bins = Array.from({ length: BINS }, () => ({ n: 0, confidence: 0, correct: 0 }));

  add({ confidence, correct }: Forecast, weight: 1 | -1): void {
    const bin = this.#bins[Math.min(Math.max(Math.ceil(confidence * BINS) - 1, 0), BINS - 1)];
    bin.n += weight;
    bin.confidence += weight * confidence;
    bin.correct += weight * Number(correct);
  }

  /** The expected calibration error: each bin's gap between confidence and accuracy, weighted by its size. */
  error(): number {
    const n = this.#bins.reduce((sum, bin) => sum + bin.n, 0);
    return n > 0 ? this.#bins.reduce((sum, bin) => sum + Math.abs(bin.confidence - bin.correct), 0) / n : NaN;
  }

  /** The bins that are not empty. */
  bins(): CalibrationBin[] {
    return this.#bins.flatMap(({ n, confidence, correct }, i) =>
      n > 0 ? [{ low: i / BINS, high: (i + 1) / BINS, n, confidence: confidence / n, accuracy: correct / n }] : []
    );
  }
}
