import { lstatSync, mkdirSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import process from "node:process";
import { reasonOf, ValidationError } from "./errors.ts";

/** The folder of every cache: `$UIEVAL_CACHE`, else `uieval` in the XDG cache folder. It may not exist yet. */
export function cacheDir(env: NodeJS.ProcessEnv = process.env): string {
  if (env.UIEVAL_CACHE) return resolve(env.UIEVAL_CACHE);
  // The XDG specification has a relative path ignored.
  const xdg = env.XDG_CACHE_HOME ?? "";
  return join(isAbsolute(xdg) ? xdg : join(homeDir(env), ".cache"), "uieval");
}

/** The user's home folder. A user who has none, as in a container with an arbitrary user id, gets the temporary cache. */
export function homeDir(env: NodeJS.ProcessEnv): string {
  try {
    return env.HOME || homedir();
  } catch {
    return temporaryCacheDir();
  }
}

/**
 * A folder for what the cache cannot hold, which is made if it is absent. Code and scores are loaded from it, and anyone
 * could have made it, so this throws a ValidationError unless it is the user's alone.
 */
export function temporaryCacheDir(): string {
  const dir = join(tmpdir(), `uieval-${process.getuid?.() ?? "user"}`);
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    const stats = lstatSync(dir);
    if (process.getuid && (!stats.isDirectory() || stats.uid !== process.getuid() || stats.mode & 0o022)) {
      throw new Error("other users can write to it");
    }
    return dir;
  } catch (cause) {
    throw new ValidationError(`cannot use ${dir} (${reasonOf(cause)}). Set UIEVAL_CACHE to a writable folder`, {
      cause,
    });
  }
}
