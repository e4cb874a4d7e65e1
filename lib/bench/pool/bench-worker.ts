// The entry point of a worker process. Workers only compute scores; the parent reads and writes the samples' files.
import process from "node:process";
import { settle, type Settled, unwrap } from "../../base/settled.ts";
import { type LocateGpu, remoteNetworks } from "../../nets/gpu/calls.ts";
import { GROUP_SIGNALS } from "../../base/processes.ts";
import type { FromWorker, ToWorker } from "./protocol.ts";
import { openTaskRunner } from "./task-runner.ts";

const waitingForGpu: ((outcome: Settled<string>) => void)[] = [];
let score: ReturnType<typeof openTaskRunner>;

const locateGpu: LocateGpu = async (failedAddress) => {
  send({ type: "locate gpu", failedAddress });
  return unwrap(await new Promise<Settled<string>>((resolve) => waitingForGpu.push(resolve)));
};

function send(message: FromWorker): void {
  process.send?.(message, undefined, undefined, (error) => error && process.exit());
}

async function receive(message: ToWorker): Promise<void> {
  if (message.type === "setup") {
    const { setup } = message;
    const warn = (message: string) => send({ type: "warning", message });
    score = openTaskRunner(setup, warn, setup.device.kind === "cpu" ? undefined : remoteNetworks(locateGpu));
  } else if (message.type === "tasks") {
    send({ type: "done", outcome: await settle(() => score(message.tasks)) });
  } else {
    waitingForGpu.shift()?.(message.outcome);
  }
}

for (const signal of GROUP_SIGNALS) process.on(signal, () => {});
process.on("disconnect", () => process.exit());
process.on("message", receive);
send({ type: "ready" });
