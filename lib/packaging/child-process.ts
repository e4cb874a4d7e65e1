import { type ChildProcess, fork, spawn, type StdioOptions } from "node:child_process";
import { dirname, extname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { reasonOf } from "../base/errors.ts";
import { IS_EXECUTABLE } from "./is-executable.ts";

/**
 * Starts the module `name` in a child process with an IPC channel. The executable runs it as a hidden command. The
 * source and the npm bundle have it beside the module at `callerUrl`.
 */
export function startChild(name: string, callerUrl: string): ChildProcess {
  const options = {
    stdio: ["ignore", "ignore", "inherit", "ipc"] satisfies StdioOptions,
    serialization: "advanced" as const,
    env: {
      // Makes Bun's allocator keep freed pages for the next pair, which saves a tenth of the time in page faults.
      MIMALLOC_PURGE_DELAY: "5000",
      ...process.env,
      // Makes the kernel kill a Bun child when its parent dies, even in the middle of running a network.
      BUN_FEATURE_FLAG_NO_ORPHANS: "1",
    },
  };
  if (IS_EXECUTABLE) return spawn(process.execPath, [name], options);
  const caller = fileURLToPath(callerUrl);
  return fork(join(dirname(caller), name + extname(caller)), { ...options, execArgv: [] });
}

/** Resolves when the child has ended or could not start, with its signal, its exit status or the error. */
export function endingOf(child: ChildProcess): Promise<string> {
  return new Promise((resolve) => {
    child.on("error", (error) => resolve(reasonOf(error)));
    child.on("exit", (code, signal) => resolve(signal ?? `exit status ${code}`));
  });
}
