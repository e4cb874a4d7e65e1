import type { ChildProcess } from "node:child_process";
import { tmpdir } from "node:os";
import process from "node:process";
import { reasonOf, ValidationError } from "../../base/errors.ts";
import { makeProcessFolder, removeQuietly } from "../../base/process-folder.ts";
import type { Settled } from "../../base/settled.ts";
import { endingOf, startChild } from "../../packaging/child-process.ts";
import { type Device, GPU_COMMAND } from "../networks.ts";
import type { WeightFiles } from "../weights/find-weights.ts";
import type { LocateGpu } from "./calls.ts";
import { howToUseCpu } from "./missing-for.ts";

/** What the GPU's process needs to know. It opens and checks the networks that `weights` has. */
export interface GpuSetup {
  device: Device;
  weights: WeightFiles;
  /** The folder for its sockets. */
  address: string;
}

/** Leaves room for the folder and the socket, whose path may have about 100 bytes. */
const MAX_TMPDIR_BYTES = 56;

const SUPPORTED_GPUS: Record<Device["kind"], string> = {
  cuda:
    "It supports NVIDIA GPUs of compute capability 7.5, 8.0, 8.6, 8.9, 9.0 and 12.0, such as the T4, A100, A10, L4, " +
    "L40S, H100, H200 and RTX 20 to 50 series, but not the V100, B200 or B300.",
  webgpu: "It supports GPUs with a current Vulkan or Metal driver.",
  cpu: "",
};

/**
 * The process that holds the networks on a GPU, for all of a run's workers. ONNX Runtime blocks the thread that calls
 * it, so in the main process it would keep pages waiting until they time out.
 */
export class GpuProcess {
  readonly #setup: Omit<GpuSetup, "address">;
  #current: Instance;
  #isClosed = false;

  /** Starts the process and waits for its check. Throws as {@link locate} does. */
  static async start(device: Device, weights: WeightFiles, signal?: AbortSignal): Promise<GpuProcess> {
    signal?.throwIfAborted();
    const gpu = new GpuProcess(device, weights);
    const close = () => gpu.close();
    signal?.addEventListener("abort", close);
    try {
      await gpu.locate();
      return gpu;
    } catch (error) {
      await close();
      signal?.throwIfAborted();
      throw error;
    } finally {
      signal?.removeEventListener("abort", close);
    }
  }

  private constructor(device: Device, weights: WeightFiles) {
    this.#setup = { device, weights };
    this.#current = this.#start(Promise.resolve());
  }

  /** Rejects with a ValidationError if the device cannot run the networks, or its results differ from the CPU's. */
  readonly locate: LocateGpu = (failedAddress) => {
    const failed = this.#current;
    if (failedAddress === failed.address && !this.#isClosed) this.#current = this.#start(failed.stop());
    return this.#current.ready;
  };

  close(): Promise<void> {
    this.#isClosed = true;
    return this.#current.stop();
  }

  /** @param previousStopped resolves when the GPU's memory is free again */
  #start(previousStopped: Promise<void>): Instance {
    const address = makeSocketFolder();
    const removeFolder = () => removeQuietly(address);
    // A second signal ends the run without closing it.
    process.once("exit", removeFolder);
    const child = startChild(GPU_COMMAND, import.meta.url);
    const ending = endingOf(child);
    const crashed = ending.then((how): Settled<void> => ({ error: "Error", message: `its process ended (${how})` }));
    const ready = Promise.race([setUp(child, { ...this.#setup, address }, previousStopped), crashed]).then(
      (outcome) => {
        if ("error" in outcome) throw refusal(this.#setup.device, outcome);
        return address;
      },
    );
    const stop = async () => {
      child.kill("SIGKILL");
      await ending;
      removeFolder();
      process.off("exit", removeFolder);
    };
    ready.catch(stop);
    return { address, ready, stop };
  }
}

interface Instance {
  address: string;
  /** Resolves with the address when the device has passed its check. */
  ready: Promise<string>;
  stop(): Promise<void>;
}

async function setUp(child: ChildProcess, setup: GpuSetup, previousStopped: Promise<void>): Promise<Settled<void>> {
  const nextMessage = <Message>() => new Promise<Message>((resolve) => child.once("message", resolve));
  await Promise.all([nextMessage<"started">(), previousStopped]);
  // Sending fails only if the process has ended, which the caller notices.
  child.send(setup, () => {});
  return nextMessage();
}

/** Creates a folder that only this user can enter. */
function makeSocketFolder(): string {
  const parent = new TextEncoder().encode(tmpdir()).length <= MAX_TMPDIR_BYTES ? tmpdir() : "/tmp";
  try {
    return makeProcessFolder(parent);
  } catch (cause) {
    const message = `cannot make a folder in ${parent} (${reasonOf(cause)}). Set TMPDIR to a writable folder`;
    throw new ValidationError(message, { cause });
  }
}

function refusal({ kind }: Device, { error, message }: { error: string; message: string }): ValidationError {
  // Such an error, for example for damaged weights, is not about the device.
  if (error === "ValidationError") return new ValidationError(message);
  const advice = `${SUPPORTED_GPUS[kind]}\n${howToUseCpu(kind)}`;
  return new ValidationError(`--${kind} cannot be used: ${message}.\n${advice}`);
}
