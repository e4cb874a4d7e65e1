import { type ChildProcess, fork, spawn, type StdioOptions } from "node:child_process";
import { dirname, extname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { reasonOf, UievalError } from "../../base/errors.ts";
import { IS_EXECUTABLE } from "../../packaging/spawn-self.ts";
import { WORKER_COMMAND } from "../defaults.ts";
import type { Task, TaskResult } from "./run-task.ts";
import type { Setup } from "./task-runner.ts";
import { canShare, nextGroup } from "./group-tasks.ts";
import { type CallNetwork, type FromWorker, type Outcome, settle, type ToWorker, unwrap } from "./protocol.ts";

const START_ATTEMPTS = 3;
const GATHER_MS = 15;

/** A task that waits for a worker. */
interface Waiting {
  task: Task;
  signal?: AbortSignal;
  resolve(result: TaskResult): void;
  reject(error: unknown): void;
  /** It was in a group that failed. */
  goesAlone?: boolean;
}

/**
 * Child processes that score tasks in the order they come, but for those that can share a ground truth's work, which go
 * together. One that dies costs its own task, and is replaced.
 */
export class WorkerPool {
  readonly #host: WorkerHost;
  readonly #all = new Set<WorkerProcess>();
  readonly #idle: WorkerProcess[];
  #waiting: Waiting[] = [];
  #running = 0;
  readonly #closed = new AbortController();

  /** Starts a worker for each number of threads, all at once. */
  constructor(threads: readonly number[], host: WorkerHost) {
    this.#host = host;
    this.#idle = threads.map((count) => this.#start(count));
  }

  /** Rejects with an AbortError if the pool is closed first, or `signal` aborts before the task has a worker. */
  run(task: Task, signal?: AbortSignal): Promise<TaskResult> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ task, signal, resolve, reject });
      // Its fellows are being read at this moment.
      if (canShare(task)) setTimeout(() => this.#dispatch(), GATHER_MS);
      else this.#dispatch();
    });
  }

  #dispatch(): void {
    while (this.#idle.length > 0 && this.#waiting.length > 0) {
      const group = nextGroup(this.#waiting, Math.ceil((this.#waiting.length + this.#running) / this.#all.size));
      this.#waiting = this.#waiting.filter((one) => !group.includes(one));
      // The worker that was used last has its networks loaded, so a caller who asks one at a time pays for one.
      this.#work(this.#idle.pop()!, group);
    }
  }

  async #work(worker: WorkerProcess, group: Waiting[]): Promise<void> {
    const { length } = group;
    this.#running += length;
    try {
      for (let attempt = 1; !await this.#isUsable(worker); attempt++) {
        if (attempt > START_ATTEMPTS) throw new UievalError(`cannot start a worker process: ${worker.ending}`);
        this.#all.delete(worker);
        worker = this.#start(worker.threads);
      }
      for (const { signal, reject } of group) if (signal?.aborted) reject(signal.reason);
      group = group.filter(({ signal }) => !signal?.aborted);
      const results = group.length > 0 ? await worker.run(group.map(({ task }) => task)) : [];
      const hasFailed = results.some(({ status }) => status === "failed");
      // After an error such as a failed allocation, the worker's state is not to be trusted.
      if (hasFailed) await worker.kill();
      this.#closed.signal.throwIfAborted();
      if (hasFailed && group.length > 1) this.#waiting.unshift(...group.map((one) => ({ ...one, goesAlone: true })));
      else group.forEach(({ resolve }, i) => resolve(results[i]));
    } catch (error) {
      for (const { reject } of group) reject(error);
    } finally {
      this.#running -= length;
      this.#idle.push(worker);
      this.#dispatch();
    }
  }

  /** Ends every worker without waiting for its task. */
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

/** What a worker needs of its parent. */
export interface WorkerHost {
  setup: Omit<Setup, "threads">;
  warn(message: string): void;
  /** Answers for the networks, if they are on a GPU. */
  callNetwork?: CallNetwork;
}

/** The parent's handle on one worker, which does one group of tasks at a time. */
class WorkerProcess {
  readonly threads: number;
  /** Resolves when the worker can take a task, or has ended. */
  readonly started: Promise<void>;
  /** How the process ended, once it has. */
  ending: string | undefined;
  readonly #child: ChildProcess = startWorker();
  readonly #ended: Promise<void>;
  #answer: (outcome: Outcome<TaskResult[]>) => void = () => {};

  constructor(threads: number, { setup, warn, callNetwork }: WorkerHost) {
    this.threads = threads;
    this.#ended = new Promise<string>((resolve) => {
      this.#child.on("error", (error) => resolve(reasonOf(error)));
      this.#child.on("exit", (code, signal) => resolve(signal ?? `exit status ${code}`));
    }).then((ending) => {
      this.ending = ending;
      this.#answer({ value: [{ status: "failed", reason: describeDeath(ending) }] });
    });
    this.started = new Promise((resolve) => {
      this.#ended.then(resolve);
      this.#child.on("message", async (message: FromWorker) => {
        if (message.type === "ready") resolve(this.#send({ type: "setup", setup: { ...setup, threads } }));
        else if (message.type === "warning") warn(message.message);
        else if (message.type === "done") this.#answer(message.outcome);
        else {
          const outcome = await settle(() => callNetwork!(message.request));
          this.#send({ type: "answer", call: message.call, outcome });
        }
      });
    });
  }

  /** If the worker dies on the tasks, there is one result, `failed`. */
  async run(tasks: Task[]): Promise<TaskResult[]> {
    this.#send({ type: "tasks", tasks });
    return unwrap(await new Promise<Outcome<TaskResult[]>>((resolve) => this.#answer = resolve));
  }

  /** Ends the process at once, which is safe: it has nothing to save. */
  kill(): Promise<void> {
    this.#child.kill("SIGKILL");
    return this.#ended;
  }

  #send(message: ToWorker): void {
    // A message is lost only if the worker is gone, which its exit reports.
    this.#child.send(message, () => {});
  }
}

function describeDeath(ending: string): string {
  return ending === "SIGKILL"
    ? "its worker was killed (SIGKILL), most likely for lack of memory. Run again with fewer --workers or more memory"
    : `its worker crashed (${ending})`;
}

/** Starts bench-worker.ts in a child process of this runtime, be it the executable, the source or the npm bundle. */
function startWorker(): ChildProcess {
  const options = {
    stdio: ["ignore", "ignore", "inherit", "ipc"] satisfies StdioOptions,
    serialization: "advanced" as const,
    env: {
      // Bun's allocator then keeps freed pages for the next pair, which saves a tenth of the time in page faults.
      MIMALLOC_PURGE_DELAY: "5000",
      ...process.env,
      // Bun then has the kernel end a worker with its parent, even in the middle of a network's pass.
      BUN_FEATURE_FLAG_NO_ORPHANS: "1",
    },
  };
  if (IS_EXECUTABLE) return spawn(process.execPath, [WORKER_COMMAND], options);
  const here = fileURLToPath(import.meta.url);
  const entry = join(dirname(here), `bench-worker${extname(here)}`);
  return fork(entry, { ...options, execArgv: [] });
}
