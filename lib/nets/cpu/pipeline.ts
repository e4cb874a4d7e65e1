import { channelCount, type NetImage } from "../networks.ts";
import { FeatureMap, stripRows } from "./feature-map.ts";
import { type Heap, VOID } from "./heap.ts";
import type { Machine } from "./machine.ts";
import { markFirsts, type Step } from "./step.ts";

/** The channel count of VGG's first and largest feature maps. */
const FIRST_CHANNELS = 64;
/** A strip should have about this many distinct pixels, so that the first layers' outputs stay in the CPU cache. */
const CACHED_PIXELS = 24_576;
/** The number of rows that a layer may defer from one strip to the next. */
const LAG = 8;
/**
 * Inputs are quantised to this many steps per unit when testing for equality, because resizing leaves rounding noise in
 * flat areas. One step is less than 1/500 of a grey level.
 */
const INPUT_STEPS = 2 ** 16;

/**
 * Runs images of equal size through the steps one strip at a time, so that memory use depends on their width and not
 * their area. A NaN input pixel is void: it stays zero in every layer, like padding.
 */
export async function runPipeline(
  machine: Machine,
  images: NetImage[],
  build: (inputs: FeatureMap[]) => { steps: Step[]; outputs: FeatureMap[] },
): Promise<NetImage[]> {
  const inputs = images.map((image) => new FeatureMap(machine.heap, image, channelCount(image)));
  const { steps, outputs } = build(inputs);
  const results = new Map(outputs.map((map) => [map, blankImage(map)]));
  const catchUp = async (step: Step) => {
    const result = results.get(step.output);
    for (let top; (top = await step.advance(machine.distinct)) !== null;) {
      if (result) drain(machine.heap, step.output, top, result);
      for (const map of [...step.inputs, step.output]) {
        map.dropAbove(Math.min(...steps.map((reader) => reader.firstNeeded(map))));
      }
    }
  };
  try {
    for (let i; (i = furthestBehind(inputs)) >= 0;) {
      const firstLayer = steps.find((step) => step.inputs.includes(inputs[i]))!;
      feed(machine, images[i], inputs[i], nextBottom(inputs[i], firstLayer.output.distinctShare));
      for (const step of steps) await catchUp(step);
    }
  } finally {
    for (const map of [...inputs, ...steps.map(({ output }) => output)]) map.dropAbove(Infinity);
  }
  return [...results.values()];
}

/** Returns the index of the input that has been fed the fewest rows, or -1 if all are complete. */
function furthestBehind(inputs: FeatureMap[]): number {
  const fewest = Math.min(...inputs.map(({ rows }) => rows.length));
  return inputs.findIndex(({ rows, height }) => rows.length === fewest && fewest < height);
}

/**
 * Returns the end of an input's next strip. The strip is short where most pixels are distinct, and tall elsewhere. Strips
 * affect rounding, so they must not depend on the other inputs.
 */
function nextBottom({ rows, width, height }: FeatureMap, distinctShare: number): number {
  const tallest = Math.max(1, stripRows(width, FIRST_CHANNELS) - LAG);
  const stripHeight = Math.min(tallest, Math.ceil(CACHED_PIXELS / distinctShare / width));
  const remaining = height - rows.length;
  return rows.length + Math.ceil(remaining / Math.ceil(remaining / stripHeight));
}

function blankImage({ width, height, channels }: FeatureMap): NetImage {
  return { width, height, data: new Float32Array(width * height * channels) };
}

/** Appends the image's next rows to the map, up to row `bottom`. */
function feed({ heap, distinct }: Machine, { width, data }: NetImage, map: FeatureMap, bottom: number): void {
  const { channels } = map;
  const values = data.subarray(map.rows.length * width * channels, bottom * width * channels);
  const numbers = new Int32Array(values.length / channels);
  const keys = new Int32Array(width * channels);
  distinct.reset(channels, numbers.length);
  for (let start = 0; start < numbers.length; start += width) {
    for (let i = 0, from = start * channels; i < keys.length; i++, from++) {
      keys[i] = Number.isNaN(values[from]) ? -(2 ** 31) : Math.floor(values[from] * INPUT_STEPS + 0.5);
    }
    distinct.addAll(keys, numbers.subarray(start, start + width));
  }
  const addresses = map.allocate(distinct.size);
  const memory = heap.floats(0);
  for (let i = 0, next = 0; next < addresses.length; i++) {
    if (numbers[i] !== next) continue;
    const at = addresses[next] >>> 2;
    for (let c = 0; c < map.bytes / 4; c++) memory[at + c] = c < channels ? values[i * channels + c] : 0;
    if (Number.isNaN(memory[at])) (addresses[next] = VOID), (map.hasVoids = true);
    next++;
  }
  map.append(numbers, addresses, markFirsts(numbers));
}

/** Copies the map's rows into the output image, starting at row `top`. */
function drain(heap: Heap, { rows, width, channels }: FeatureMap, top: number, { data }: NetImage): void {
  const memory = heap.floats(0);
  for (let y = top, to = top * width * channels; y < rows.length; y++) {
    const row = rows[y];
    for (let x = 0; x < width; x++) for (let c = 0; c < channels; c++) data[to++] = memory[(row[x] >>> 2) + c];
  }
}
