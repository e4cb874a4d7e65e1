import type { StoredFilter } from "./convolve.ts";
import type { FeatureMap } from "./feature-map.ts";
import { VOID } from "./heap.ts";
import type { Machine } from "./machine.ts";
import type { Strip } from "./step.ts";

/** The side of an output tile. Each tile reads 6x6 inputs. */
export const TILE = 4;

/** A filter with up to this many weights per tap is transformed all at once, which takes 9 MB. */
const SMALL_FILTER = 256 * 256;
/** Tiles per product: few enough to stay in cache or, with many channels, enough to amortise the filter transform. */
const chunkTiles = (channels: number) => channels >= 256 ? 512 : 128;

/** Runs a 3x3 convolution with a quarter of the multiplications, on only the tiles that contain a new pixel. */
export async function convolveTiles(
  machine: Machine,
  filter: StoredFilter,
  input: FeatureMap,
  strip: Strip,
): Promise<void> {
  const { heap, kernels, left, right, products, scratch } = machine;
  const { inputs, outputs } = filter;
  const tiles = chooseTiles(input, strip, filter.dilation, machine.discard);
  // Transformed weights are four times as large, so they are computed on demand. A large filter is transformed a sixth
  // at a time, so that the result is still in cache when it is multiplied.
  const matrixBytes = inputs * outputs * 4;
  const rowsAtOnce = inputs * outputs <= SMALL_FILTER ? 6 : 1;
  const chunks = Math.ceil(tiles.count / chunkTiles(inputs));
  for (let chunk = 0; chunk < chunks; chunk++) {
    const [start, end] = [chunk, chunk + 1].map((i) => Math.floor(i * tiles.count / chunks));
    const count = end - start;
    kernels.transformTiles(
      machine.sources(tiles.sources.subarray(start * 36, end * 36)),
      count,
      inputs * 4,
      left,
      scratch,
    );
    for (let row = 0; row < 6; row += rowsAtOnce) {
      if (rowsAtOnce < 6 || chunk === 0) {
        for (let i = 0; i < rowsAtOnce; i++) {
          kernels.transformFilter(
            filter.weights,
            matrixBytes,
            machine.filterRows[row + i],
            right + i * 6 * matrixBytes,
          );
        }
      }
      const planes = (base: number, columns: number) =>
        heap.tensor(base + row * 6 * count * columns * 4, rowsAtOnce * 6, count, columns);
      await machine.multiply(
        planes(left, inputs),
        heap.tensor(right, rowsAtOnce * 6, inputs, outputs),
        planes(products, outputs),
      );
    }
    const table = machine.targets(tiles.targets.subarray(start * 16, end * 16));
    kernels.finishTiles(products, count, outputs * 4, filter.bias, filter.floor, table, scratch);
  }
}

/** Chooses tiles that together yield each distinct pixel of a strip once. A tile's pixels are `dilation` apart. */
function chooseTiles(input: FeatureMap, strip: Strip, dilation: number, discard: number) {
  const { top, bottom, numbers } = strip;
  const { width, rows } = input;
  const [ys, xs] = [tileOrigins(top, bottom, dilation), tileOrigins(0, width, dilation)];
  const maxTiles = Math.min(ys.length * xs.length, strip.targets.length);
  const sources = new Int32Array(maxTiles * 36).fill(VOID);
  const targets = new Int32Array(maxTiles * 16 + 16).fill(discard);
  const done = new Uint8Array(strip.targets.length);
  let count = 0;
  for (const y0 of ys) {
    for (const x0 of xs) {
      let isNeeded = false;
      for (let i = 0, y = y0; i < TILE && y < bottom; i++, y += dilation) {
        for (let j = 0, x = x0; j < TILE && x < width; j++, x += dilation) {
          const number = numbers[(y - top) * width + x];
          if (done[number]) continue;
          done[number] = 1;
          targets[count * 16 + i * TILE + j] = strip.targets[number];
          isNeeded = true;
        }
      }
      if (!isNeeded) continue;
      for (let i = 0, y = y0 - dilation; i < 6 && y < Math.min(bottom + dilation, input.height); i++, y += dilation) {
        for (let j = 0, x = x0 - dilation; j < 6 && x < width; j++, x += dilation) {
          if (y >= 0 && x >= 0) sources[count * 36 + i * 6 + j] = rows[y][x];
        }
      }
      count++;
    }
  }
  return { count, sources, targets };
}

function tileOrigins(from: number, to: number, dilation: number): number[] {
  const origins = [];
  for (let at = from; at < to; at++) if ((at - from) % (TILE * dilation) < dilation) origins.push(at);
  return origins;
}
