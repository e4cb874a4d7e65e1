import process from "node:process";
// The checks that a GPU must pass before it scores anything.
import { setNativeEnv } from "../../packaging/native.ts";
import type { Device, NetImage, NetworkName, Networks } from "../networks.ts";
import { Graph } from "../onnx/graph.ts";
import { type SessionOpener, sessionsOn } from "../onnx/session.ts";

/** Turns TF32 off, and throws unless the GPU then runs a convolution in full float32. */
export async function requireFloat32(device: Device): Promise<void> {
  // The Node binding has no option for TF32, but cuBLAS and cuDNN obey this variable.
  await setNativeEnv("NVIDIA_TF32_OVERRIDE", "0");
  if (await keepsFloat32(sessionsOn(device, 1))) return;
  throw new Error("this GPU computes in less than float32, which moves the scores");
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
  // The convolution is cuDNN's. Abs is one of ONNX Runtime's own kernels, which exist for fewer GPUs.
  const input = graph.node("Abs", [graph.input()]);
  graph.output(graph.node("Conv", [input, graph.constant(filled(1, CHANNELS, CHANNELS, 3, 3))]));
  const [{ data }] = await (await openSession(graph)).run([filled(PROBE_VALUE, 1, CHANNELS, SIDE, SIDE)]);
  return data.every((sum) => Math.abs(sum / (9 * CHANNELS * PROBE_VALUE) - 1) < (PROBE_VALUE - 1) / 2);
}

/** The largest allowed difference from the CPU, as a share of the output's largest value. */
const MAX_DIFFERENCE = 2e-4;

const CHECKS: Record<NetworkName, { title: string; run(networks: Networks): Promise<Float32Array[]> }> = {
  lpips: {
    title: "LPIPS",
    run: async (networks) => (await networks.lpips(strokes(75, 53, 3), [strokes(75, 53, 3, 5)]))[0].map(valuesOf),
  },
  detect: {
    title: "the text detector",
    run: async (networks) => [valuesOf(await networks.detect(strokes(96, 64, 3)))],
  },
  recognise: {
    title: "the text recogniser",
    run: (networks) => networks.recognise([128, 64, 192].map((width, i) => strokes(width, 64, 1, i))),
  },
  embed: { title: "CLIP", run: async (networks) => [await networks.embed(strokes(224, 224, 3))] },
};

/** Runs a network on a built-in input, and throws unless the GPU's outputs match the CPU's. */
export async function requireSameResults(name: NetworkName, gpu: Networks, cpu: Networks): Promise<void> {
  const { title, run } = CHECKS[name];
  const actual = await run(gpu);
  const expected = await run(cpu);
  const difference = Math.max(...expected.map((values, i) => relativeDifference(actual[i], values)));
  if (process.env.DEBUG_GPU) console.error(name, difference, performance.now());
  // NaN fails this comparison too.
  if (difference <= MAX_DIFFERENCE) return;
  const amount = `by ${difference.toPrecision(2)} of the largest value, where ${MAX_DIFFERENCE} is allowed`;
  throw new Error(`on a built-in input, the results of ${title} differ from the CPU's ${amount}`);
}

function relativeDifference(actual: Float32Array, expected: Float32Array): number {
  if (actual.length !== expected.length) return Infinity;
  const largest = (values: Float32Array) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return largest(expected.map((value, i) => value - actual[i])) / largest(expected);
}

function valuesOf({ data }: NetImage): Float32Array {
  return data;
}

/** Returns rows of dark rings on a gradient. The rings pass for letters, so that the text networks respond strongly. */
function strokes(width: number, height: number, channels: number, shift = 0): NetImage {
  const data = new Float32Array(width * height * channels).map((_, i) => {
    const pixel = Math.floor(i / channels);
    const x = pixel % width + shift;
    const y = Math.floor(pixel / width);
    const radius = Math.hypot(x % 20 - 10, (y % 32 - 16) * 0.8);
    return Math.abs(radius - 6) < 1.5 ? -1 : 1 - 0.5 * x / width - 0.1 * (i % channels);
  });
  return { width, height, data };
}
