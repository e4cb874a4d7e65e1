import { expect, test } from "bun:test";
import fc from "fast-check";
import { realTensors } from "../../../testing/networks.ts";
import { seededRandom } from "../../stats/math/random.ts";
import { craftNetwork } from "../models/craft.ts";
import { lpipsNetwork } from "../models/lpips.ts";
import { openRecogniser } from "../models/recogniser.ts";
import { graphBackend } from "../onnx/backend.ts";
import { sessionsOn } from "../onnx/session.ts";
import { multiplier } from "./multiply.ts";
import { cpuBackend } from "./backend.ts";

// The plain ONNX graph, which is also what a GPU runs, is the definition that the fast backend must meet.
const multiply = multiplier(1);
const openSession = sessionsOn({ kind: "cpu" }, 1);
const BACKENDS = [cpuBackend(multiply), graphBackend(openSession)];

/** Flat, with a repeated motif and a patch of noise, so that some pixels are shared and others not. */
function page(width, height, channels, seed) {
  const random = seededRandom(seed);
  const motif = Array.from({ length: 35 * channels }, random);
  const data = new Float32Array(width * height * channels).map((_, i) => {
    const [x, y, c] = [Math.floor(i / channels) % width, Math.floor(i / channels / width), i % channels];
    if (x < width / 4) return random();
    return (y + seed) % 23 < 7 && x < width * 0.7 ? motif[(x % 5 * 7 + (y + seed) % 23) * channels + c] : 0.25 * c;
  });
  return { width, height, data };
}

function randomFilter(inputs, outputs, kernel, { dilation = 1, relu = true } = {}) {
  const random = seededRandom(inputs * outputs + kernel);
  const values = (length, scale) => Float32Array.from({ length }, () => (random() * 2 - 1) * scale);
  const weights = values(outputs * inputs * kernel ** 2, 2 / Math.sqrt(inputs) / kernel);
  return { inputs, outputs, kernel, dilation, relu, weights, bias: values(outputs, 0.1) };
}

/** Every kind of layer, with a skip connection. */
function sampler({ conv, distance, maxPool, maxAround, double, addRelu }) {
  const [stem, body] = [conv(randomFilter(3, 64, 3)), conv(randomFilter(64, 32, 3, { relu: false }))];
  const [wide, head] = [conv(randomFilter(32, 32, 3, { dilation: 6 })), conv(randomFilter(32, 2, 2))];
  const compare = distance(new Float32Array(32).fill(0.5));
  return ([image]) => {
    const skip = body(stem(image));
    const merged = addRelu(skip, double(wide(maxAround(maxPool(skip)))));
    return [head(maxPool(merged, 1)), compare(skip, merged)];
  };
}

function expectClose(found, expected, tolerance) {
  expect(found.length).toBe(expected.length);
  expect(found.reduce((worst, value, i) => Math.max(worst, Math.abs(value - expected[i])), 0)).toBeLessThan(tolerance);
}

async function expectAgreement(compiled, images, tolerance) {
  const [fast, plain] = [await compiled[0].run(images), await compiled[1].run(images)];
  expect(fast.map(({ width, height }) => [width, height])).toEqual(plain.map(({ width, height }) => [width, height]));
  fast.forEach(({ data }, i) => expectClose(data, plain[i].data, tolerance));
}

const samplers = BACKENDS.map((backend) => backend(sampler));

test("every layer agrees with the plain graph at sizes that leave ragged tiles", async () => {
  const half = fc.integer({ min: 2, max: 30 });
  await fc.assert(
    fc.asyncProperty(
      half,
      half,
      fc.nat(99),
      (w, h, seed) => expectAgreement(samplers, [page(2 * w, 2 * h, 3, seed)], 2e-5),
    ),
    { seed: 1, numRuns: 25 },
  );
});

test.each([[702, 610], [20_002, 70]])("strips leave no seam in an image of %ix%i", async (width, height) => {
  await expectAgreement(samplers, [page(width, height, 3, 1)], 2e-5);
});

test("LPIPS agrees with the plain graph, is 0 for equal images, and does not depend on a third", async () => {
  const network = lpipsNetwork(await realTensors("vgg16"));
  const compiled = BACKENDS.map((backend) => backend(network));
  const [a, b] = [page(67, 45, 3, 1), page(67, 45, 3, 2)];
  await expectAgreement(compiled, [a, b], 1e-5);
  const three = await compiled[0].run([a, a, b]);
  expect(three.slice(0, 5).every(({ data }) => data.every((value) => value === 0))).toBe(true);
  expect(three.slice(5)).toEqual(await compiled[0].run([a, b]));
});

test("CRAFT agrees with the plain graph", async () => {
  const network = await craftNetwork(await realTensors("craft"), multiply);
  await expectAgreement(BACKENDS.map((backend) => backend(network)), [page(160, 96, 3, 1)], 1e-5);
});

test("crops that are read side by side give what each does alone in the plain graph", async () => {
  const tensors = await realTensors("english_g2");
  const crops = [128, 64, 320, 64].map((width, seed) => page(width, 64, 1, seed));
  const [fast, plain] = await Promise.all(
    BACKENDS.map(async (backend) => (await openRecogniser(tensors, backend, openSession))(crops)),
  );
  expect(fast.map(({ length }) => length / 97)).toEqual([31, 15, 79, 15]);
  fast.forEach((logits, i) => expectClose(logits, plain[i], 1e-3));
});
