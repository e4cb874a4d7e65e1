import type { Network } from "../layers.ts";
import { channelCount, type NetImage, type Tensor } from "../networks.ts";
import { Graph } from "../onnx/graph.ts";
import type { SessionOpener } from "../onnx/session.ts";
import { maskedLayers, type MaskedMap, maskInputs } from "./masked-layers.ts";
import { coverLength, cutTile, emptyOutput, type Geometry, pasteTile, type Span } from "./tiles.ts";

export interface Tiling {
  /** The widths and heights that a tile may have, in ascending order. */
  widths: readonly number[];
  heights: readonly number[];
  /**
   * Whether each size of tile runs its own copy of the operators. CUDA needs that, because a convolution keeps cuDNN's
   * plan only for the last shape that it saw. The copies share the weights and the memory.
   */
  copyPerSize: boolean;
}

export async function openTiled(network: Network, inputCount: number, tiling: Tiling, openSession: SessionOpener) {
  const { widths, heights } = tiling;
  const { graph, geometries, flagCount } = buildGraph(network, inputCount, tiling);
  const session = await openSession(graph);
  const buffers = Array.from({ length: inputCount }, () => new Float32Array(widths.at(-1)! * heights.at(-1)! * 3));

  return async (images: NetImage[]): Promise<NetImage[]> => {
    const [image] = images;
    const outputs: NetImage[] = [];
    for (const y of coverLength(image.height, heights, geometries.map(({ y }) => y))) {
      for (const x of coverLength(image.width, widths, geometries.map(({ x }) => x))) {
        const copy = heights.indexOf(y.side) * widths.length + widths.indexOf(x.side);
        const results = await session.run([
          ...images.map((image, i) => ({
            shape: [1, y.side, x.side, channelCount(image)],
            data: cutTile(image, { x, y }, buffers[i]),
          })),
          { shape: [1, 1, y.side, 1], data: outsideOf(y, image.height) },
          { shape: [1, 1, 1, x.side], data: outsideOf(x, image.width) },
          ...Array.from({ length: flagCount }, (_, bit) => (copy >> bit & 1) === 1),
        ]);
        results.forEach(({ shape: [, height, width, channels], data }: Tensor, i) => {
          outputs[i] ??= emptyOutput(image, geometries[i], channels);
          pasteTile({ width, height, data }, { x, y }, geometries[i], outputs[i]);
        });
      }
    }
    return outputs;
  };
}

function outsideOf({ start, side }: Span, length: number): Float32Array {
  return new Float32Array(side).fill(1, length - start);
}

function buildGraph(network: Network, inputCount: number, { widths, heights, copyPerSize }: Tiling) {
  const graph = new Graph();
  const apply = network(maskedLayers(graph));
  const inputs = Array.from({ length: inputCount }, () => graph.node("Transpose", [graph.input()], { perm: [0, 3, 1, 2] }));
  const outside = graph.node("Max", [graph.input(), graph.input()]);
  const copies = copyPerSize ? widths.length * heights.length : 1;
  const flags = Array.from({ length: Math.ceil(Math.log2(copies)) }, () => graph.flag());
  let outputs: MaskedMap[] = [];
  // The flags are the bits of a copy's number, lowest first.
  const addCopies = (count: number, bit: number): string[] => {
    if (count > 1) {
      return graph.either(flags[bit], () => addCopies(count >> 1, bit + 1), () => addCopies(count + 1 >> 1, bit + 1));
    }
    outputs = apply(maskInputs(graph, inputs, outside));
    return outputs.map(({ value }) => value);
  };
  for (const value of addCopies(copies, 0)) graph.output(graph.node("Transpose", [value], { perm: [0, 2, 3, 1] }));
  const geometries: Geometry[] = outputs.map(({ x, y }) => ({ x, y }));
  return { graph, geometries, flagCount: flags.length };
}
