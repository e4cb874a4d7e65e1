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
  /** The layout is `[taps, inputs, outputs]`. */
  weights: number;
  bias: number;
  floor: number;
}

/** A chunk of this size stays in the CPU cache between the gather and the scatter. */
const CHUNK_FLOATS = 2 ** 18;

export function storeFilter({ heap, floors }: Machine, filter: Filter): StoredFilter {
  const inputs = paddedChannels(filter.inputs);
  const outputs = paddedChannels(filter.outputs);
  const taps = filter.kernel ** 2;
  const weights = heap.reserve(taps * inputs * outputs * 4);
  transpose(filter, heap.floats(weights, taps * inputs * outputs), inputs, outputs);
  const floor = filter.relu ? floors.relu : floors.none;
  return { inputs, outputs, taps, dilation: filter.dilation, weights, bias: heap.store(filter.bias), floor };
}

function transpose(filter: Filter, out: Float32Array, inputs: number, outputs: number): void {
  const { weights } = filter;
  const taps = filter.kernel ** 2, size = filter.inputs * taps;
  // Sixteen outputs at a time, so that each cache line is written once.
  for (let first = 0; first < filter.outputs; first += 16) {
    const end = Math.min(first + 16, filter.outputs);
    for (let c = 0; c < filter.inputs; c++) {
      for (let tap = 0; tap < taps; tap++) {
        const from = c * taps + tap, to = (tap * inputs + c) * outputs;
        for (let k = first; k < end; k++) out[to + k] = weights[k * size + from];
      }
    }
  }
}

/** Runs a direct convolution: gathers each distinct pixel's taps into a row, and multiplies by the weights. */
export async function convolve(machine: Machine, filter: StoredFilter, { sources, targets }: Strip): Promise<void> {
  const { heap, kernels, left, products } = machine;
  const { inputs, outputs, taps } = filter;
  const depth = taps * inputs;
  const chunk = Math.floor(Math.min(CHUNK_FLOATS / Math.max(depth, outputs), TABLE_LENGTH / taps));
  for (let start = 0; start < targets.length; start += chunk) {
    const count = Math.min(chunk, targets.length - start);
    const sourceTable = machine.sources(sources.subarray(start * taps, (start + count) * taps));
    kernels.gather(sourceTable, count * taps, inputs * 4, left);
    await machine.multiply(
      heap.tensor(left, count, depth),
      heap.tensor(filter.weights, depth, outputs),
      heap.tensor(products, count, outputs),
    );
    const table = machine.targets(targets.subarray(start, start + count));
    kernels.scatter(products, table, count, outputs * 4, filter.bias, filter.floor);
  }
}
