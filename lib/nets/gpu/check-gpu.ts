import { reasonOf, ValidationError } from "../../base/errors.ts";
import { setNativeEnv } from "../../packaging/native-env.ts";
import type { Device } from "../networks.ts";
import { Graph } from "../onnx/graph.ts";
import type { SessionOpener } from "../onnx/session.ts";
import { requireDevice } from "./missing-for.ts";

const CHANNELS = 64;
const SIDE = 32;
/** Float32 keeps this value's last bit. TF32 and float16, with ten bits of fraction, round it to 1. */
const FINE = 1 + 2 ** -12;

/** Throws a ValidationError unless the GPU can run a convolution, and does so in full float32. */
export async function checkGpu(device: Device, openSession: SessionOpener): Promise<void> {
  const { kind } = device;
  requireDevice(device);
  // The Node binding passes on no option for TF32, but cuBLAS and cuDNN obey this.
  await setNativeEnv("NVIDIA_TF32_OVERRIDE", "0");
  const error = await convolutionError(openSession).catch((cause) => {
    throw new ValidationError(`--${kind} cannot be used: ${reasonOf(cause).trim()}`, { cause });
  });
  if (!(error < (FINE - 1) / 2)) {
    throw new ValidationError(
      `--${kind} cannot be used: this GPU computes in less than float32, which moves the scores`,
    );
  }
}

/** The relative error of a convolution that sums equal values. */
async function convolutionError(openSession: SessionOpener): Promise<number> {
  const filled = (value: number, ...shape: number[]) => ({
    shape,
    data: new Float32Array(shape.reduce((size, side) => size * side)).fill(value),
  });
  const graph = new Graph();
  graph.output(graph.node("Conv", [graph.input(), graph.constant(filled(1, CHANNELS, CHANNELS, 3, 3))]));
  const [{ data }] = await (await openSession(graph)).run([filled(FINE, 1, CHANNELS, SIDE, SIDE)]);
  return data.reduce((worst, sum) => Math.max(worst, Math.abs(sum / (9 * CHANNELS * FINE) - 1)), 0);
}
