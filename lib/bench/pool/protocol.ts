import { reasonOf, UievalError, ValidationError } from "../../base/errors.ts";
import type { Networks } from "../../nets/networks.ts";
import type { Task, TaskResult } from "./run-task.ts";
import type { Setup } from "./task-runner.ts";

/** A worker's call to the networks that its parent holds on a GPU. */
export type NetworkCall = {
  [Method in keyof Networks]: { method: Method; args: Parameters<Networks[Method]> };
}[keyof Networks];

export type ToWorker =
  | { type: "setup"; setup: Setup }
  | { type: "tasks"; tasks: Task[] }
  | { type: "answer"; call: number; outcome: Outcome<unknown> };

export type FromWorker =
  | { type: "ready" }
  | { type: "warning"; message: string }
  | { type: "call"; call: number; request: NetworkCall }
  | { type: "done"; outcome: Outcome<TaskResult[]> };

/** A promise's result in a form that survives a structured clone, which forgets the classes of errors. */
export type Outcome<T> = { value: T } | { error: keyof typeof ERRORS; message: string };

const ERRORS = { ValidationError, UievalError, Error };

export async function settle<T>(work: () => Promise<T>): Promise<Outcome<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    const kind = error instanceof ValidationError ? "ValidationError" : error instanceof UievalError && "UievalError";
    return { error: kind || "Error", message: reasonOf(error) };
  }
}

export function unwrap<T>(outcome: Outcome<T>): T {
  if ("error" in outcome) throw new ERRORS[outcome.error](outcome.message);
  return outcome.value;
}

export type CallNetwork = (request: NetworkCall) => Promise<unknown>;

/** {@link Networks} that live in another process, which `call` reaches. */
export function remoteNetworks(call: CallNetwork): Networks {
  const forward = <Result>(request: NetworkCall) => call(request) as Promise<Result>;
  return {
    lpips: (...args) => forward({ method: "lpips", args }),
    detect: (...args) => forward({ method: "detect", args }),
    recognise: (...args) => forward({ method: "recognise", args }),
    embed: (...args) => forward({ method: "embed", args }),
  };
}

/** The other end of {@link remoteNetworks}. */
export function serveNetworks(networks: Networks): CallNetwork {
  return ({ method, args }) => Reflect.apply(networks[method], networks, args);
}
