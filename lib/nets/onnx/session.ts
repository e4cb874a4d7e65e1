import type { InferenceSession } from "onnxruntime-node";
import { reasonOf, UievalError } from "../../base/errors.ts";
import { loadOrt } from "../../packaging/native.ts";
import type { Device, Tensor } from "../networks.ts";
import type { Graph } from "./graph.ts";

export interface Session {
  /** Runs the graph. Inputs and outputs are in the graph's order. */
  run(inputs: (Tensor | boolean)[]): Promise<Tensor[]>;
}

export type SessionOpener = (graph: Graph) => Promise<Session>;

/** ONNX Runtime would otherwise print each error that it also throws. */
export const FATAL_ONLY = 4;

/** Returns a function that opens graphs in ONNX Runtime on one device. */
export function sessionsOn(device: Device, threads: number): SessionOpener {
  const rethrow = (cause: unknown): never => {
    if (device.kind === "cpu") throw cause;
    throw new UievalError(`the GPU could not run a network (${gpuError(cause)})`, { cause });
  };
  return async (graph) => {
    const ort = await loadOrt();
    ort.env.logLevel = "fatal";
    const model = graph.encode();
    const session = await ort.InferenceSession.create(model, {
      executionProviders: [providerFor(device)],
      intraOpNumThreads: threads,
      logSeverityLevel: FATAL_ONLY,
      // Without this, an operator that the GPU's provider lacks would silently run on the CPU.
      ...device.kind !== "cpu" && { extra: { session: { disable_cpu_ep_fallback: "1" } } },
    }).catch(rethrow);
    if (model.byteLength === model.buffer.byteLength) release(model.buffer);
    const { inputs: inputNames, outputs: outputNames } = graph;
    const toOrt = (value: Tensor | boolean) =>
      typeof value === "boolean" ? new ort.Tensor("bool", [value]) : new ort.Tensor("float32", value.data, value.shape);
    return {
      async run(inputs) {
        const feeds = Object.fromEntries(inputs.map((value, i) => [inputNames[i], toOrt(value)]));
        const results = await session.run(feeds, outputNames).catch(rethrow);
        return outputNames.map((name) => ({
          shape: [...results[name].dims],
          data: results[name].data as Float32Array,
        }));
      },
    };
  };
}

/** Frees a buffer immediately, on runtimes that support it, instead of waiting for the garbage collector. */
export function release(buffer: ArrayBufferLike): void {
  (buffer as { transfer?(length: number): unknown }).transfer?.(0);
}

function providerFor(device: Device): InferenceSession.ExecutionProviderConfig {
  return device.kind === "cuda" ? { name: "cuda", deviceId: device.index } : device.kind;
}

/** Extracts the cause of a GPU failure from the source locations and C++ signatures in ONNX Runtime's message. */
export function gpuError(error: unknown): string {
  const message = reasonOf(error).replaceAll(
    /Non-zero status code returned while running If node.*?Status Message: /g,
    "",
  );
  const reason = /(?:CUDA|CUDNN|CUDNN_FE|CUBLAS) failure[^;\n]*|(?<= was false\. ).*|Failed to allocate memory.*/.exec(
    message,
  );
  return (reason?.[0] ?? message).trim()
    .replace(/\.$/, "")
    .replace(/^This session contains graph nodes that are assigned to the default CPU.*/s, "it lacks an operator")
    .replace(/No supported adapters/, "$& (no driver here has what WebGPU needs; a newer one may)");
}
