import { type Body, int, type Place, type Value, vec } from "../../base/wasm.ts";

// Winograd's F(m x m, 3x3) (Lavin and Gray 2016) on the points 0, infinity and m / 2 pairs ±p. Each transform is a column
// pass and a row pass through `scratch`, so that each loop's data fits in the registers. A call takes a few tiles, so that
// it reads or writes each Winograd matrix in one long run.

/**
 * The positive points for tiles of 4x4 and of 6x6. Points that are each other's reciprocals keep the transforms' factors
 * close to 1, which reduces rounding error.
 */
export const POINTS = [[Math.SQRT1_2, Math.SQRT2], [1, 1 / 2, 2]];

/** The most bytes of one Winograd matrix that a call handles. They must hold a pixel of 512 channels. */
export const RUN_BYTES = 512 * 4;
/** The stride of the runs in `scratch`. The extra cache line maps them to different sets of the cache. */
const SCRATCH_STEP = RUN_BYTES + 64;
export const SCRATCH_BYTES = 64 * SCRATCH_STEP;

const range = (length: number) => Array.from({ length }, (_, i) => i);
const nth = (base: Value, index: Value, step: Value) => int.add(base, int.mul(index, step));
/** Returns `count` addresses that are `step` bytes apart. */
const series = (base: Value, count: number, step: Value) => range(count).map((i) => nth(base, int.of(i), step));
/** Returns `count` runs of the scratch memory that are `step` runs apart. */
const runs = (base: Value, count: number, step: number): Place[] =>
  range(count).map((i) => ({ base, offset: i * step * SCRATCH_STEP }));
const isOne = (factor: number) => Math.abs(factor - 1) < 1e-12;
const scaled = (factor: number, x: Value) => isOne(factor) ? x : vec.mul(vec.of(factor), x);

/** Sums each value times its factor. The first factor must be positive. */
function weightedSum(factors: number[], values: Value[]): Value {
  return factors.map((factor, i) => scaled(Math.abs(factor), values[i]))
    .reduce((sum, term, i) => (factors[i] < 0 ? vec.sub : vec.add)(sum, term));
}

function sumAndDifference(body: Body, x: Value, y: Value): Value[] {
  const [left, right] = [body.vec(x), body.vec(y)];
  return [vec.add(left, right), vec.sub(left, right)];
}

/** Returns the coefficients, highest first, of the polynomial whose roots are the points' squares. */
function polynomial(points: number[]): number[] {
  return points.reduce((terms, p) => [...terms, 0].map((term, i) => term - p * p * (terms[i - 1] ?? 0)), [1]);
}

function* transformInput(body: Body, points: number[], d: Value[]): Iterable<Value> {
  const combine = (roots: number[], first: number) =>
    weightedSum(polynomial(roots), range(roots.length + 1).map((i) => d[first + 2 * (roots.length - i)]));
  yield combine(points, 0);
  for (const point of points) {
    const others = points.filter((other) => other !== point);
    yield* sumAndDifference(body, combine(others, 2), scaled(point, combine(others, 1)));
  }
  yield combine(points, 1);
}

function transformOutput(body: Body, points: number[], m: Value[]): Value[] {
  const pairs = points.map((_, i) => sumAndDifference(body, m[2 * i + 1], m[2 * i + 2]).map((x) => body.vec(x)));
  const sums = range(m.length - 2).map((n) => weightedSum(points.map((p) => p ** n), pairs.map((pair) => pair[n % 2])));
  return [vec.add(m[0], sums[0]), ...sums.slice(1, -1), vec.add(sums.at(-1)!, m.at(-1)!)];
}

/** Returns the matrix, of three columns, that transforms one axis of a filter. */
export function filterTransform(points: number[]): number[][] {
  const row = (p: number) => {
    const divisor = points.reduce((product, q) => q === Math.abs(p) ? product : product * (p * p - q * q), 2 * p * p);
    return [1, p, p * p].map((x) => x / divisor);
  };
  return [[1 / polynomial(points).at(-1)!, 0, 0], ...points.flatMap((p) => [row(p), row(-p)]), [0, 0, 1]];
}

