import { lstatSync, mkdirSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import process from "node:process";
import { reasonOf, ValidationError } from "./errors.ts";

/** Returns the cache folder: `$UIEVAL_CACHE`, or else `uieval` in the XDG cache folder. It may not exist yet. */
export function cacheDir(env: NodeJS.ProcessEnv = process.env): string {
  if (env.UIEVAL_CACHE) return resolve(env.UIEVAL_CACHE);
  // The XDG specification says to ignore a relative path.
  const xdg = env.XDG_CACHE_HOME ?? "";
  return join(isAbsolute(xdg) ? xdg : join(homeDir(env), ".cache"), "uieval");
}

/** Returns the home folder, or the temporary cache for a user who has none (a container's arbitrary user id). */
export function homeDir(env: NodeJS.ProcessEnv): string {
  try {
    return env.HOME || homedir();
  } catch {
    return temporaryCacheDir();
  }
}

/**
 * Creates and returns the fallback for an unusable cache. Code and scores are loaded from this folder, and any user
 * could have created it, so this throws a ValidationError unless only the current user can write to it.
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
