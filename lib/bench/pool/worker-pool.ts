import { UievalError } from "../../base/errors.ts";
import { settle, type Settled, unwrap } from "../../base/settled.ts";
import type { LocateGpu } from "../../nets/gpu/calls.ts";
import { endingOf, startChild } from "../../packaging/child-process.ts";
import { WORKER_COMMAND } from "../defaults.ts";
import type { Task, TaskResult } from "./run-task.ts";
import type { Setup } from "./task-runner.ts";
import { canBeBatched, nextGroup } from "./group-tasks.ts";
import type { FromWorker, ToWorker } from "./protocol.ts";

const MAX_START_ATTEMPTS = 3;
const GATHER_MS = 15;

interface QueuedTask {
  task: Task;
  signal?: AbortSignal;
  resolve(result: TaskResult): void;
  reject(error: unknown): void;
  /** Set after the task's group has failed, so that the task is retried alone. */
  runsAlone?: boolean;
}

/**
 * A pool of child processes that score tasks in arrival order, batching those with the same ground truth. A worker that
 * dies is replaced, and only its task fails.
 */
export class WorkerPool {
  readonly #host: WorkerHost;
  readonly #all = new Set<WorkerProcess>();
  readonly #idle: WorkerProcess[];
  #waiting: QueuedTask[] = [];
  #running = 0;
  readonly #closed = new AbortController();

  /** Starts one worker for each entry of `threads`, which gives its number of threads. */
  constructor(threads: readonly number[], host: WorkerHost) {
    this.#host = host;
    this.#idle = threads.map((count) => this.#start(count));
  }

  /** Rejects with an AbortError if the pool is closed first, or `signal` aborts before the task has a worker. */
  run(task: Task, signal?: AbortSignal): Promise<TaskResult> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ task, signal, resolve, reject });
      // Wait briefly so that candidates for one ground truth can be batched.
      if (canBeBatched(task)) setTimeout(() => this.#dispatch(), GATHER_MS);
      else this.#dispatch();
    });
  }

  #dispatch(): void {
    while (this.#idle.length > 0 && this.#waiting.length > 0) {
      const group = nextGroup(this.#waiting, Math.ceil((this.#waiting.length + this.#running) / this.#all.size));
      this.#waiting = this.#waiting.filter((queued) => !group.includes(queued));
      // Reuse the latest worker, whose networks are loaded, so that sequential callers load them only once.
      this.#work(this.#idle.pop()!, group);
    }
  }

  async #work(worker: WorkerProcess, group: QueuedTask[]): Promise<void> {
    const { length } = group;
    this.#running += length;
    try {
      for (let attempt = 1; !await this.#isUsable(worker); attempt++) {
        if (attempt > MAX_START_ATTEMPTS) throw new UievalError(`cannot start a worker process: ${worker.ending}`);
        this.#all.delete(worker);
        worker = this.#start(worker.threads);
      }
      for (const { signal, reject } of group) if (signal?.aborted) reject(signal.reason);
      group = group.filter(({ signal }) => !signal?.aborted);
      const results = group.length > 0 ? await worker.run(group.map(({ task }) => task)) : [];
      const hasFailed = results.some(({ status }) => status === "failed");
      // After an error such as a failed allocation, the worker's state cannot be trusted.
      if (hasFailed) await worker.kill();
      this.#closed.signal.throwIfAborted();
      if (hasFailed && group.length > 1) {
        this.#waiting.unshift(...group.map((queued) => ({ ...queued, runsAlone: true })));
      } else group.forEach(({ resolve }, i) => resolve(results[i]));
    } catch (error) {
      for (const { reject } of group) reject(error);
    } finally {
      this.#running -= length;
      this.#idle.push(worker);
      this.#dispatch();
    }
  }

  /** Kills every worker without waiting for its task. */
  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.all([...this.#all].map((worker) => worker.kill()));
  }

  async #isUsable(worker: WorkerProcess): Promise<boolean> {
    await worker.started;
    this.#closed.signal.throwIfAborted();
    return worker.ending === undefined;
  }

  #start(threads: number): WorkerProcess {
    const worker = new WorkerProcess(threads, this.#host);
    this.#all.add(worker);
    return worker;
  }
}

/** What the parent process provides to a worker. */
export interface WorkerHost {
  setup: Omit<Setup, "threads">;
  warn(message: string): void;
  /** Finds the GPU's process, if the networks are on a GPU. */
  locateGpu?: LocateGpu;
}

/** The parent's handle on one worker, which runs one group of tasks at a time. */
class WorkerProcess {
  readonly threads: number;
  /** Resolves when the worker can take a task, or has ended. */
  readonly started: Promise<void>;
  /** How the process ended, once it has. */
  ending: string | undefined;
  readonly #child = startChild(WORKER_COMMAND, import.meta.url);
  readonly #ended: Promise<void>;
  #answer: (outcome: Settled<TaskResult[]>) => void = () => {};

  constructor(threads: number, { setup, warn, locateGpu }: WorkerHost) {
    this.threads = threads;
    this.#ended = endingOf(this.#child).then((ending) => {
      this.ending = ending;
      this.#answer({ value: [{ status: "failed", reason: describeDeath(ending) }] });
    });
    this.started = new Promise((resolve) => {
      this.#ended.then(resolve);
      this.#child.on("message", async (message: FromWorker) => {
        if (message.type === "ready") resolve(this.#send({ type: "setup", setup: { ...setup, threads } }));
        else if (message.type === "warning") warn(message.message);
        else if (message.type === "done") this.#answer(message.outcome);
        else this.#send({ type: "gpu address", outcome: await settle(() => locateGpu!(message.failedAddress)) });
      });
    });
  }

  /** Returns a result for each task, or a single `failed` result if the worker dies. */
  async run(tasks: Task[]): Promise<TaskResult[]> {
    this.#send({ type: "tasks", tasks });
    return unwrap(await new Promise<Settled<TaskResult[]>>((resolve) => this.#answer = resolve));
  }

  /** Kills the process. That is safe, because workers have nothing to save. */
  kill(): Promise<void> {
    this.#child.kill("SIGKILL");
    return this.#ended;
  }

  #send(message: ToWorker): void {
    // Sending fails only if the worker is gone, which the `exit` handler reports.
    this.#child.send(message, () => {});
  }
}

function describeDeath(ending: string): string {
  return ending === "SIGKILL"
    ? "its worker was killed (SIGKILL), most likely for lack of memory. Run again with fewer --workers or more memory"
    : `its worker crashed (${ending})`;
}