/** Returns the kernels for tiles that yield `size` by `size` pixels from `span` by `span`. */
export function winogradKernels(points: number[]) {
  const size = 2 * points.length;
  const span = size + 2;
  return {
    /**
     * Transforms `count` tiles, each span² pixel addresses in `table`, into as many rows of span² matrices. The matrices
     * start at `out`, and are `step` bytes apart.
     */
    transformTiles(body: Body, table: Value, count: Value, bytes: Value, out: Value, step: Value, scratch: Value) {
      const transform = (d: Value[]) => transformInput(body, points, d);
      body.loop(count, 1, (tile) =>
        body.loop(int.of(span), 1, (x) => {
          const column = body.int(nth(nth(table, tile, int.of(span * span * 4)), x, int.of(4)));
          const pixels = range(span).map((y) => int.load(column, y * span * 4));
          const first = nth(nth(scratch, tile, bytes), x, int.of(SCRATCH_STEP));
          body.mapVectors(bytes, pixels, runs(first, span, span), transform);
        }));
      const run = body.int(int.mul(count, bytes));
      body.loop(int.of(span), 1, (y) => {
        const matrices = series(nth(out, y, int.mul(int.of(span), step)), span, step);
        body.mapVectors(run, runs(nth(scratch, y, int.of(span * SCRATCH_STEP)), span, 1), matrices, transform);
      });
    },

    /**
     * Transforms `count` rows of span² matrices, which are `step` bytes apart, into each tile's size² pixels in `table`.
     * It writes the `bytes` from `offset` in each pixel, adding `bias` and clamping at `floor`.
     */
    finishTiles(
      body: Body,
      products: Value,
      step: Value,
      count: Value,
      bytes: Value,
      offset: Value,
      bias: Value,
      floor: Value,
      table: Value,
      scratch: Value,
    ) {
      const transform = (m: Value[]) => transformOutput(body, points, m);
      const run = body.int(int.mul(count, bytes));
      body.loop(int.of(span), 1, (x) => {
        const matrices = series(nth(products, x, step), span, int.mul(int.of(span), step));
        body.mapVectors(run, matrices, runs(nth(scratch, x, int.of(SCRATCH_STEP)), size, span), transform);
      });
      const least = body.vec(vec.load(floor));
      body.loop(int.of(size), 1, (y) =>
        body.loop(count, 1, (tile) => {
          const row = body.int(nth(nth(table, tile, int.of(size * size * 4)), y, int.of(size * 4)));
          const pixels = range(size).map((x) => int.add(int.load(row, x * 4), offset));
          const first = nth(nth(scratch, tile, bytes), y, int.of(span * SCRATCH_STEP));
          body.mapVectors(
            bytes,
            [int.add(bias, offset), ...runs(first, span, 1)],
            pixels,
            ([shift, ...m]) => transform(m).map((sum) => vec.max(vec.add(sum, shift), least)),
          );
        }));
    },

    /**
     * Transforms a filter's nine matrices, of `bytes` each, into one row of `span` Winograd matrices, `step` bytes
     * apart. `mix` points to the matching row of {@link filterTransform}, stored as three vectors.
     */
    transformFilter(body: Body, weights: Value, bytes: Value, mix: Value, out: Value, step: Value) {
      const matrix = filterTransform(points);
      const factors = range(3).map((y) => body.vec(vec.load(int.add(mix, int.of(y * 16)))));
      body.mapVectors(bytes, series(weights, 9, bytes), series(out, span, step), (g) => {
        const row = range(3).map((x) =>
          body.vec(vec.add(...factors.map((factor, y) => vec.mul(factor, g[y * 3 + x]))))
        );
        const pairs = points.flatMap((_, i) => {
          const [first, odd, last] = matrix[2 * i + 1];
          return sumAndDifference(body, vec.add(scaled(first, row[0]), scaled(last, row[2])), scaled(odd, row[1]));
        });
        return [scaled(matrix[0][0], row[0]), ...pairs, row[2]];
      });
    },
  };
}
