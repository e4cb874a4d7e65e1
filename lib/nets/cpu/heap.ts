import { UievalError } from "../../base/errors.ts";
import { PAGE_BYTES } from "../../base/wasm.ts";
import type { Tensor } from "../networks.ts";

/** The address of a void pixel. The first page stays zero, so it reads as zeros for any number of channels. */
export const VOID = 0;

/** Returns an address's page. Addresses are stored as int32, so those past 2 GB are negative. */
export function pageOf(address: number): number {
  return address >>> 16;
}

/** Rounds a channel count up to whole SIMD vectors of four. */
export function paddedChannels(channels: number): number {
  return Math.ceil(channels / 4) * 4;
}

/** WebAssembly memory. Weights and buffers are reserved permanently, and pixels use pages that are recycled. */
export class Heap {
  readonly memory: WebAssembly.Memory = new WebAssembly.Memory({ initial: 1 });
  readonly #free: number[] = [];

  /** Reserves zeroed bytes and returns their address. This and {@link takePage} invalidate views of the memory. */
  reserve(bytes: number): number {
    try {
      return this.memory.grow(Math.ceil(bytes / PAGE_BYTES)) * PAGE_BYTES | 0;
    } catch (cause) {
      throw new UievalError("the networks ran out of memory: use fewer --workers, or smaller images", { cause });
    }
  }

  /** Copies values into reserved memory, padded with zeros to a whole vector, and returns their address. */
  store(values: ArrayLike<number>): number {
    const address = this.reserve(paddedChannels(values.length) * 4);
    this.floats(address, values.length).set(values);
    return address;
  }

  takePage(): number {
    if (this.#free.length === 0) {
      const count = 256;
      const first = pageOf(this.reserve(count * PAGE_BYTES));
      for (let page = first + count - 1; page >= first; page--) this.#free.push(page);
    }
    return this.#free.pop()!;
  }

  returnPage(page: number): void {
    this.#free.push(page);
  }

  floats(address: number, length?: number): Float32Array {
    return new Float32Array(this.memory.buffer, address >>> 0, length);
  }

  addresses(address: number, length: number): Int32Array {
    return new Int32Array(this.memory.buffer, address >>> 0, length);
  }

  tensor(address: number, ...shape: number[]): Tensor {
    return { shape, data: this.floats(address, shape.reduce((size, side) => size * side)) };
  }
}
