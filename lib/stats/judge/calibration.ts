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

type Sums = Record<"n" | "confidence" | "correct" | "variance", number>;

const BINS = 10;

/** How well stated confidence matches accuracy, in ten equal bins (Guo et al., 2017). */
export class Calibration implements Tally<Forecast> {
  readonly #bins: Sums[] = Array.from({ length: BINS }, () => ({ n: 0, confidence: 0, correct: 0, variance: 0 }));

  add({ confidence, correct }: Forecast, sign: 1 | -1): void {
    const bin = this.#bins[Math.min(Math.max(Math.ceil(confidence * BINS) - 1, 0), BINS - 1)];
    bin.n += sign;
    bin.confidence += sign * confidence;
    bin.correct += sign * Number(correct);
    bin.variance += sign * confidence * (1 - confidence);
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
      n > 0 ? [{ low: i / BINS, high: (i + 1) / BINS, n, confidence: confidence / n, accuracy: correct / n }] : []
    );
  }

  #weighted(gap: (bin: Sums) => number): number {
    const n = this.#bins.reduce((sum, bin) => sum + bin.n, 0);
    return n > 0 ? this.#bins.reduce((sum, bin) => sum + gap(bin), 0) / n : NaN;
  }
}
