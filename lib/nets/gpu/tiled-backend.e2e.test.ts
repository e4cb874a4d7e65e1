// Runs the graphs that a GPU runs on ONNX Runtime's CPU provider.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, spyOn, test } from "bun:test";
import fc from "fast-check";
import { scratch } from "../../../testing/cli.ts";
import { realNetworks, realTensors } from "../../../testing/networks.ts";
import { plainBackend, plainEngine } from "../../../testing/plain-backend.ts";
import { expectAgreement, expectClose, page, randomFilter, sampler } from "../../../testing/sample-network.ts";
import { loadOrt } from "../../packaging/native.ts";
import { seededRandom } from "../../stats/math/random.ts";
import { multiplier } from "../cpu/multiply.ts";
import { craftNetwork } from "../models/craft.ts";
import { lpipsNetwork } from "../models/lpips.ts";
import { Graph } from "../onnx/graph.ts";
import { sessionsOn } from "../onnx/session.ts";
import { openNetworks } from "../open.ts";
import { requireSameResults } from "./check-gpu.ts";
import { gpuEngine, tiledBackend } from "./tiled-backend.ts";

const CPU = { kind: "cpu" };
const openSession = sessionsOn(CPU, 1);
const tiledAndPlain = (network, widths, heights, copyPerSize = true) => [
  tiledBackend(openSession, { widths, heights }, copyPerSize)(network),
  plainBackend(network),
];

test.each([true, false])("every layer gives in tiles what it gives whole (a copy per size: %p)", async (copies) => {
  const compiled = tiledAndPlain(sampler, [24, 40, 64], [32, 56], copies);
  const half = fc.integer({ min: 2, max: 60 });
  const agrees = (w, h, seed) => expectAgreement(compiled, [page(2 * w, 2 * h, 3, seed)], 2e-5);
  await fc.assert(fc.asyncProperty(half, half, fc.nat(99), agrees), { seed: 1, numRuns: 25 });
});

test.each([[301, 19], [21, 293], [47, 33]])("LPIPS in tiles equals the plain graph at %ix%i", async (width, height) => {
  const compiled = tiledAndPlain(lpipsNetwork(await realTensors("vgg16")), [48, 256], [48, 256]);
  await expectAgreement(compiled, [page(width, height, 3, 1), page(width, height, 3, 2)], 1e-6);
});

test("CRAFT in tiles equals the plain graph", async () => {
  const compiled = tiledAndPlain(await craftNetwork(await realTensors("craft"), multiplier(1)), [64, 640], [64, 640]);
  for (const [width, height] of [[736, 32], [32, 672]]) {
    await expectAgreement(compiled, [page(width, height, 3, 1)], 1e-5);
  }
});

test("crops of different widths that share a tile and a batch are each read as they are alone", async () => {
  const crops = [128, 64, 320, 64, 192].map((width, seed) => page(width, 64, 1, seed));
  const [tiled, plain] = [gpuEngine(CPU), plainEngine].map((engine) =>
    openNetworks({ load: realTensors, threads: 1, engine })
  );
  const together = await tiled.recognise(crops);
  for (const [i, crop] of crops.entries()) expectClose(together[i], (await plain.recognise([crop]))[0], 1e-3);
});

test.each([
  ["off by a thousandth", (value) => value * 1.001, /differ from the CPU's by 0\.001/],
  ["zero, as from a missing kernel", () => 0, /differ from the CPU's by 1\.0/],
  ["not numbers", () => NaN, /differ from the CPU's by NaN/],
])("a device whose results are %s fails the check of each network", async (_, spoil, message) => {
  const cpu = realNetworks();
  const spoilAll = (result) => {
    if (result instanceof Float32Array) return result.map(spoil);
    return Array.isArray(result) ? result.map(spoilAll) : { ...result, data: spoilAll(result.data) };
  };
  for (const name of ["lpips", "detect", "recognise"]) {
    const device = { [name]: async (...args) => spoilAll(await cpu[name](...args)) };
    await expect(requireSameResults(name, device, cpu)).rejects.toThrow(message);
  }
});

/**
 * Runs a network of one convolution on CUDA's tiles, and reads from ONNX Runtime's profile, for each image, how many
 * convolutions met another shape than in their last run. Each time, cuDNN would make a plan.
 */
async function plansPerImage(name, sizes) {
  const { InferenceSession } = await loadOrt();
  const create = InferenceSession.create.bind(InferenceSession);
  const folder = scratch();
  let profiled;
  const spy = spyOn(InferenceSession, "create").mockImplementation((model, options) =>
    profiled = create(model, { ...options, enableProfiling: true, profileFilePrefix: join(folder, "profile") })
  );
  const run = gpuEngine(CPU).backend(name)(({ conv }) => {
    const layer = conv(randomFilter(1, 1, 3));
    return (images) => images.map(layer);
  });
  for (const [width, height] of sizes) await run([{ width, height, data: new Float32Array(width * height) }]);
  spy.mockRestore();
  (await profiled).endProfiling();

  const events = JSON.parse(readFileSync(join(folder, readdirSync(folder)[0]), "utf8"));
  const lastShape = new Map();
  const plans = events.filter(({ args }) => args?.op_name?.endsWith("Conv")).map(({ name, args }) => {
    const shape = JSON.stringify(args.input_type_shape[0]);
    const isNew = lastShape.get(name) !== shape;
    lastShape.set(name, shape);
    return Number(isNew);
  });
  expect(plans.length).toBe(sizes.length);
  return plans;
}

/** Returns the number of convolutions in one copy of a real network. */
async function convolutionsIn(name) {
  const addNode = spyOn(Graph.prototype, "node");
  const networks = openNetworks({ load: realTensors, threads: 1, engine: plainEngine });
  const image = page(64, 64, name === "recognise" ? 1 : 3, 1);
  await networks[name](name === "recognise" ? [image] : image, [image]);
  const count = addNode.mock.calls.filter(([op]) => op === "Conv").length;
  addNode.mockRestore();
  expect(count).toBeGreaterThan(6);
  return count;
}

test("after warming up, pairs of all different sizes need under 2 plans each", async () => {
  const [WARM_UP, MEASURED] = [300, 200];
  const random = seededRandom(1);
  const sizes = Array.from(
    { length: WARM_UP + MEASURED },
    (_, i) => [100 + i * 617 % 900, 100 + Math.floor(900 * random())],
  );
  expect(new Set(sizes.map(String)).size).toBe(sizes.length);
  const lines = sizes.map(() => [64 * Math.ceil(120 * random()), 64]);
  let plans = 0;
  for (const [name, inputs] of Object.entries({ lpips: sizes, detect: sizes, recognise: lines })) {
    const measured = (await plansPerImage(name, inputs)).slice(WARM_UP);
    plans += await convolutionsIn(name) * measured.reduce((sum, count) => sum + count);
  }
  expect(plans / MEASURED).toBeLessThan(2);
});
