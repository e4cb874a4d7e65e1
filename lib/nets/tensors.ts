export interface Tensor {
  shape: number[];
  data: Float32Array;
}

/** A checkpoint's float32 tensors by name, without any `module.` prefix. */
export type Tensors = Map<string, Tensor>;
