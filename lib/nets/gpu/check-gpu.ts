import { ValidationError } from "../../base/errors.ts";
import { setNativeEnv } from "../../packaging/native.ts";
import type { Device } from "../networks.ts";
import { Graph } from "../onnx/graph.ts";
import { gpuError, type SessionOpener } from "../onnx/session.ts";
import { requireDevice } from "./missing-for.ts";

/** Throws a ValidationError unless the GPU can run a convolution, and does so in full float32. */
export async function checkGpu(device: Device, openSession: SessionOpener): Promise<void> {
  const flag = `--${device.kind}`;
  const refuse = (reason: string, cause?: unknown) =>
    new ValidationError(`${flag} cannot be used: ${reason}. Leave out ${flag} to score on the CPU.`, { cause });
  requireDevice(device);
  // The Node binding has no option for TF32, but cuBLAS and cuDNN obey this variable.
  await setNativeEnv("NVIDIA_TF32_OVERRIDE", "0");
  const exact = await keepsFloat32(openSession).catch((error) => {
    throw refuse(gpuError(error.cause ?? error), error);
  });
  if (!exact) throw refuse("this GPU computes in less than float32, which moves the scores");
}

const CHANNELS = 64;
const SIDE = 32;
/** Float32 represents this value exactly. TF32 and float16, which have ten fraction bits, round it to 1. */
const PROBE_VALUE = 1 + 2 ** -12;

/** Runs a convolution that sums equal values, and returns true if the sums have float32 precision. */
export async function keepsFloat32(openSession: SessionOpener): Promise<boolean> {
  const filled = (value: number, ...shape: number[]) => ({
    shape,
    data: new Float32Array(shape.reduce((size, side) => size * side)).fill(value),
  });
  const graph = new Graph();
  graph.output(graph.node("Conv", [graph.input(), graph.constant(filled(1, CHANNELS, CHANNELS, 3, 3))]));
  const [{ data }] = await (await openSession(graph)).run([filled(PROBE_VALUE, 1, CHANNELS, SIDE, SIDE)]);
  return data.every((sum) => Math.abs(sum / (9 * CHANNELS * PROBE_VALUE) - 1) < (PROBE_VALUE - 1) / 2);
}
