import { clamp, type Raster, type Rect } from "./raster.ts";
import { rint } from "../base/numbers.ts";

const RADIUS = 3;
const FAR = 1e6;
const f32 = Math.fround;

/** The offsets within the radius, each as [dx, dy, squared distance]. */
const NEIGHBOURS = Array.from({ length: (2 * RADIUS + 1) ** 2 }, (_, i) => {
  const [dx, dy] = [i % (2 * RADIUS + 1) - RADIUS, Math.floor(i / (2 * RADIUS + 1)) - RADIUS];
  return [dx, dy, dx * dx + dy * dy];
}).filter(([, , square]) => square > 0 && square <= RADIUS ** 2);
const [DX, DY] = [0, 1].map((axis) => Int32Array.from(NEIGHBOURS, (offset) => offset[axis]));
const DISTANCE_WEIGHTS = Float32Array.from(NEIGHBOURS, ([, , square]) => 1 / (square * Math.sqrt(square)));

/** Fills boxes of an RGB image by fast marching (Telea 2004), like OpenCV's `inpaint` with a radius of 3. */
export function inpaint(image: Raster, boxes: readonly Rect[]): Raster {
  const { width, height } = image;
  // The grids have a border of one pixel.
  const stride = width + 2;
  const maskBoxes = (margin: number) => {
    const grid = new Uint8Array(stride * (height + 2));
    for (const { left, top, right, bottom } of boxes.filter((box) => box.right > box.left && box.bottom > box.top)) {
      const [from, to] = [Math.max(0, left - margin) + 1, Math.min(width, right + margin) + 1];
      for (let y = Math.max(0, top - margin) + 1; y <= Math.min(height, bottom + margin); y++) {
        grid.fill(1, y * stride + from, y * stride + to);
      }
    }
    return grid;
  };
  const [unknown, outside] = [maskBoxes(0), maskBoxes(RADIUS)];
  const time = new Float32Array(unknown.length).fill(FAR);
  const edge: number[] = [];
  for (let at = stride; at < outside.length - stride; at++) {
    if (!outside[at]) continue;
    const isEdge = !unknown[at] &&
      (unknown[at - 1] | unknown[at + 1] | unknown[at - stride] | unknown[at + stride]) > 0;
    if (isEdge) {
      edge.push(at);
      time[at] = 0;
    }
    if (isEdge || unknown[at]) outside[at] = 0;
  }
  const reached: number[] = [];
  march(outside, time, stride, edge, (at) => reached.push(at));
  for (const at of reached) time[at] = -time[at];
  const filled = { width, height, data: image.data.slice() };
  march(unknown, time, stride, edge, (at) => fillPixel(filled, unknown, time, at));
  return filled;
}

/** Advances a front from `edge` across the `open` pixels. Sets each pixel's arrival time, then calls `visit`. */
function march(
  open: Uint8Array,
  time: Float32Array,
  stride: number,
  edge: number[],
  visit: (at: number) => void,
): void {
  const front = new Front();
  for (const at of edge) front.push(at, 0);
  const arrival = (p: number, q: number) => {
    const a = time[p], b = time[q];
    if (open[p] !== open[q]) return 1 + (open[p] ? b : a);
    return open[p] || Math.abs(a - b) >= 1 ? 1 + Math.min(a, b) : (a + b + Math.sqrt(2 - (a - b) * (a - b))) / 2;
  };
  const steps = [-stride, -1, stride, 1];
  while (front.size > 0) {
    const from = front.pop();
    for (let step = 0; step < 4; step++) {
      const at = from + steps[step], up = at - stride, down = at + stride;
      if (!open[at]) continue;
      time[at] = Math.min(arrival(up, at - 1), arrival(down, at - 1), arrival(up, at + 1), arrival(down, at + 1));
      visit(at);
      open[at] = 0;
      front.push(at, time[at]);
    }
  }
}

/** For each channel, the weighted sums of the known colours, their x gradients and their y gradients. */
const sums = new Float32Array(9);

