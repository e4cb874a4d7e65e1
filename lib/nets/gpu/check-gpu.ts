import { ValidationError } from "../../base/errors.ts";
import { setNativeEnv } from "../../packaging/native-env.ts";
import type { Device } from "../networks.ts";
import type { SessionOpener } from "../onnx/session.ts";
import { gpuFault } from "./gpu-fault.ts";
import { keepsFloat32 } from "./keeps-float32.ts";
import { requireDevice } from "./missing-for.ts";

/** Throws a ValidationError unless the GPU can run a convolution, and does so in full float32. */
export async function checkGpu(device: Device, openSession: SessionOpener): Promise<void> {
  const flag = `--${device.kind}`;
  const refuse = (reason: string, cause?: unknown) =>
    new ValidationError(`${flag} cannot be used: ${reason}. Leave out ${flag} to score on the CPU.`, { cause });
  requireDevice(device);
  // The Node binding passes on no option for TF32, but cuBLAS and cuDNN obey this.
  await setNativeEnv("NVIDIA_TF32_OVERRIDE", "0");
  const exact = await keepsFloat32(openSession).catch((error) => {
    throw refuse(gpuFault(error.cause ?? error), error);
  });
  if (!exact) throw refuse("this GPU computes in less than float32, which moves the scores");
}
