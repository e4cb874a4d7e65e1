import type { Raster } from "../image/raster.ts";

/** A network's normalised input, or its output. */
export type NetImage = Raster<Float32Array>;

export function channelCount({ width, height, data }: NetImage): number {
  return data.length / (width * height);
}

/**
 * The neural networks, on any device. Each is loaded on its first call. Arguments and results survive a structured
 * clone, so that workers can share the networks of the GPU's process.
 */
export interface Networks {
  /** Returns five per-layer distance maps from `image` to each of `others`. All images are RGB and of equal size. */
  lpips(image: NetImage, others: NetImage[]): Promise<NetImage[][]>;
  /** Returns CRAFT's text and link scores, at half size, for an RGB image whose sides are multiples of 32. */
  detect(image: NetImage): Promise<NetImage>;
  /** Returns the logits of 97 classes per step for each grey crop, which is 64 high and a multiple of 64 wide. */
  recognise(crops: NetImage[]): Promise<Float32Array[]>;
  /** Returns CLIP's embedding of a 224x224 RGB image. */
  embed(image: NetImage): Promise<Float32Array>;
}

export type NetworkName = keyof Networks;

export const NETWORK_WEIGHTS = { lpips: "vgg16", detect: "craft", recognise: "english_g2", embed: "clip" } as const;

/** The hidden command, and the module, that is the GPU's process. */
export const GPU_COMMAND = "gpu-worker";

/** Where the networks run: on the CPU, on the CUDA GPU with the given index, or through WebGPU. */
export type Device = { kind: "cpu" } | { kind: "cuda"; index: number } | { kind: "webgpu" };

export interface Tensor {
  shape: number[];
  data: Float32Array;
}

/** A checkpoint's float32 tensors by name, without any `module.` prefix. */
export type Tensors = Map<string, Tensor>;
