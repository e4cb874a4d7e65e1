// The entry point of a worker process. It computes and answers; only its parent touches the samples' files.
import process from "node:process";
import { openTaskRunner } from "./task-runner.ts";
import { type FromWorker, type Outcome, remoteNetworks, settle, type ToWorker, unwrap } from "./protocol.ts";

const unanswered = new Map<number, (outcome: Outcome<unknown>) => void>();
let calls = 0;
let score: ReturnType<typeof openTaskRunner>;

const parentsNetworks = remoteNetworks(async (request) => {
  const call = ++calls;
  send({ type: "call", call, request });
  return unwrap(await new Promise((resolve) => unanswered.set(call, resolve)));
});

function send(message: FromWorker): void {
  process.send?.(message, undefined, undefined, (error) => error && process.exit());
}

async function receive(message: ToWorker): Promise<void> {
  if (message.type === "setup") {
    const { setup } = message;
    const warn = (message: string) => send({ type: "warning", message });
    score = openTaskRunner(setup, warn, setup.device.kind === "cpu" ? undefined : parentsNetworks);
  } else if (message.type === "tasks") {
    send({ type: "done", outcome: await settle(() => score(message.tasks)) });
  } else {
    unanswered.get(message.call)?.(message.outcome);
    unanswered.delete(message.call);
  }
}

// Terminals and schedulers signal the whole process group, and the parent decides what becomes of its workers.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1"]) process.on(signal, () => {});
process.on("disconnect", () => process.exit());
process.on("message", receive);
send({ type: "ready" });
