import { Buffer } from "node:buffer";

// A minimal WebAssembly assembler for SIMD loops. It lets kernels be written in TypeScript, with no build step.

/** Instructions that leave one value on the stack: an i32, or a vector of 16 bytes. */
export type Value = readonly number[];

/** An address, or an address and a constant number of bytes past it. The constant costs no instruction. */
export type Place = Value | { base: Value; offset: number };

const I32 = 0x7f;
const V128 = 0x7b;
export const VECTOR_BYTES = 16;
export const PAGE_BYTES = 65_536;

const simd = (opcode: number) => [0xfd, ...varint(opcode)];
const fold = (instruction: number[]) => (...values: Value[]): Value =>
  values.reduce((left, right) => [...left, ...right, ...instruction]);

export const int = {
  /** Encodes a constant below 2^27 as signed LEB128. */
  of: (n: number): Value => [0x41, ...[0, 7, 14].map((shift) => n >> shift & 127 | 128), n >> 21],
  add: fold([0x6a]),
  mul: fold([0x6c]),
  load: (address: Value, offset = 0): Value => [...address, 0x28, 2, ...varint(offset)],
};

/** Vectors of four float32. */
export const vec = {
  of: (x: number): Value => [...simd(12), ...new Uint8Array(new Float32Array(4).fill(x).buffer)],
  load: (address: Value, offset = 0): Value => [...address, ...simd(0), 4, ...varint(offset)],
  add: fold(simd(228)),
  sub: fold(simd(229)),
  mul: fold(simd(230)),
  div: fold(simd(231)),
  /** Uses `pmax`, which compiles to one machine instruction. */
  max: fold(simd(235)),
  sqrt: (x: Value): Value => [...x, ...simd(227)],
  /** Lane i of the result is lane `lanes[i]` of `x`. */
  shuffle: (x: Value, lanes: number[]): Value => [
    ...x,
    ...x,
    ...simd(13),
    ...lanes.flatMap((lane) => [0, 1, 2, 3].map((byte) => lane * 4 + byte)),
  ],
};

/** Vectors of eight int16. */
export const shorts = {
  loadBytes: (address: Value, offset = 0): Value => [...address, ...simd(2), 3, ...varint(offset)],
  add: fold(simd(142)),
  sub: fold(simd(145)),
  abs: (x: Value): Value => [...x, ...simd(128)],
};

/** Builds the statements of one function. */
export class Body {
  readonly code: number[] = [];
  readonly locals: number[] = [];
  readonly #parameters: number;

  constructor(parameters: number) {
    this.#parameters = parameters;
  }

  /** Evaluates an i32 into a new local variable. */
  int(value: Value): Value {
    return this.#declare(I32, value);
  }

  /** Evaluates a vector into a new local variable. */
  vec(value: Value): Value {
    return this.#declare(V128, value);
  }

  assign([, ...index]: Value, value: Value): void {
    this.code.push(...value, 0x21, ...index);
  }

  store(address: Value, vector: Value, offset = 0): void {
    this.code.push(...address, ...vector, ...simd(11), 4, ...varint(offset));
  }

  /** Emits a loop from 0 up to but excluding `end`, which must be positive. */
  loop(end: Value, step: number, each: (i: Value) => void): void {
    const i = this.int(int.of(0));
    this.code.push(0x03, 0x40);
    each(i);
    this.assign(i, int.add(i, int.of(step)));
    this.code.push(...i, ...end, 0x49, 0x0d, 0, 0x0b);
  }

  /**
   * Emits a loop over `bytes` bytes that loads a vector from each source, applies `map`, and stores to each target. If
   * `map` is a generator, each result is stored before the next is computed, which needs fewer registers.
   */
  mapVectors(bytes: Value, sources: Place[], targets: Place[], map: (vectors: Value[]) => Iterable<Value>): void {
    const bases = new Map<Value, Value>();
    const [from, to] = [sources, targets].map((places) =>
      places.map((place) => {
        const { base, offset } = "base" in place ? place : { base: place, offset: 0 };
        if (!bases.has(base)) bases.set(base, this.int(base));
        return { base: bases.get(base)!, offset };
      })
    );
    this.loop(bytes, VECTOR_BYTES, (at) => {
      const pending = [...to];
      for (const result of map(from.map(({ base, offset }) => this.vec(vec.load(int.add(base, at), offset))))) {
        const { base, offset } = pending.shift()!;
        this.store(int.add(base, at), result, offset);
      }
    });
  }

  #declare(type: number, value: Value): Value {
    const variable = local(this.#parameters + this.locals.push(type) - 1);
    this.assign(variable, value);
    return variable;
  }
}

/** Emits one WebAssembly function. Each parameter declared after `body` becomes an i32 parameter. */
export type Kernel = (body: Body, ...parameters: Value[]) => void;

export type Compiled<Kernels> = {
  [Name in keyof Kernels]: Kernels[Name] extends (body: Body, ...parameters: infer P) => void
    ? (...parameters: { [I in keyof P]: number }) => void
    : never;
};

/** Compiles kernels to functions that work on `memory`. */
export function compile<Kernels extends Record<string, Kernel>>(kernels: Kernels, memory: WebAssembly.Memory) {
  const list = (items: readonly (readonly number[])[]) => [...varint(items.length), ...items.flat()];
  const sized = (bytes: readonly number[]) => [...varint(bytes.length), ...bytes];
  const name = (text: string) => sized([...Buffer.from(text)]);
  const section = (id: number, items: number[][]) => [id, ...sized(list(items))];
  const functions = Object.entries(kernels).map(([key, kernel], index) => {
    const parameters = Array.from({ length: kernel.length - 1 }, (_, i) => local(i));
    const body = new Body(parameters.length);
    kernel(body, ...parameters);
    return {
      type: [0x60, ...list(parameters.map(() => [I32])), 0],
      exported: [...name(key), 0, index],
      code: sized([...list(body.locals.map((type) => [1, type])), ...body.code, 0x0b]),
    };
  });
  const module = Uint8Array.from([
    ...Buffer.from("\0asm\x01\0\0\0"),
    ...section(1, functions.map(({ type }) => type)),
    ...section(2, [[...name("host"), ...name("memory"), 2, 0, 0]]),
    ...section(3, functions.map((_, index) => [index])),
    ...section(7, functions.map(({ exported }) => exported)),
    ...section(10, functions.map(({ code }) => code)),
  ]);
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(module), { host: { memory } });
  return exports as unknown as Compiled<Kernels>;
}

function local(index: number): Value {
  return [0x20, ...varint(index)];
}

/** Encodes an unsigned LEB128, the variable-length integer of both protobuf and WebAssembly. */
export function varint(value: number): number[] {
  return value < 128 ? [value] : [value & 127 | 128, ...varint(value >>> 7)];
}
