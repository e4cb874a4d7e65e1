import { reasonOf } from "../../base/errors.ts";

/** Why a GPU failed, without the source lines and C++ signatures that ONNX Runtime wraps the cause in. */
export function gpuFault(error: unknown): string {
  const whole = reasonOf(error);
  const reason = /(?:CUDA|CUDNN|CUBLAS) failure[^;]*|(?<= was false\. ).*|Failed to allocate memory.*/.exec(whole);
  return (reason?.[0] ?? whole).trim()
    .replace(/\.$/, "")
    .replace(/No supported adapters/, "$& (no driver here has what WebGPU needs; a newer one may)");
}
