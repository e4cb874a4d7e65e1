import { Buffer } from "node:buffer";
import process from "node:process";

export type Ort = typeof import("onnxruntime-node");

let ortPromise: Promise<Ort> | undefined;

/** Loads ONNX Runtime with its telemetry off. Other modules must import only types from `onnxruntime-node`. */
export function loadOrt(): Promise<Ort> {
  return ortPromise ??= setNativeEnv("ORT_DISABLE_TELEMETRY", "1")
    .then(() => import("onnxruntime-node"))
    .then((module) => module.default);
}

// The name is in a variable so that Deno and the bundler do not try to resolve it.
const BUN_FFI = "bun:ffi";

/** Sets an environment variable so that native libraries see it too. Under Bun, that needs libc's `setenv`. */
export async function setNativeEnv(name: string, value: string): Promise<void> {
  process.env[name] = value;
  if (!process.versions.bun || process.platform === "win32") return;
  const { dlopen } = await import(BUN_FFI);
  const libc = dlopen(process.platform === "darwin" ? "libSystem.B.dylib" : "libc.so.6", {
    setenv: { args: ["ptr", "ptr", "i32"], returns: "i32" },
  });
  const status = libc.symbols.setenv(Buffer.from(`${name}\0`), Buffer.from(`${value}\0`), 1);
  libc.close();
  if (status !== 0) throw new Error(`cannot set ${name}`);
}
