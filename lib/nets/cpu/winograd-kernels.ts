import { type Body, int, type Value, vec } from "../../base/wasm.ts";

// Winograd's F(4x4, 3x3) (Lavin and Gray 2016) on the points 0, ±A, ±B and infinity. Compared with the usual 0, ±1, ±2,
// these keep the transforms' factors closer to 1, which reduces rounding error. Each transform is a column pass and a
// row pass through `scratch`, so that each loop's data fits in the registers and the L1 cache.
const A = Math.SQRT1_2;
const B = Math.SQRT2;

/** The stride of the 36 vectors in `scratch`: 512 channels, plus a cache line so that they map to different sets. */
const SCRATCH_STEP = 512 * 4 + 64;
export const SCRATCH_BYTES = 36 * SCRATCH_STEP;

const range = (length: number) => Array.from({ length }, (_, i) => i);
const scaled = (factor: number, x: Value) => vec.mul(vec.of(factor), x);
const nth = (base: Value, index: number, step: Value) => int.add(base, int.mul(int.of(index), step));
const cell = (scratch: Value, row: number, column: number) =>
  int.add(scratch, int.of((row * 6 + column) * SCRATCH_STEP));

function sumAndDifference(body: Body, x: Value, y: Value): Value[] {
  const [left, right] = [body.vec(x), body.vec(y)];
  return [vec.add(left, right), vec.sub(left, right)];
}

function transformInput(body: Body, d: Value[]): Value[] {
  const end = (i: number) => vec.sub(vec.add(d[i], d[i + 4]), scaled(A * A + B * B, d[i + 2]));
  const pair = (point: number, other: number) => {
    const without = (i: number) => vec.sub(d[i + 2], scaled(other * other, d[i]));
    return sumAndDifference(body, without(2), scaled(point, without(1)));
  };
  return [end(0), ...pair(A, B), ...pair(B, A), end(1)];
}

function transformOutput(body: Body, m: Value[]): Value[] {
  const [sumA, gapA, sumB, gapB] = [1, 3].flatMap((i) => sumAndDifference(body, m[i], m[i + 1])).map((x) =>
    body.vec(x)
  );
  const power = (n: number, a: Value, b: Value) => vec.add(scaled(A ** n, a), scaled(B ** n, b));
  return [vec.add(m[0], sumA, sumB), power(1, gapA, gapB), power(2, sumA, sumB), vec.add(power(3, gapA, gapB), m[5])];
}

/** The 6x3 matrix that transforms one axis of a filter. */
export const FILTER_TRANSFORM: number[][] = [
  [1, 0, 0],
  ...[[A, B], [-A, B], [B, A], [-B, A]].map(([p, q]) => [1, p, p * p].map((x) => x / (2 * p * p * (p * p - q * q)))),
  [0, 0, 1],
];

export const WINOGRAD_KERNELS = {
  /** Transforms `count` tiles, each 36 pixel addresses in `table`, into 36 matrices of `count` rows at `out`. */
  transformTiles(body: Body, table: Value, count: Value, bytes: Value, out: Value, scratch: Value) {
    const plane = body.int(int.mul(count, bytes));
    body.loop(count, 1, (tile) => {
      const addresses = body.int(nth(table, 36 * 4, tile));
      const first = body.int(int.add(out, int.mul(tile, bytes)));
      for (const x of range(6)) {
        const pixels = range(6).map((y) => int.load(addresses, (y * 6 + x) * 4));
        body.mapVectors(bytes, pixels, range(6).map((y) => cell(scratch, y, x)), (d) => transformInput(body, d));
      }
      for (const y of range(6)) {
        const planes = range(6).map((x) => nth(first, y * 6 + x, plane));
        body.mapVectors(bytes, range(6).map((x) => cell(scratch, y, x)), planes, (d) => transformInput(body, d));
      }
    });
  },

  /** Transforms 36 product matrices into each tile's 16 pixels in `table`, adding `bias` and clamping at `floor`. */
  finishTiles(
    body: Body,
    products: Value,
    count: Value,
    bytes: Value,
    bias: Value,
    floor: Value,
    table: Value,
    scratch: Value,
  ) {
    const plane = body.int(int.mul(count, bytes));
    const least = body.vec(vec.load(floor));
    body.loop(count, 1, (tile) => {
      const addresses = body.int(nth(table, 16 * 4, tile));
      const first = body.int(int.add(products, int.mul(tile, bytes)));
      for (const x of range(6)) {
        const planes = range(6).map((y) => nth(first, y * 6 + x, plane));
        body.mapVectors(bytes, planes, range(4).map((y) => cell(scratch, y, x)), (m) => transformOutput(body, m));
      }
      for (const y of range(4)) {
        const pixels = range(4).map((x) => int.load(addresses, (y * 4 + x) * 4));
        const sources = [bias, ...range(6).map((x) => cell(scratch, y, x))];
        body.mapVectors(
          bytes,
          sources,
          pixels,
          ([shift, ...m]) => transformOutput(body, m).map((sum) => vec.max(vec.add(sum, shift), least)),
        );
      }
    });
  },

  /**
   * Transforms a filter's nine matrices, of `bytes` each, into six of its 36 Winograd matrices. `mix` points to the
   * matching row of {@link FILTER_TRANSFORM}, stored as three vectors.
   */
  transformFilter(body: Body, weights: Value, bytes: Value, mix: Value, out: Value) {
    const factors = range(3).map((y) => body.vec(vec.load(int.add(mix, int.of(y * 16)))));
    const [taps, planes] = [range(9).map((i) => nth(weights, i, bytes)), range(6).map((x) => nth(out, x, bytes))];
    body.mapVectors(bytes, taps, planes, (g) => {
      const row = range(3).map((x) => body.vec(vec.add(...factors.map((factor, y) => vec.mul(factor, g[y * 3 + x])))));
      const pair = ([first, odd, last]: number[]) =>
        sumAndDifference(body, vec.add(scaled(first, row[0]), scaled(last, row[2])), scaled(odd, row[1]));
      return [row[0], ...pair(FILTER_TRANSFORM[1]), ...pair(FILTER_TRANSFORM[3]), row[2]];
    });
  },
};
