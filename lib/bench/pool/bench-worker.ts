// The entry point of a worker process. Workers only compute scores; the parent reads and writes the samples' files.
import process from "node:process";
import { openTaskRunner } from "./task-runner.ts";
import { type FromWorker, remoteNetworks, settle, type Settled, type ToWorker, unwrap } from "./protocol.ts";

const pendingCalls = new Map<number, (outcome: Settled<unknown>) => void>();
let calls = 0;
let score: ReturnType<typeof openTaskRunner>;

const parentNetworks = remoteNetworks(async (request) => {
  const call = ++calls;
  send({ type: "call", call, request });
  return unwrap(await new Promise((resolve) => pendingCalls.set(call, resolve)));
});

function send(message: FromWorker): void {
  process.send?.(message, undefined, undefined, (error) => error && process.exit());
}

async function receive(message: ToWorker): Promise<void> {
  if (message.type === "setup") {
    const { setup } = message;
    const warn = (message: string) => send({ type: "warning", message });
    score = openTaskRunner(setup, warn, setup.device.kind === "cpu" ? undefined : parentNetworks);
  } else if (message.type === "tasks") {
    send({ type: "done", outcome: await settle(() => score(message.tasks)) });
  } else {
    pendingCalls.get(message.call)?.(message.outcome);
    pendingCalls.delete(message.call);
  }
}

// Terminals and schedulers signal the whole process group. Ignore that, since the parent stops its workers itself.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1"]) process.on(signal, () => {});
process.on("disconnect", () => process.exit());
process.on("message", receive);
send({ type: "ready" });
