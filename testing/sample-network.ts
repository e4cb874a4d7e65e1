// A small network with every kind of layer, and inputs for it, for comparing backends.
import { expect } from "bun:test";
import { seededRandom } from "../lib/stats/math/random.ts";

/** Flat, with a repeated motif and a patch of noise, so that some pixels are shared and others not. */
export function page(width, height, channels, seed) {
  const random = seededRandom(seed);
  const motif = Array.from({ length: 35 * channels }, random);
  const data = new Float32Array(width * height * channels).map((_, i) => {
    const [x, y, c] = [Math.floor(i / channels) % width, Math.floor(i / channels / width), i % channels];
    if (x < width / 4) return random();
    return (y + seed) % 23 < 7 && x < width * 0.7 ? motif[(x % 5 * 7 + (y + seed) % 23) * channels + c] : 0.25 * c;
  });
  return { width, height, data };
}

export function randomFilter(inputs, outputs, kernel, { dilation = 1, relu = true } = {}) {
  const random = seededRandom(inputs * outputs + kernel);
  const values = (length, scale) => Float32Array.from({ length }, () => (random() * 2 - 1) * scale);
  const weights = values(outputs * inputs * kernel ** 2, 2 / Math.sqrt(inputs) / kernel);
  return { inputs, outputs, kernel, dilation, relu, weights, bias: values(outputs, 0.1) };
}

/** Every kind of layer, with a skip connection. */
export function sampler({ conv, distance, maxPool, maxAround, double, addRelu }) {
  const [stem, body] = [conv(randomFilter(3, 64, 3)), conv(randomFilter(64, 32, 3, { relu: false }))];
  const [wide, head] = [conv(randomFilter(32, 32, 3, { dilation: 6 })), conv(randomFilter(32, 2, 2))];
  const compare = distance(new Float32Array(32).fill(0.5));
  return ([image]) => {
    const skip = body(stem(image));
    const merged = addRelu(skip, double(wide(maxAround(maxPool(skip)))));
    return [head(maxPool(merged, 1)), compare(skip, merged)];
  };
}

export function expectClose(found, expected, tolerance) {
  expect(found.length).toBe(expected.length);
  expect(found.reduce((worst, value, i) => Math.max(worst, Math.abs(value - expected[i])), 0)).toBeLessThan(tolerance);
}

export async function expectAgreement(compiled, images, tolerance) {
  const [fast, plain] = [await compiled[0](images), await compiled[1](images)];
  expect(fast.map(({ width, height }) => [width, height])).toEqual(plain.map(({ width, height }) => [width, height]));
  fast.forEach(({ data }, i) => expectClose(data, plain[i].data, tolerance));
}
