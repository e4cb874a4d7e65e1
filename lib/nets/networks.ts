/** An image as the networks take it: float32 RGB, row by row, already normalised. */
export interface NetImage {
  width: number;
  height: number;
  data: Float32Array;
}

/** One LPIPS layer's distance at each of its pixels. */
export type DistanceMap = NetImage;

/**
 * The three networks, wherever they run. Arguments and results survive a structured clone, so that workers can share
 * one process's networks. A network is loaded when it is first called.
 */
export interface Networks {
  /** For each of `others`, the five layers' distances from `image`. All have one size. */
  lpips(image: NetImage, others: NetImage[]): Promise<DistanceMap[][]>;
  /** CRAFT's text and link scores, interleaved, at half the size. Sides are multiples of 32. */
  detect(image: NetImage): Promise<NetImage>;
  /** For each grey crop, 64 high, the logits of 97 classes at each step. */
  recognise(crops: NetImage[]): Promise<Float32Array[]>;
}

export type Device = { kind: "cpu" } | { kind: "cuda"; index: number } | { kind: "webgpu" };
