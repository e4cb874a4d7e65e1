import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import type { Device } from "../networks.ts";

/** The device files of NVIDIA's driver, WSL, Mali and Adreno. Every other GPU has a render node. */
const DEVICE_FILES = ["nvidiactl", "dxg", "mali0", "kgsl-3d0"];

/**
 * What to tell someone whose WebGPU works on a machine with no GPU: Mesa comes with a driver that emulates one, and
 * ONNX Runtime does not say which it took.
 */
export function softwareNotice({ kind }: Device, dev = "/dev"): string | undefined {
  if (kind !== "webgpu" || process.platform !== "linux") return;
  const dri = join(dev, "dri");
  if (existsSync(dri) && readdirSync(dri).some((name) => name.startsWith("renderD"))) return;
  if (DEVICE_FILES.some((name) => existsSync(join(dev, name)))) return;
  return "this machine shows no GPU, so --webgpu runs on a software driver, which is far slower than leaving it out";
}
