import type { NetImage, NetworkName } from "./networks.ts";
import type { SessionOpener } from "./onnx/session.ts";

/** A convolution of stride 1. An odd kernel is zero-padded to keep the size; an even one is not padded. */
export interface Filter {
  outputs: number;
  inputs: number;
  kernel: number;
  dilation: number;
  /** The layout is `[outputs, inputs, kernel, kernel]`. */
  weights: Float32Array;
  bias: Float32Array;
  relu: boolean;
}

/** The operations that the networks are written in. `Map` is the backend's type for a feature map. */
export interface Layers<Map> {
  /** Loads the weights once, and returns a function that can be applied many times. */
  conv(filter: Filter): (x: Map) => Map;
  /** Computes LPIPS's weighted squared distance between two maps' normalised pixels. The result has one channel. */
  distance(weights: Float32Array): (a: Map, b: Map) => Map;
  /** Takes the maximum of each block that is 2 high and `width` wide. Incomplete blocks are dropped. */
  maxPool(x: Map, width?: 1 | 2): Map;
  /** Takes the maximum of each pixel's 3x3 neighbourhood, clipped to the map. */
  maxAround(x: Map): Map;
  /** Upsamples by 2, bilinearly, with half-pixel centres. */
  double(x: Map): Map;
  addRelu(a: Map, b: Map): Map;
}

/** A convolutional network, written once for every backend. */
export type Network = <Map>(layers: Layers<Map>) => (inputs: Map[]) => Map[];

/** Runs a network on images of equal size. A column of NaN is outside the image, so that it can separate two images. */
export type CompiledNetwork = (inputs: NetImage[]) => Promise<NetImage[]>;

export type Backend = (network: Network) => CompiledNetwork;

/** The means by which a device runs the networks. */
export interface Engine {
  /** A GPU's compiled networks take a fixed number of inputs, and it prefers few calls even if they hold padding. */
  isGpu: boolean;
  /** Returns the backend for a network's convolutions. */
  backend(name: Exclude<NetworkName, "embed">): Backend;
  /** Opens the parts that are plain ONNX graphs on every device. */
  openSession: SessionOpener;
}

/** Composes layers in order. */
export function chain<Map>(steps: ((x: Map) => Map)[]): (x: Map) => Map {
  return (input) => steps.reduce((x, step) => step(x), input);
}