function fillPixel({ width, height, data }: Raster, unknown: Uint8Array, time: Float32Array, at: number): void {
  const stride = width + 2, x = at % stride - 1, y = (at - x - 1) / stride - 1, line = 3 * width;
  const slopeX = slope(unknown, time, at, 1), slopeY = slope(unknown, time, at, stride);
  let total = 1e-20;
  sums.fill(0);
  for (let k = 0; k < DX.length; k++) {
    const dx = DX[k], dy = DY[k], near = at + dy * stride + dx, u = x + dx, v = y + dy;
    if (u < 0 || v < 0 || u >= width || v >= height || unknown[near]) continue;
    const along = Math.abs(f32(f32(dx * slopeX) + f32(dy * slopeY)));
    const level = f32(1 / (1 + Math.abs(f32(time[near] - time[at]))));
    const weight = f32(f32(DISTANCE_WEIGHTS[k] * level) * (along <= 0.01 ? f32(1e-6) : along));
    total = f32(total + weight);
    // At the image's edges, OpenCV takes differences one pixel further in.
    const u0 = u === 0 ? 1 : u,
      u1 = u === width - 1 ? u - 1 : u,
      v0 = v === 0 ? 1 : v,
      v1 = v === height - 1 ? v - 1 : v;
    const hasLeft = !unknown[near - 1],
      hasRight = !unknown[near + 1],
      hasUp = !unknown[near - stride],
      hasDown = !unknown[near + stride];
    const right = v0 * line + 3 * (hasRight ? u1 + 1 : u1), left = v0 * line + 3 * (hasLeft ? u0 - 1 : u0);
    const down = (hasDown ? v1 + 1 : v1) * line + 3 * u0, up = (hasUp ? v0 - 1 : v0) * line + 3 * u0;
    const scaleX = hasLeft && hasRight ? 2 * dx : hasLeft || hasRight ? dx : 0;
    const scaleY = hasUp && hasDown ? 2 * dy : hasUp || hasDown ? dy : 0;
    for (let c = 0, pixel = v * line + 3 * u; c < 3; c++) {
      sums[c] += f32(weight * data[pixel + c]);
      sums[3 + c] += f32(weight * (scaleX * (data[right + c] - data[left + c])));
      sums[6 + c] += f32(weight * (scaleY * (data[down + c] - data[up + c])));
    }
  }
  for (let c = 0; c < 3; c++) {
    const jx = sums[3 + c], jy = sums[6 + c];
    const value = f32(f32(sums[c] / total) + f32(jx + jy) / (Math.sqrt(f32(f32(jx * jx) + f32(jy * jy))) + 1e-20));
    data[y * line + 3 * x + c] = clamp(rint(f32(value + 0.5)), 0, 255);
  }
}

function slope(unknown: Uint8Array, time: Float32Array, at: number, step: number): number {
  const after = unknown[at + step] ? at : at + step, before = unknown[at - step] ? at : at - step;
  return f32(time[after] - time[before]) / (after - before > step ? 2 : 1);
}

/** A binary min-heap of pixels by arrival time. Equal times pop in insertion order. */
class Front {
  readonly #pixels: number[] = [];
  readonly #times: number[] = [];
  readonly #heap: number[] = [];

  get size(): number {
    return this.#heap.length;
  }

  push(pixel: number, time: number): void {
    const heap = this.#heap, times = this.#times, entry = this.#pixels.push(pixel) - 1;
    times.push(time);
    let at = heap.length;
    for (; at > 0 && times[heap[at - 1 >> 1]] > time; at = at - 1 >> 1) heap[at] = heap[at - 1 >> 1];
    heap[at] = entry;
  }

  pop(): number {
    const heap = this.#heap, first = heap[0], last = heap.pop()!;
    let at = 0;
    for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
      if (child + 1 < heap.length && this.#isBefore(heap[child + 1], heap[child])) child++;
      if (this.#isBefore(last, heap[child])) break;
      heap[at] = heap[child];
    }
    if (heap.length > 0) heap[at] = last;
    return this.#pixels[first];
  }

  #isBefore(a: number, b: number): boolean {
    const times = this.#times;
    return times[a] < times[b] || times[a] === times[b] && a < b;
  }
}
