/** Numbers distinct tuples of int32 in the order in which they are first seen. */
export class TupleSet {
  size = 0;
  readonly #arity: number;
  #tuples: Int32Array;
  /** Open addressing; each slot holds a tuple's number plus one. */
  #slots: Int32Array = new Int32Array(2048);

  constructor(arity: number) {
    this.#arity = arity;
    this.#tuples = new Int32Array(this.#slots.length / 2 * arity);
  }

  /** The distinct tuples, one after another. */
  get tuples(): Int32Array {
    return this.#tuples.subarray(0, this.size * this.#arity);
  }

  /** Writes the number of each of the tuples in `row` to `numbers`. */
  addAll(row: Int32Array, numbers: Int32Array): void {
    const arity = this.#arity;
    while ((this.size + numbers.length) * 2 > this.#slots.length) this.#grow();
    for (let i = 0, at = 0; i < numbers.length; i++, at += arity) {
      numbers[i] = i > 0 && equal(row, at, row, at - arity, arity) ? numbers[i - 1] : this.#add(row, at);
    }
  }

  #add(row: Int32Array, at: number): number {
    const arity = this.#arity, slots = this.#slots, tuples = this.#tuples;
    let hash = 0;
    for (let k = 0; k < arity; k++) hash = Math.imul(hash ^ hash >>> 15 ^ row[at + k], 0x9e3779b1);
    let slot = hash >>> Math.clz32(slots.length - 1);
    for (; slots[slot] !== 0; slot = (slot + 1) & (slots.length - 1)) {
      if (equal(row, at, tuples, (slots[slot] - 1) * arity, arity)) return slots[slot] - 1;
    }
    for (let k = 0; k < arity; k++) tuples[this.size * arity + k] = row[at + k];
    slots[slot] = ++this.size;
    return this.size - 1;
  }

  #grow(): void {
    const known = this.tuples;
    this.#slots = new Int32Array(this.#slots.length * 4);
    this.#tuples = new Int32Array(this.#tuples.length * 4);
    this.size = 0;
    for (let at = 0; at < known.length; at += this.#arity) this.#add(known, at);
  }
}

function equal(a: Int32Array, i: number, b: Int32Array, j: number, length: number): boolean {
  for (let k = 0; k < length; k++) if (a[i + k] !== b[j + k]) return false;
  return true;
}
