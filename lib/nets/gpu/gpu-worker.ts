// The entry point of the GPU's process, and of its threads. A thread opens networks, checks them, and answers calls.
import { once } from "node:events";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { settle, unwrap } from "../../base/settled.ts";
import { GROUP_SIGNALS } from "../../base/processes.ts";
import { NETWORK_WEIGHTS, type NetworkName } from "../networks.ts";
import { openNetworks, readWeights } from "../open.ts";
import { answerCalls } from "./calls.ts";
import { requireFloat32, requireSameResults } from "./check-gpu.ts";
import type { GpuSetup } from "./gpu-process.ts";
import { gpuEngine } from "./tiled-backend.ts";

interface ThreadSetup extends GpuSetup {
  names: NetworkName[];
}

async function startThreads(setup: GpuSetup): Promise<void> {
  await requireFloat32(setup.device);
  const names = (Object.keys(NETWORK_WEIGHTS) as NetworkName[]).filter((name) =>
    NETWORK_WEIGHTS[name] in setup.weights
  );
  // With a thread for each network, the GPU runs one network while the next call to another is read and cut into
  // tiles. WebGPU's sessions share a context, which only one thread may use.
  const groups = setup.device.kind === "webgpu" ? [names] : names.map((name) => [name]);
  await Promise.all(groups.map(async (names) => {
    const thread = new Worker(fileURLToPath(import.meta.url), {
      workerData: { ...setup, names } satisfies ThreadSetup,
    });
    const [outcome] = await once(thread, "message");
    unwrap(outcome);
    // Otherwise the calls to its networks would wait for ever.
    thread.on("exit", () => process.exit(1));
  }));
}

async function serveNetworks({ device, weights, address, names }: ThreadSetup): Promise<void> {
  const load = readWeights(weights);
  const networks = openNetworks({ load, threads: 1, engine: gpuEngine(device) });
  for (const name of names) {
    await requireSameResults(name, networks, openNetworks({ load, threads: 1 }));
    await answerCalls(address, name, networks);
  }
}

if (isMainThread) {
  for (const signal of GROUP_SIGNALS) process.on(signal, () => {});
  process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
  process.on("message", async (setup: GpuSetup) => {
    process.send?.(await settle(() => startThreads(setup)));
  });
  process.send?.("started");
} else {
  settle(() => serveNetworks(workerData)).then((outcome) => parentPort!.postMessage(outcome));
}
