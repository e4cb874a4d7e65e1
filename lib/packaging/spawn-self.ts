import { type ChildProcessByStdio, spawn } from "node:child_process";
import process from "node:process";
import type { Readable } from "node:stream";

/** Whether this is the compiled executable, and not the source or the npm package. */
export const IS_EXECUTABLE = import.meta.url.includes("/$bunfs/");

/** Starts the executable again, as one of several processes that fill the cores between them. */
export function spawnSelf(args: string[]): ChildProcessByStdio<null, Readable, null> {
  // The last tier of Bun's compiler needs a spare core, and seconds, to earn back what it costs.
  const env = { ...process.env, BUN_JSC_useFTLJIT: "0", BUN_FEATURE_FLAG_NO_ORPHANS: "1" };
  return spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"], env });
}
