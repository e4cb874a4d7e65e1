import type { Multiply } from "./multiply.ts";
import { Heap } from "./heap.ts";
import { PIXEL_KERNELS } from "./pixel-kernels.ts";
import { TupleSet } from "./tuple-set.ts";
import { compile } from "../../base/wasm.ts";
import { filterTransform, POINTS, SCRATCH_BYTES, winogradKernels } from "./winograd-kernels.ts";

/** The maximum number of addresses that one kernel call reads or writes. */
export const TABLE_LENGTH = 2 ** 16;
/** The buffer size for each operand of a matrix product. */
const OPERAND_BYTES = 40 * 2 ** 20;

export type Machine = ReturnType<typeof createMachine>;
/** Winograd's algorithm for tiles that yield `size` by `size` pixels from `span` by `span`. */
export type Tiling = Machine["tilings"][number];

/** Creates the memory, kernels and buffers that all layers share. Only one operation may use them at a time. */
export function createMachine(multiply: Multiply) {
  const heap = new Heap();
  const vectors = (values: number[]) => heap.store(values.flatMap((value) => Array(4).fill(value)));
  const table = () => {
    const address = heap.reserve(TABLE_LENGTH * 4);
    const fill = (write: (table: Int32Array) => void) => {
      write(heap.addresses(address, TABLE_LENGTH));
      return address;
    };
    return { fill, copy: (addresses: Int32Array) => fill((table) => table.set(addresses)) };
  };
  return {
    heap,
    multiply,
    distinct: new TupleSet(),
    kernels: compile(PIXEL_KERNELS, heap.memory),
    tilings: POINTS.map((points) => ({
      size: 2 * points.length,
      span: 2 * points.length + 2,
      kernels: compile(winogradKernels(points), heap.memory),
      filterRows: filterTransform(points).map(vectors),
    })),
    /** Tables of addresses that kernels can read. Their methods return the table's own address. */
    sources: table(),
    targets: table(),
    left: heap.reserve(OPERAND_BYTES),
    right: heap.reserve(OPERAND_BYTES),
    products: heap.reserve(OPERAND_BYTES),
    scratch: heap.reserve(SCRATCH_BYTES),
    /** The address of a pixel that receives unneeded results. */
    discard: heap.reserve(1),
    floors: { relu: vectors([0]), none: vectors([-Infinity]) },
  };
}
