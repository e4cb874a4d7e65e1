import type { Multiply } from "./multiply.ts";
import { Heap } from "./heap.ts";
import { PIXEL_KERNELS } from "./pixel-kernels.ts";
import { TupleSet } from "./tuple-set.ts";
import { compile } from "../../base/wasm.ts";
import { FILTER_TRANSFORM, SCRATCH_BYTES, WINOGRAD_KERNELS } from "./winograd-kernels.ts";

/** The maximum number of addresses that one kernel call reads or writes. */
export const TABLE_LENGTH = 2 ** 16;
/** The buffer size for each operand of a matrix product. */
const OPERAND_BYTES = 40 * 2 ** 20;

export type Machine = ReturnType<typeof createMachine>;

/** Creates the memory, kernels and buffers that all layers share. Only one operation may use them at a time. */
export function createMachine(multiply: Multiply) {
  const heap = new Heap();
  const vectors = (values: number[]) => heap.store(values.flatMap((value) => Array(4).fill(value)));
  const table = () => {
    const address = heap.reserve(TABLE_LENGTH * 4);
    return (addresses: Int32Array) => {
      heap.addresses(address, TABLE_LENGTH).set(addresses);
      return address;
    };
  };
  return {
    heap,
    multiply,
    distinct: new TupleSet(),
    kernels: compile({ ...PIXEL_KERNELS, ...WINOGRAD_KERNELS }, heap.memory),
    /** `sources` and `targets` copy addresses into a table that kernels can read, and return the table's address. */
    sources: table(),
    targets: table(),
    left: heap.reserve(OPERAND_BYTES),
    right: heap.reserve(OPERAND_BYTES),
    products: heap.reserve(OPERAND_BYTES),
    scratch: heap.reserve(SCRATCH_BYTES),
    /** The address of a pixel that receives unneeded results. */
    discard: heap.reserve(1),
    floors: { relu: vectors([0]), none: vectors([-Infinity]) },
    filterRows: FILTER_TRANSFORM.map(vectors),
  };
}
