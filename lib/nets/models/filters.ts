import { UievalError } from "../../base/errors.ts";
import type { Filter } from "../layers.ts";
import type { Tensor, Tensors } from "../networks.ts";
import type { Multiply } from "../cpu/multiply.ts";

const NORM_EPSILON = 1e-5;

export function tensorNamed(tensors: Tensors, name: string): Tensor {
  const tensor = tensors.get(name);
  if (!tensor) throw new UievalError(`the checkpoint has no tensor ${name}`);
  return tensor;
}

/** Reads the convolution `prefix.index`, with ReLU. A batch norm that follows it in the checkpoint is folded in. */
export function readFilter(tensors: Tensors, prefix: string, index: number): Filter {
  const { shape: [outputs, inputs, kernel], data: weights } = tensorNamed(tensors, `${prefix}.${index}.weight`);
  const bias = tensors.get(`${prefix}.${index}.bias`)?.data ?? new Float32Array(outputs);
  const filter = { outputs, inputs, kernel, dilation: 1, weights, bias, relu: true };
  const norm = `${prefix}.${index + 1}`;
  return tensors.has(`${norm}.running_var`)
    ? foldNorm(filter, (part) => tensorNamed(tensors, `${norm}.${part}`).data)
    : filter;
}

function foldNorm(filter: Filter, part: (name: string) => Float32Array): Filter {
  const [gain, shift, mean, variance] = ["weight", "bias", "running_mean", "running_var"].map(part);
  const weights = filter.weights.slice();
  const size = weights.length / filter.outputs;
  const bias = filter.bias.map((oldBias, k) => {
    const scale = gain[k] / Math.sqrt(variance[k] + NORM_EPSILON);
    for (let i = k * size; i < (k + 1) * size; i++) weights[i] *= scale;
    return (oldBias - mean[k]) * scale + shift[k];
  });
  return { ...filter, weights, bias };
}

/** Splits a 1x1 filter over two concatenated maps into one filter per map, without ReLU. Their outputs add up. */
export function splitFilter({ weights, bias, inputs, ...rest }: Filter, firstInputs: number): [Filter, Filter] {
  const part = (from: number, to: number, bias: Float32Array): Filter => {
    const kept = new Float32Array(rest.outputs * (to - from));
    for (let k = 0; k < rest.outputs; k++) {
      kept.set(weights.subarray(k * inputs + from, k * inputs + to), k * (to - from));
    }
    return { ...rest, inputs: to - from, weights: kept, bias, relu: false };
  };
  return [part(0, firstInputs, new Float32Array(rest.outputs)), part(firstInputs, inputs, bias)];
}

/** Returns the single filter that equals `first`, without ReLU, followed by the 1x1 filter `second`. */
export async function composeFilters(first: Filter, second: Filter, multiply: Multiply): Promise<Filter> {
  const { outputs, relu } = second;
  const applySecond = async (data: Float32Array) => {
    const columns = data.length / first.outputs;
    const product = { shape: [outputs, columns], data: new Float32Array(outputs * columns) };
    const secondWeights = { shape: [outputs, first.outputs], data: second.weights };
    await multiply(secondWeights, { shape: [first.outputs, columns], data }, product);
    return product.data;
  };
  const bias = (await applySecond(first.bias)).map((carried, k) => carried + second.bias[k]);
  return { ...first, outputs, relu, bias, weights: await applySecond(first.weights) };
}
