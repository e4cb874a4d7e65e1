import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import process from "node:process";

/** The folder of every cache: `$UIEVAL_CACHE`, else `uieval` in the XDG cache folder. It may not exist yet. */
export function cacheDir(env: NodeJS.ProcessEnv = process.env): string {
  if (env.UIEVAL_CACHE) return resolve(env.UIEVAL_CACHE);
  // The XDG specification has a relative path ignored.
  const xdg = env.XDG_CACHE_HOME ?? "";
  return join(isAbsolute(xdg) ? xdg : join(env.HOME || homedir(), ".cache"), "uieval");
}
