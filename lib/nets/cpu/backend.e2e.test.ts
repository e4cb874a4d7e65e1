import { expect, test } from "bun:test";
import fc from "fast-check";
import { realNetworks, realTensors } from "../../../testing/networks.ts";
import { plainBackend, plainEngine } from "../../../testing/plain-backend.ts";
import { expectAgreement, expectClose, page, sampler } from "../../../testing/sample-network.ts";
import { craftNetwork } from "../models/craft.ts";
import { lpipsNetwork } from "../models/lpips.ts";
import { openNetworks } from "../open.ts";
import { multiplier } from "./multiply.ts";
import { cpuBackend } from "./backend.ts";

const multiply = multiplier(1);
const BACKENDS = [cpuBackend(multiply), plainBackend];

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
  const three = await compiled[0]([a, a, b]);
  expect(three.slice(0, 5).every(({ data }) => data.every((value) => value === 0))).toBe(true);
  expect(three.slice(5)).toEqual(await compiled[0]([a, b]));
});

test("CRAFT agrees with the plain graph", async () => {
  const network = await craftNetwork(await realTensors("craft"), multiply);
  await expectAgreement(BACKENDS.map((backend) => backend(network)), [page(160, 96, 3, 1)], 1e-5);
});

test("crops that are read side by side give what each does alone in the plain graph", async () => {
  const crops = [128, 64, 320, 64].map((width, seed) => page(width, 64, 1, seed));
  const fast = await realNetworks().recognise(crops);
  const networks = openNetworks({ load: realTensors, threads: 1, engine: plainEngine });
  const plain = (await Promise.all(crops.map((crop) => networks.recognise([crop])))).flat();
  expect(fast.map(({ length }) => length / 97)).toEqual([31, 15, 79, 15]);
  fast.forEach((logits, i) => expectClose(logits, plain[i], 1e-3));
});
