// Images with few equal pixels take other paths than a flat page does: short strips, no search, and the larger tiles.
import { expect, test } from "bun:test";
import { realTensors } from "../../../testing/networks.ts";
import { plainBackend } from "../../../testing/plain-backend.ts";
import { expectAgreement, page, randomFilter, sampler } from "../../../testing/sample-network.ts";
import { seededRandom } from "../../stats/math/random.ts";
import { chain } from "../layers.ts";
import { craftNetwork } from "../models/craft.ts";
import { cpuBackend } from "./backend.ts";
import { multiplier } from "./multiply.ts";

const multiply = multiplier(1);

/** A page whose rows from `top` up to `bottom` are noise. */
function noisyPage(width, height, top = 0, bottom = height) {
  const random = seededRandom(top + bottom);
  const image = page(width, height, 3, 1);
  for (let i = top * width * 3; i < bottom * width * 3; i++) image.data[i] = random();
  return image;
}

/** Returns a backend, and the spans of the tiles that it has used. */
function watchedBackend() {
  const spans = new Set();
  const backend = cpuBackend((left, right, product) => {
    // A product of tiles covers one row of Winograd's matrices, or all of them.
    if (left.shape.length === 4) spans.add(left.shape[0] > 8 ? Math.sqrt(left.shape[0]) : left.shape[0]);
    return multiply(left, right, product);
  });
  return { backend, spans };
}

test("a page that turns into noise and back agrees with the plain graph, in tiles of both sizes", async () => {
  const { backend, spans } = watchedBackend();
  await expectAgreement([backend(sampler), plainBackend(sampler)], [noisyPage(502, 406, 50, 200)], 2e-5);
  expect(spans).toEqual(new Set([6, 8]));
});

test("CRAFT agrees with the plain graph on noise", async () => {
  const network = await craftNetwork(await realTensors("craft"), multiply);
  await expectAgreement([cpuBackend(multiply)(network), plainBackend(network)], [noisyPage(288, 192)], 1e-5);
});

test("an image's result has the same bits beside a flat image, beside noise, and alone", async () => {
  const run = cpuBackend(multiply)((layers) => {
    const apply = sampler(layers);
    return (images) => images.flatMap((image) => apply([image]));
  });
  const image = noisyPage(400, 300, 100, 220);
  const flat = { ...image, data: new Float32Array(image.data.length) };
  const alone = await run([image]);
  expect((await run([flat, image])).slice(2)).toEqual(alone);
  expect((await run([image, noisyPage(400, 300)])).slice(0, 2)).toEqual(alone);
});

test("wide layers give the same bits with any number of threads", async () => {
  const filters = [[3, 256, 3], [256, 512, 3], [512, 256, 1], [256, 16, 3]].map((shape) => randomFilter(...shape));
  const network = ({ conv }) => {
    const apply = chain(filters.map((filter) => conv(filter)));
    return ([image]) => [apply(image)];
  };
  for (const images of [[noisyPage(9, 7)], [noisyPage(60, 48)]]) {
    const results = [];
    for (const threads of [1, 2, 7]) results.push(await cpuBackend(multiplier(threads))(network)(images));
    expect(results.slice(1)).toEqual([results[0], results[0]]);
  }
});
