import { lazy } from "../base/lazy.ts";
import { type Body, compile, int, PAGE_BYTES, shorts, type Value, VECTOR_BYTES } from "../base/wasm.ts";
import { clamp, type Raster } from "./raster.ts";

/** One row's gradients. Pixel x is at index x + 1, and the magnitudes at both ends are zero. */
export type GradientRow = Record<"dx" | "dy" | "magnitude", Int16Array>;

const { add, sub, abs, loadBytes } = shorts;

const KERNELS = {
  sobel(body: Body, up: Value, mid: Value, down: Value, width: Value, dx: Value, dy: Value, magnitude: Value) {
    body.loop(width, 8, (x) => {
      const [[a, b, c], [d, , f], [g, h, i]] = [up, mid, down].map((row) =>
        [0, 1, 2].map((offset) => loadBytes(int.add(row, x), offset))
      );
      const across = body.vec(sub(add(c, f, f, i), a, d, d, g));
      const downward = body.vec(sub(add(g, h, h, i), a, b, b, c));
      body.store(int.add(dx, x, x), across);
      body.store(int.add(dy, x, x), downward);
      body.store(int.add(magnitude, x, x), add(abs(across), abs(downward)));
    });
  },
};

const wasm = lazy(() => {
  const memory = new WebAssembly.Memory({ initial: 1 });
  return { memory, kernels: compile(KERNELS, memory) };
});

/**
 * Returns a function that computes one row of a grey image's 3x3 Sobel gradients, with replicated borders and L1
 * magnitudes. Rows outside the image have zero magnitude. Only the latest image's last three rows stay valid.
 */
export function sobelRows({ width, height, data }: Raster): (y: number) => GradientRow {
  const { memory, kernels } = wasm();
  // Three rows of bytes and nine of gradients, each with room for the kernel's last vector to overrun.
  const step = (width + 2) * 2 + VECTOR_BYTES;
  memory.grow(Math.max(0, Math.ceil((12 * step - memory.buffer.byteLength) / PAGE_BYTES)));
  const { buffer } = memory;
  const bytes = new Uint8Array(buffer, 0, 12 * step).fill(0);
  const outputs = [3, 6, 9].map((first) => {
    const [dx, dy, magnitude] = [0, 1, 2].map((i) => new Int16Array(buffer, (first + i) * step, width + 2));
    return { dx, dy, magnitude };
  });
  const firstPixelAddress = (values: Int16Array) => values.byteOffset + 2;
  return (y) => {
    const { dx, dy, magnitude } = outputs[(y + 1) % 3];
    if (y < 0 || y >= height) return { dx, dy, magnitude: magnitude.fill(0) };
    for (let k = 0; k < 3; k++) {
      const start = clamp(y + k - 1, 0, height - 1) * width;
      bytes.set(data.subarray(start, start + width), k * step + 1);
      bytes[k * step] = data[start];
      bytes[k * step + width + 1] = data[start + width - 1];
    }
    kernels.sobel(0, step, 2 * step, width, firstPixelAddress(dx), firstPixelAddress(dy), firstPixelAddress(magnitude));
    magnitude[width + 1] = 0;
    return { dx, dy, magnitude };
  };
}
