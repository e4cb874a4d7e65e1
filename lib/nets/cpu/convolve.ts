import type { Filter } from "../layers.ts";
import { paddedChannels } from "./heap.ts";
import { type Machine, TABLE_LENGTH } from "./machine.ts";
import type { Strip } from "./step.ts";

/** A filter stored in the heap. `weights`, `bias` and `floor` are addresses, and the channel counts are padded. */
export interface StoredFilter {
  inputs: number;
  outputs: number;
  taps: number;
  dilation: number;
  /** The outputs are divided into `blocks` of `blockWidth` channels, and each block is a matrix product of its own. */
  blocks: number;
  blockWidth: number;
  /** The layout is `[blocks, taps, inputs, blockWidth]`. */
  weights: number;
  bias: number;
  floor: number;
}

/**
 * ONNX Runtime copies the right operand in columns before it multiplies, which is slow unless the rows are short. It also
 * cuts the sums of a wide product into parts that depend on the number of threads, which would change the rounding.
 */
const BLOCK_WIDTH = 32;
/** A chunk of this size stays in the CPU cache between the gather and the scatter. */
const CHUNK_FLOATS = 2 ** 18;

export function storeFilter({ heap, floors }: Machine, filter: Filter): StoredFilter {
  const inputs = paddedChannels(filter.inputs);
  const outputs = paddedChannels(filter.outputs);
  const taps = filter.kernel ** 2;
  const blockWidth = outputs % BLOCK_WIDTH === 0 ? BLOCK_WIDTH : outputs;
  const weights = heap.reserve(taps * inputs * outputs * 4);
  transpose(filter, heap.floats(weights, taps * inputs * outputs), inputs, blockWidth);
  const floor = filter.relu ? floors.relu : floors.none;
  const bias = heap.store(filter.bias);
  return {
    inputs,
    outputs,
    taps,
    dilation: filter.dilation,
    blocks: outputs / blockWidth,
    blockWidth,
    weights,
    bias,
    floor,
  };
}

function transpose(filter: Filter, out: Float32Array, inputs: number, blockWidth: number): void {
  const { weights } = filter;
  const taps = filter.kernel ** 2, size = filter.inputs * taps;
  // Sixteen outputs at a time, so that each cache line is written once.
  for (let first = 0; first < filter.outputs; first += 16) {
    const end = Math.min(first + 16, filter.outputs);
    const blockStart = first - first % blockWidth;
    for (let c = 0; c < filter.inputs; c++) {
      for (let tap = 0; tap < taps; tap++) {
        const from = c * taps + tap, to = blockStart * (taps * inputs - 1) + (tap * inputs + c) * blockWidth;
        for (let k = first; k < end; k++) out[to + k] = weights[k * size + from];
      }
    }
  }
}

/** Runs a direct convolution: gathers each distinct pixel's taps into a row, and multiplies by the weights. */
export async function convolve(machine: Machine, filter: StoredFilter, { sources, targets }: Strip): Promise<void> {
  const { heap, kernels, left, products } = machine;
  const { inputs, outputs, taps, blocks, blockWidth, bias, floor } = filter;
  const depth = taps * inputs;
  const chunk = Math.floor(Math.min(CHUNK_FLOATS / Math.max(depth, outputs), TABLE_LENGTH / taps));
  for (let start = 0; start < targets.length; start += chunk) {
    const count = Math.min(chunk, targets.length - start);
    const sourceTable = machine.sources.copy(sources.subarray(start * taps, (start + count) * taps));
    kernels.gather(sourceTable, count * taps, inputs * 4, left);
    await machine.multiply(
      heap.tensor(left, count, depth),
      heap.tensor(filter.weights, blocks, depth, blockWidth),
      heap.tensor(products, blocks, count, blockWidth),
    );
    const table = machine.targets.copy(targets.subarray(start, start + count));
    for (let offset = 0; offset < outputs * 4; offset += blockWidth * 4) {
      kernels.scatter(products + offset * count, table, count, blockWidth * 4, offset, bias, floor);
    }
  }
}
