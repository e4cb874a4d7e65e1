import type { StoredFilter } from "./convolve.ts";
import type { FeatureMap } from "./feature-map.ts";
import { VOID } from "./heap.ts";
import type { Machine, Tiling } from "./machine.ts";
import type { Strip } from "./step.ts";
import { RUN_BYTES } from "./winograd-kernels.ts";

/** A number of rows that tiles of either size divide. */
export const TILE_ROWS = 12;

/** A filter with up to this many weights per tap is transformed all at once. */
const SMALL_FILTER = 256 * 256;
/** Transforming and packing a filter takes about as long as multiplying this many tiles by it. */
const FILTER_COST = 40;
/** Rows per product: few enough to stay in cache or, with many channels, enough to amortise the filter transform. */
const chunkRows = (channels: number) => channels >= 256 ? 18_432 : 9216;

/**
 * Runs a 3x3 convolution on only the tiles that contain a new pixel. Tiles of 4x4 take a quarter of the plain
 * multiplications and tiles of 6x6 a fifth, but the larger ones fit less closely around sparse pixels.
 */
export async function convolveTiles(
  machine: Machine,
  filter: StoredFilter,
  input: FeatureMap,
  strip: Strip,
): Promise<void> {
  const { heap, left, right, products } = machine;
  const { inputs, outputs, dilation, blocks, blockWidth } = filter;
  const { tiling, tiles } = cheapestTiles(machine.tilings, strip, input.width, dilation);
  const { span } = tiling;
  const lister = new TileLister(tiling, dilation, input, strip, machine.discard);
  const chunks = Math.ceil(tiles.length / Math.floor(chunkRows(inputs) / span ** 2));
  // Transformed weights are up to seven times as large, so they are computed on demand. Unless several chunks can share
  // them, they are made a row at a time, so that they are still in cache when they are multiplied.
  const rowsAtOnce = inputs * outputs <= SMALL_FILTER && chunks > 1 ? span : 1;
  for (let chunk = 0; chunk < chunks; chunk++) {
    const [start, end] = [chunk, chunk + 1].map((i) => Math.floor(i * tiles.length / chunks));
    const corners = tiles.slice(start, end);
    const count = corners.length;
    transformInputs(machine, tiling, filter, machine.sources.fill((table) => lister.listInputs(corners, table)), count);
    for (let row = 0; row < span; row += rowsAtOnce) {
      if (rowsAtOnce < span || chunk === 0) transformFilter(machine, tiling, filter, row, rowsAtOnce);
      const [first, matrices] = [row * span, rowsAtOnce * span];
      await machine.multiply(
        heap.tensor(left + first * count * inputs * 4, matrices, 1, count, inputs),
        heap.tensor(right, matrices, blocks, inputs, blockWidth),
        heap.tensor(products + first * count * outputs * 4, matrices, blocks, count, blockWidth),
      );
    }
    finishOutputs(machine, tiling, filter, machine.targets.fill((table) => lister.listOutputs(corners, table)), count);
  }
}

/** Transforms the `count` tiles that `table` lists into the left operand. */
function transformInputs(
  { left, scratch }: Machine,
  { span, kernels }: Tiling,
  filter: StoredFilter,
  table: number,
  count: number,
): void {
  const bytes = filter.inputs * 4;
  const group = Math.floor(RUN_BYTES / bytes);
  for (let first = 0; first < count; first += group) {
    const tiles = Math.min(group, count - first);
    kernels.transformTiles(table + first * span ** 2 * 4, tiles, bytes, left + first * bytes, count * bytes, scratch);
  }
}

/** Makes `rows` rows of the filter's Winograd matrices, from row `top`, into the right operand. */
function transformFilter({ right }: Machine, tiling: Tiling, filter: StoredFilter, top: number, rows: number): void {
  const { span, kernels, filterRows } = tiling;
  const bytes = filter.inputs * filter.blockWidth * 4;
  const matrixBytes = filter.blocks * bytes;
  for (let block = 0; block < filter.blocks; block++) {
    for (let row = 0; row < rows; row++) {
      const out = right + row * span * matrixBytes + block * bytes;
      kernels.transformFilter(
        filter.weights + block * filter.taps * bytes,
        bytes,
        filterRows[top + row],
        out,
        matrixBytes,
      );
    }
  }
}

