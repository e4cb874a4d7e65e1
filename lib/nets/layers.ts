import type { NetImage } from "./networks.ts";

/** A convolution of stride 1. An odd kernel is zero-padded to keep the size; an even one is not padded. */
export interface Filter {
  outputs: number;
  inputs: number;
  kernel: number;
  dilation: number;
  /** `[outputs, inputs, kernel, kernel]`. */
  weights: Float32Array;
  bias: Float32Array;
  relu: boolean;
}

/** The operations that the networks are written in, over whatever a backend uses for a feature map. */
export interface Layers<Map> {
  /** Takes in the weights once; the result may be applied many times. */
  conv(filter: Filter): (x: Map) => Map;
  /** LPIPS's weighted squared distance between the two maps' unit vectors: one channel. */
  distance(weights: Float32Array): (a: Map, b: Map) => Map;
  /** The maximum of each block, 2 high and `width` wide. An incomplete block is dropped. */
  maxPool(x: Map, width?: 1 | 2): Map;
  /** The maximum of each pixel's 3x3 neighbourhood, as far as it lies inside. */
  maxAround(x: Map): Map;
  /** Twice the size: bilinear, with half-pixel centres. */
  double(x: Map): Map;
  addRelu(a: Map, b: Map): Map;
}

/** A convolutional network, written once for every backend. */
export type Network = <Map>(layers: Layers<Map>) => (inputs: Map[]) => Map[];

export interface CompiledNetwork {
  run(inputs: NetImage[]): Promise<NetImage[]>;
  /** For a network with one input and one output: runs it on each of many small images of one height. */
  runEach(images: NetImage[]): Promise<NetImage[]>;
}

export type Backend = (network: Network) => CompiledNetwork;

/** One layer after another. */
export function chain<Map>(steps: ((x: Map) => Map)[]): (x: Map) => Map {
  return (input) => steps.reduce((x, step) => step(x), input);
}
