import { channelsOf, type NetImage } from "../networks.ts";
import { FeatureMap } from "./feature-map.ts";
import { type Heap, VOID } from "./heap.ts";
import type { Step } from "./step.ts";
import { TupleSet } from "./tuple-set.ts";

/** The most that a layer computes at once. More finds more equal pixels, and takes more memory. */
const STRIP_FLOATS = 2 ** 23;
/** Of the first and widest maps in VGG. */
const FIRST_CHANNELS = 64;
/**
 * Inputs that agree to this many steps per unit count as equal. Resizing leaves flat areas a last bit of noise, which
 * would hide that they are flat. A step is a five-hundredth of a grey level.
 */
const INPUT_STEPS = 2 ** 16;

export function stripRows(width: number, channels: number): number {
  return Math.ceil(STRIP_FLOATS / (width * channels));
}

/**
 * Passes images of one size through the steps a strip at a time, so that memory follows their width and not their
 * area. An input pixel that is NaN is void.
 */
export async function runPipeline(
  heap: Heap,
  images: NetImage[],
  build: (inputs: FeatureMap[]) => { steps: Step[]; outputs: FeatureMap[] },
): Promise<NetImage[]> {
  const inputs = images.map((image) => new FeatureMap(heap, image, channelsOf(image)));
  const { steps, outputs } = build(inputs);
  const maps = [...inputs, ...steps.map(({ output }) => output)];
  const results = outputs.map(({ width, height, channels }) => ({
    width,
    height,
    data: new Float32Array(width * height * channels),
  }));
  const { width, height } = images[0];
  const rows = Math.ceil(height / Math.ceil(height / Math.max(1, stripRows(width, FIRST_CHANNELS) - 8)));
  try {
    for (let top = 0; top < height; top += rows) {
      images.forEach((image, i) => feed(heap, image, inputs[i], Math.min(top + rows, height)));
      for (const step of steps) {
        const { output } = step;
        for (
          let done = output.rows.length;
          await step.advance(stripRows(output.width, output.channels));
          done = output.rows.length
        ) {
          if (outputs.includes(output)) drain(heap, output, done, results[outputs.indexOf(output)]);
          for (const map of [...step.inputs, output]) {
            map.dropAbove(Math.min(...steps.map((reader) => reader.firstNeeded(map))));
          }
        }
      }
    }
  } finally {
    for (const map of maps) map.dropAbove(Infinity);
  }
  return results;
}

/** Appends the image's next rows, up to `bottom`. */
function feed(heap: Heap, { width, data }: NetImage, map: FeatureMap, bottom: number): void {
  const { channels } = map;
  const values = data.subarray(map.rows.length * width * channels, bottom * width * channels);
  const distinct = new TupleSet(channels);
  const numbers = new Int32Array(values.length / channels);
  const keys = new Int32Array(width * channels);
  for (let start = 0; start < numbers.length; start += width) {
    for (let i = 0, from = start * channels; i < keys.length; i++, from++) {
      keys[i] = Number.isNaN(values[from]) ? 2 ** 31 : Math.floor(values[from] * INPUT_STEPS + 0.5);
    }
    distinct.addAll(keys, numbers.subarray(start, start + width));
  }
  const addresses = map.allocate(distinct.size);
  const memory = heap.floats(0);
  for (let i = 0, next = 0; next < addresses.length; i++) {
    if (numbers[i] !== next) continue;
    const at = addresses[next] >>> 2;
    for (let c = 0; c < map.bytes / 4; c++) memory[at + c] = c < channels ? values[i * channels + c] : 0;
    if (Number.isNaN(memory[at])) addresses[next] = VOID;
    next++;
  }
  map.append(numbers, addresses);
}

/** Copies the map's rows from `top` on. */
function drain(heap: Heap, { rows, width, channels }: FeatureMap, top: number, { data }: NetImage): void {
  const memory = heap.floats(0);
  for (let y = top, to = top * width * channels; y < rows.length; y++) {
    for (const address of rows[y]) for (let c = 0; c < channels; c++) data[to++] = memory[(address >>> 2) + c];
  }
}
