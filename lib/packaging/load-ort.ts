import { setNativeEnv } from "./native-env.ts";

export type Ort = typeof import("onnxruntime-node");

let loading: Promise<Ort> | undefined;

/** Loads ONNX Runtime with its telemetry off. Everything else imports only types from `onnxruntime-node`. */
export function loadOrt(): Promise<Ort> {
  return loading ??= setNativeEnv("ORT_DISABLE_TELEMETRY", "1")
    .then(() => import("onnxruntime-node"))
    .then((module) => module.default);
}
