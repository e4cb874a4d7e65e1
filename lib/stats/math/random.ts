import { lazy } from "../../base/lazy.ts";
import { type Body, compile, int, PAGE_BYTES, type Value } from "../../base/wasm.ts";

const STEP = 0x9e3779b9 | 0;
const MIX = [0x85ebca6b | 0, 0xc2b2ae35 | 0] as const;

/** Returns a repeatable stream of uniform numbers in [0, 1): a Weyl sequence through MurmurHash3's finaliser. */
export function seededRandom(seed: number): () => number {
  let state = scramble(seed) | 0;
  return () => scramble(state = (state + STEP) | 0) / 2 ** 32;
}

/** Gives random access to the same stream: the 32 bits at any position, from 0. */
export function randomBits(seed: number): (position: number) => number {
  const start = stateBefore(seed, 1);
  return (position) => scramble((start + Math.imul(position, STEP)) | 0) | 0;
}

/**
 * Draws the nth bootstrap resample, from 0, and writes into `counts` how often each index was picked. A byte is enough,
 * since the chance of picking one index 256 times is under 1e-500.
 */
export function drawCounts(seed: number, nth: number, counts: Uint8Array): void {
  const count = counts.length;
  const { memory, tally } = tallier();
  const lacking = Math.ceil(count / PAGE_BYTES) - memory.buffer.byteLength / PAGE_BYTES;
  if (lacking > 0) memory.grow(lacking);
  const tallies = new Uint8Array(memory.buffer, 0, count).fill(0);
  if (count > 0) tally(stateBefore(seed, Math.imul(nth, count)), count, STEP, MIX[0], MIX[1]);
  counts.set(tallies);
}

/** The WebAssembly opcodes that the assembler has no names for. */
const OP = { xor: 0x73, shift: 0x76, widen: 0xad, times64: 0x7e, const64: 0x42, shift64: 0x88, narrow: 0xa7 };
const BYTE = { load: [0x2d, 0, 0], store: [0x3a, 0, 0] };

/** The loop of {@link drawCounts}, in WebAssembly, whose 64-bit product is several times faster than a floating one. */
const tallier = lazy(() => {
  const memory = new WebAssembly.Memory({ initial: 1 });
  const tally = (body: Body, state: Value, count: Value, step: Value, first: Value, second: Value) => {
    const folded = (value: Value, shift: number) => {
      const held = body.int(value);
      return [...held, ...held, ...int.of(shift), OP.shift, OP.xor];
    };
    body.loop(count, 1, () => {
      body.assign(state, int.add(state, step));
      const bits = folded(int.mul(folded(int.mul(folded(state, 16), first), 13), second), 16);
      const pick = body.int([...bits, OP.widen, ...count, OP.widen, OP.times64, OP.const64, 32, OP.shift64, OP.narrow]);
      body.code.push(...pick, ...int.add([...pick, ...BYTE.load], int.of(1)), ...BYTE.store);
    });
  };
  return { memory, ...compile({ tally }, memory) };
});

function stateBefore(seed: number, position: number): number {
  return ((scramble(seed) | 0) + Math.imul(position, STEP)) | 0;
}

function scramble(value: number): number {
  value = Math.imul(value ^ (value >>> 16), MIX[0]);
  value = Math.imul(value ^ (value >>> 13), MIX[1]);
  return (value ^ (value >>> 16)) >>> 0;
}
