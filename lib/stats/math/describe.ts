import { percentile } from "../../base/numbers.ts";

export interface Description {
  q1: number;
  q2: number;
  q3: number;
  min: number;
  max: number;
  mean: number;
  std: number;
}

/** Returns the quartiles, range, mean and standard deviation (dividing by n) of at least one value, as NumPy does. */
export function describe(values: readonly number[]): Description {
  const sorted = new Float64Array(values).sort();
  const [min, q1, q2, q3, max] = [0, 0.25, 0.5, 0.75, 1].map((q) => percentile((i) => sorted[i], sorted.length, q));
  const centre = mean(values);
  const std = Math.sqrt(mean(values.map((value) => (value - centre) * (value - centre))));
  return { q1, q2, q3, min, max, mean: centre, std };
}

/** Sums in NumPy's order, because a mean of rounded scores often falls on a half, where the last bit matters. */
export function mean(values: readonly number[]): number {
  return pairwiseSum(values, 0, values.length) / values.length;
}

const LANES = 8;
const BLOCK = 128;

function pairwiseSum(values: readonly number[], start: number, count: number): number {
  if (count > BLOCK) {
    const half = Math.floor(count / 2 / LANES) * LANES;
    return pairwiseSum(values, start, half) + pairwiseSum(values, start + half, count - half);
  }
  const whole = count - count % LANES;
  const lane = (first: number) => {
    let sum = 0;
    for (let i = first; i < whole; i += LANES) sum += values[start + i];
    return sum;
  };
  let sum = ((lane(0) + lane(1)) + (lane(2) + lane(3))) + ((lane(4) + lane(5)) + (lane(6) + lane(7)));
  for (let i = whole; i < count; i++) sum += values[start + i];
  return sum;
}
