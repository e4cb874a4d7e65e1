import type { Size } from "../../image/raster.ts";
import type { Layers } from "../layers.ts";
import { convolve, storeFilter } from "./convolve.ts";
import { FeatureMap, stripRows } from "./feature-map.ts";
import { type Machine, TABLE_LENGTH } from "./machine.ts";
import { clamped, type Operation, type Strip, type Tap } from "./step.ts";
import { convolveTiles, TILE_ROWS } from "./winograd.ts";
import { RUN_BYTES } from "./winograd-kernels.ts";

type PixelKernel = (sources: number, targets: number, count: number, bytes: number) => void;

/** With fewer input channels, Winograd's transforms cost more than they save. */
const MIN_WINOGRAD_INPUTS = 32;
/** A filter is transformed anew for each strip, so a layer with more channels waits for more pixels. */
const MIN_PIXELS_PER_CHANNEL = 128;

/** Implements the layers on feature maps. Each operation is passed to `add`, in a valid execution order. */
export function cpuLayers(machine: Machine, add: (operation: Operation) => void): Layers<FeatureMap> {
  const { heap, kernels } = machine;
  const layer = (size: Size, channels: number, operation: Omit<Operation, "output">) => {
    const output = new FeatureMap(heap, size, channels);
    add({ output, ...operation });
    return output;
  };
  const pixelwise = (size: Size, taps: Tap[], kernel: PixelKernel, channels = taps[0].map.channels) =>
    layer(size, channels, { taps, compute: (strip) => inChunks(machine, strip, taps, kernel) });

  return {
    conv(source) {
      const filter = storeFilter(machine, source);
      const { kernel, outputs: channels, dilation } = source;
      const offsets = Array.from({ length: kernel }, (_, i) => (i - ((kernel - 1) >> 1)) * dilation);
      const shrink = 1 - kernel % 2;
      return (map) => {
        const size = { width: map.width - shrink, height: map.height - shrink };
        const taps = square(offsets, (dy, dx) => shifted(map, dy, dx));
        const widest = Math.max(filter.inputs, filter.outputs);
        if (kernel !== 3 || filter.inputs < MIN_WINOGRAD_INPUTS || widest * 4 > RUN_BYTES) {
          return layer(size, channels, { taps, compute: (strip) => convolve(machine, filter, strip) });
        }
        const unit = TILE_ROWS * dilation;

        const maxRows = Math.ceil(stripRows(size.width, widest) / unit) * unit;
        const minRows = Math.min(maxRows / 2, MIN_PIXELS_PER_CHANNEL * widest / size.width);
        const compute = (strip: Strip) => convolveTiles(machine, filter, map, strip);
        return layer(size, channels, { taps, tiled: { unit, minRows, maxRows }, compute });
      };
    },
    distance(values) {
      const weights = heap.store(values);
      return (a, b) => pixelwise(a, [shifted(a), shifted(b)], (...pixels) => kernels.distance(...pixels, weights), 1);
    },
    maxPool(map, width = 2) {
      const taps = square([0, 1], (dy, dx) => ({ map, row: (y) => 2 * y + dy, column: (x) => width * x + dx % width }));
      return pixelwise({ width: Math.floor(map.width / width), height: map.height >> 1 }, taps, kernels.maxOf4);
    },
    maxAround: (map) => pixelwise(map, square([-1, 0, 1], (dy, dx) => clamped(shifted(map, dy, dx))), kernels.maxOf9),
    double(map) {
      const towards = (far: number) => (at: number) => (at >> 1) + far * (at % 2 === 0 ? -1 : 1);
      const taps = square([0, 1], (dy, dx) => clamped({ map, row: towards(dy), column: towards(dx) }));
      return pixelwise({ width: 2 * map.width, height: 2 * map.height }, taps, kernels.interpolate);
    },
    addRelu: (a, b) => pixelwise(a, [shifted(a), shifted(b)], kernels.addRelu),
  };
}

function shifted(map: FeatureMap, dy = 0, dx = 0): Tap {
  return { map, row: (y) => y + dy, column: (x) => x + dx };
}

/** Returns a tap for each pair of offsets, in row-major order. */
function square(offsets: number[], tap: (dy: number, dx: number) => Tap): Tap[] {
  return offsets.flatMap((dy) => offsets.map((dx) => tap(dy, dx)));
}

function inChunks(machine: Machine, { sources, targets }: Strip, taps: Tap[], kernel: PixelKernel): void {
  const chunk = Math.floor(TABLE_LENGTH / taps.length);
  for (let start = 0; start < targets.length; start += chunk) {
    const end = Math.min(start + chunk, targets.length);
    const from = machine.sources.copy(sources.subarray(start * taps.length, end * taps.length));
    kernel(from, machine.targets.copy(targets.subarray(start, end)), end - start, taps[0].map.bytes);
  }
}