/** Transforms the products into the pixels of the `count` tiles that `table` lists. */
function finishOutputs(
  { products, scratch }: Machine,
  { size, kernels }: Tiling,
  filter: StoredFilter,
  table: number,
  count: number,
): void {
  const { outputs, blockWidth, bias, floor } = filter;
  const bytes = blockWidth * 4;
  const group = Math.floor(RUN_BYTES / bytes);
  for (let first = 0; first < count; first += group) {
    const tiles = Math.min(group, count - first);
    const pixels = table + first * size ** 2 * 4;
    for (let offset = 0; offset < outputs * 4; offset += bytes) {
      const from = products + offset * count + first * bytes;
      kernels.finishTiles(from, count * outputs * 4, tiles, bytes, offset, bias, floor, pixels, scratch);
    }
  }
}

/** Returns the tiling that needs the fewest multiplications for a strip, and its tiles. */
function cheapestTiles(tilings: Tiling[], strip: Strip, width: number, dilation: number) {
  return tilings.map((tiling) => {
    const tiles = chooseTiles(strip, width, tiling.size, dilation);
    return { tiling, tiles, cost: tiling.span ** 2 * (tiles.length + FILTER_COST) };
  }).reduce((best, plan) => plan.cost < best.cost ? plan : best);
}

/**
 * Chooses the tiles that hold the first appearance of a distinct pixel, and returns the index in the strip of each one's
 * top left pixel. A tile's pixels are `dilation` apart.
 */
function chooseTiles({ top, bottom, firsts }: Strip, width: number, size: number, dilation: number): number[] {
  const [ys, xs] = [bottom - top, width].map((length) => tileOrigins(length, size, dilation));
  const tiles = [];
  for (const y0 of ys) {
    const yEnd = Math.min(y0 + size * dilation, bottom - top);
    for (const x0 of xs) {
      const xEnd = Math.min(x0 + size * dilation, width);
      let isNeeded = 0;
      for (let y = y0; y < yEnd && !isNeeded; y += dilation) {
        for (let x = x0; x < xEnd; x += dilation) isNeeded |= firsts[y * width + x];
      }
      if (isNeeded) tiles.push(y0 * width + x0);
    }
  }
  return tiles;
}

function tileOrigins(length: number, size: number, dilation: number): number[] {
  const origins = [];
  for (let at = 0; at < length; at++) if (at % (size * dilation) < dilation) origins.push(at);
  return origins;
}

/** Writes the addresses that the tiles of one strip read and write. */
class TileLister {
  constructor(
    readonly tiling: Tiling,
    readonly dilation: number,
    readonly input: FeatureMap,
    readonly strip: Strip,
    readonly discard: number,
  ) {}

  listInputs(corners: number[], table: Int32Array): void {
    const { tiling: { span }, dilation, input: { width, height, rows }, strip: { top, bottom } } = this;
    const yEnd = Math.min(bottom + dilation, height);
    let at = 0;
    for (const corner of corners) {
      const [x0, y0] = [corner % width, top + Math.floor(corner / width)];
      for (let i = 0, y = y0 - dilation; i < span; i++, y += dilation) {
        const row = y >= 0 && y < yEnd ? rows[y] : null;
        for (let j = 0, x = x0 - dilation; j < span; j++, x += dilation) {
          table[at++] = row !== null && x >= 0 && x < width ? row[x] : VOID;
        }
      }
    }
  }

  /** Only the first appearance of a pixel is kept. */
  listOutputs(corners: number[], table: Int32Array): void {
    const { tiling: { size }, dilation, input: { width }, strip: { numbers, firsts, targets }, discard } = this;
    let at = 0;
    for (const corner of corners) {
      const room = width - corner % width;
      for (let i = 0, start = corner; i < size; i++, start += dilation * width) {
        for (let j = 0, x = 0; j < size; j++, x += dilation) {
          const isKept = x < room && start < numbers.length && firsts[start + x] === 1;
          table[at++] = isKept ? targets[numbers[start + x]] : discard;
        }
      }
    }
  }
}
