import { type ChildProcess, fork, spawn, type StdioOptions } from "node:child_process";
import { dirname, extname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { WORKER_COMMAND } from "./worker-command.ts";

/** Starts bench-worker.ts in a child process of this runtime, be it the executable, the source or the npm bundle. */
export function startWorker(): ChildProcess {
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
  const here = fileURLToPath(import.meta.url);
  if (here.startsWith("/$bunfs/")) return spawn(process.execPath, [WORKER_COMMAND], options);
  const entry = join(dirname(here), `bench-worker${extname(here)}`);
  return fork(entry, { ...options, execArgv: [] });
}
