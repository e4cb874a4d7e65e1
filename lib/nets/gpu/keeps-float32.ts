import { Graph } from "../onnx/graph.ts";
import type { SessionOpener } from "../onnx/session.ts";

const CHANNELS = 64;
const SIDE = 32;
/** Float32 keeps this value's last bit. TF32 and float16, with ten bits of fraction, round it to 1. */
const FINE = 1 + 2 ** -12;

/** Runs a convolution that sums equal values, and says whether the sums have float32's precision. */
export async function keepsFloat32(openSession: SessionOpener): Promise<boolean> {
  const filled = (value: number, ...shape: number[]) => ({
    shape,
    data: new Float32Array(shape.reduce((size, side) => size * side)).fill(value),
  });
  const graph = new Graph();
  graph.output(graph.node("Conv", [graph.input(), graph.constant(filled(1, CHANNELS, CHANNELS, 3, 3))]));
  const [{ data }] = await (await openSession(graph)).run([filled(FINE, 1, CHANNELS, SIDE, SIDE)]);
  return data.every((sum) => Math.abs(sum / (9 * CHANNELS * FINE) - 1) < (FINE - 1) / 2);
}
