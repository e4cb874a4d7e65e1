// The messages between `bench` and its worker processes.
import type { Settled } from "../../base/settled.ts";
import type { Task, TaskResult } from "./run-task.ts";
import type { Setup } from "./task-runner.ts";

export type ToWorker =
  | { type: "setup"; setup: Setup }
  | { type: "tasks"; tasks: Task[] }
  | { type: "gpu address"; outcome: Settled<string> };

export type FromWorker =
  | { type: "ready" }
  | { type: "warning"; message: string }
  | { type: "locate gpu"; failedAddress?: string }
  | { type: "done"; outcome: Settled<TaskResult[]> };
