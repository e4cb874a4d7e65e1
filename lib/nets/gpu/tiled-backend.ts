import process from "node:process";
import type { Backend, Engine, Network } from "../layers.ts";
import { channelCount, type Device, type NetImage, type Tensor } from "../networks.ts";
import { Graph } from "../onnx/graph.ts";
import { type SessionOpener, sessionsOn } from "../onnx/session.ts";
import { maskedLayers, type MaskedMap, maskInputs } from "./masked-layers.ts";
import { coverLength, cutTile, emptyOutput, pasteTile, type Tile } from "./tiles.ts";

/** The widths and heights that a network's tiles may have, in ascending order. */
export interface TileSizes {
  widths: readonly number[];
  heights: readonly number[];
}

export type Tiling = Record<Parameters<Engine["backend"]>[0], TileSizes>;

const SIDES: number[] = JSON.parse(process.env.SIDES ?? "[128, 256, 384, 512, 640, 768, 1024, 1280]");
const CUDA_TILING: Tiling = {
  lpips: { widths: SIDES, heights: SIDES },
  detect: { widths: SIDES, heights: SIDES },
  recognise: { widths: [512, 1024, 2048, 4096, 8192], heights: [64] },
};

/** A new shape costs WebGPU nothing, so its tiles have almost no padding. */
const upTo = (largest: number) => Array.from({ length: largest / 32 }, (_, i) => 32 * (i + 1));
const WEBGPU_TILING: Tiling = {
  lpips: { widths: upTo(1024), heights: upTo(1024) },
  detect: { widths: upTo(1024), heights: upTo(1024) },
  recognise: { widths: upTo(8192), heights: [64] },
};

/** Returns the engine for a GPU. Tests pass the CPU, which then runs the same graphs as CUDA. */
export function gpuEngine(device: Device, openSession = sessionsOn(device, 1)): Engine {
  const isWebGpu = device.kind === "webgpu";
  const tiling = isWebGpu ? WEBGPU_TILING : CUDA_TILING;
  return { isGpu: true, backend: (name) => tiledBackend(openSession, tiling[name], !isWebGpu), openSession };
}

/**
 * Runs networks as ONNX graphs on tiles of a few sizes, so that the memory that they need does not depend on the image.
 * The first call fixes the number of inputs.
 *
 * @param copyPerSize gives each size its own copy of the operators. CUDA needs that, because a convolution keeps
 * cuDNN's plan only for the last shape that it saw. The copies share the weights and the memory.
 */
export function tiledBackend(openSession: SessionOpener, sizes: TileSizes, copyPerSize: boolean): Backend {
  const { widths, heights } = sizes;
  const copies = copyPerSize ? widths.length * heights.length : 1;
  const open = async (network: Network, inputCount: number) => {
    const { graph, geometries, flagsFor } = buildGraph(network, inputCount, copies);
    const session = await openSession(graph);
    const runTile = (images: NetImage[], tile: Tile) => {
      const copy = heights.indexOf(tile.y.side) * widths.length + widths.indexOf(tile.x.side);
      return session.run([...tileInputs(images, tile), ...flagsFor(copy)]);
    };
    return { geometries, runTile };
  };

  return (network) => {
    let opened: ReturnType<typeof open> | undefined;
    return async (images) => {
      const { geometries, runTile } = await (opened ??= open(network, images.length));
      const [image] = images;
      const outputs: NetImage[] = [];
      for (const y of coverLength(image.height, heights, geometries.map(({ y }) => y))) {
        for (const x of coverLength(image.width, widths, geometries.map(({ x }) => x))) {
          for (const [i, { shape, data }] of (await runTile(images, { x, y })).entries()) {
            const [, height, width, channels] = shape;
            outputs[i] ??= emptyOutput(image, geometries[i], channels);
            pasteTile({ width, height, data }, { x, y }, geometries[i], outputs[i]);
          }
        }
      }
      return outputs;
    };
  };
}

/** Returns each image's tile, and then the rows and the columns of the tile that are outside the image, marked with 1. */
function tileInputs(images: NetImage[], { x, y }: Tile): Tensor[] {
  const [{ width, height }] = images;
  const channels = channelCount(images[0]);
  const tiles = images.map((image) => cutTile(image, { x, y }));
  const rows = new Float32Array(y.side).fill(1, height - y.start);
  const columns = new Float32Array(x.side).fill(1, width - x.start);
  for (let column = 0; column < x.side; column++) {
    if (!Number.isNaN(tiles[0][column * channels])) continue;
    columns[column] = 1;
    for (const tile of tiles) {
      for (let at = column * channels; at < tile.length; at += x.side * channels) tile.fill(0, at, at + channels);
    }
  }
  return [
    ...tiles.map((data) => ({ shape: [1, y.side, x.side, channels], data })),
    { shape: [1, 1, y.side, 1], data: rows },
    { shape: [1, 1, 1, x.side], data: columns },
  ];
}

/** Builds a graph whose inputs are those of `tileInputs`, followed by the flags that select a copy of the network. */
function buildGraph(network: Network, inputCount: number, copies: number) {
  const graph = new Graph();
  const apply = network(maskedLayers(graph));
  const channelsFirst = () => graph.node("Transpose", [graph.input()], { perm: [0, 3, 1, 2] });
  const inputs = Array.from({ length: inputCount }, channelsFirst);
  const outside = graph.node("Max", [graph.input(), graph.input()]);
  // The flags are the bits of a copy's number, lowest first.
  const flags = Array.from({ length: Math.ceil(Math.log2(copies)) }, () => graph.flag());
  const flagsFor = (copy: number) => flags.map((_, bit) => (copy >> bit & 1) === 1);
  let outputs: MaskedMap[] = [];
  const addCopies = (count: number, bit: number): string[] => {
    if (count === 1) {
      outputs = apply(maskInputs(graph, inputs, outside));
      return outputs.map(({ value }) => value);
    }
    const odd = Math.floor(count / 2);
    return graph.either(flags[bit], () => addCopies(odd, bit + 1), () => addCopies(count - odd, bit + 1));
  };
  for (const value of addCopies(copies, 0)) graph.output(graph.node("Transpose", [value], { perm: [0, 2, 3, 1] }));
  return { graph, flagsFor, geometries: outputs.map(({ x, y }) => ({ x, y })) };
}
