// The messages between `bench` and its worker processes.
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
  | { type: "answer"; call: number; outcome: Settled<unknown> };

export type FromWorker =
  | { type: "ready" }
  | { type: "warning"; message: string }
  | { type: "call"; call: number; request: NetworkCall }
  | { type: "done"; outcome: Settled<TaskResult[]> };

/** A promise's result in a form that survives a structured clone, which drops the class of an error. */
export type Settled<T> = { value: T } | { error: keyof typeof ERRORS; message: string };

const ERRORS = { ValidationError, UievalError, Error };

export async function settle<T>(work: () => Promise<T>): Promise<Settled<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    if (error instanceof ValidationError) return { error: "ValidationError", message: reasonOf(error) };
    return { error: error instanceof UievalError ? "UievalError" : "Error", message: reasonOf(error) };
  }
}

export function unwrap<T>(outcome: Settled<T>): T {
  if ("error" in outcome) throw new ERRORS[outcome.error](outcome.message);
  return outcome.value;
}

export type CallNetwork = (request: NetworkCall) => Promise<unknown>;

/** Returns {@link Networks} that forward each call to another process. */
export function remoteNetworks(call: CallNetwork): Networks {
  const forward = <Result>(request: NetworkCall) => call(request) as Promise<Result>;
  return {
    lpips: (...args) => forward({ method: "lpips", args }),
    detect: (...args) => forward({ method: "detect", args }),
    recognise: (...args) => forward({ method: "recognise", args }),
    embed: (...args) => forward({ method: "embed", args }),
  };
}

/** Handles the calls that {@link remoteNetworks} forwards. */
export function serveNetworks(networks: Networks): CallNetwork {
  return ({ method, args }) => Reflect.apply(networks[method], networks, args);
}
