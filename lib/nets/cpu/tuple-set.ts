/** Numbers distinct int32 tuples in order of first appearance. The buffers are reused after each reset. */
export class TupleSet {
  size = 0;
  #arity = 1;
  #tuples: Int32Array = new Int32Array(0);
  /** Open addressing; each slot holds a tuple's number plus one in the bits of the mask, and part of its hash above. */
  #slots: Int32Array = new Int32Array(0);
  #mask = 0;

  /** Empties the set, and makes room for `capacity` tuples of `arity` values. */
  reset(arity: number, capacity: number): void {
    const slots = 2 ** Math.ceil(Math.log2(capacity + 1) + 1);
    if (this.#slots.length < slots) this.#slots = new Int32Array(slots);
    if (this.#tuples.length < capacity * arity) this.#tuples = new Int32Array(slots / 2 * arity);
    this.#slots.fill(0, 0, slots);
    [this.size, this.#arity, this.#mask] = [0, arity, slots - 1];
  }

  /** The distinct tuples, concatenated. */
  get tuples(): Int32Array {
    return this.#tuples.subarray(0, this.size * this.#arity);
  }

  /** Adds the tuples in `row`, and writes their numbers to `numbers`. With `only`, skips the unmarked tuples. */
  addAll(row: Int32Array, numbers: Int32Array, only?: Uint8Array): void {
    const arity = this.#arity;
    for (let i = 0, at = 0; i < numbers.length; i++, at += arity) {
      if (only !== undefined && only[i] === 0) continue;
      numbers[i] = i > 0 && equal(row, at, row, at - arity, arity) ? numbers[i - 1] : this.#add(row, at);
    }
  }

  /** Numbers as many new tuples as `numbers` holds, without a search, and returns the room for their values. */
  addNew(numbers: Int32Array): Int32Array {
    const first = this.size;
    for (let i = 0; i < numbers.length; i++) numbers[i] = first + i;
    this.size += numbers.length;
    return this.#tuples.subarray(first * this.#arity, this.size * this.#arity);
  }

  #add(row: Int32Array, at: number): number {
    const arity = this.#arity, slots = this.#slots, tuples = this.#tuples, mask = this.#mask;
    let hash = 0;
    for (let k = 0; k < arity; k++) hash = Math.imul(hash ^ hash >>> 15 ^ row[at + k], 0x9e3779b1);
    let slot = (hash >>> Math.clz32(mask)) | 0;
    const tag = Math.imul(hash, mask + 1);
    for (; slots[slot] !== 0; slot = (slot + 1) & mask) {
      const number = (slots[slot] & mask) - 1;
      if ((slots[slot] & ~mask) === tag && equal(row, at, tuples, number * arity, arity)) return number;
    }
    const to = this.size * arity;
    for (let k = 0; k < arity; k++) tuples[to + k] = row[at + k];
    slots[slot] = tag | ++this.size;
    return this.size - 1;
  }
}

function equal(a: Int32Array, i: number, b: Int32Array, j: number, length: number): boolean {
  for (let k = 0; k < length; k++) if (a[i + k] !== b[j + k]) return false;
  return true;
}
