import { readdirSync, realpathSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { sha256 } from "../base/sha256.ts";
import { hashOfFiles, loadableType, type LoadedFiles, PRIVATE } from "./local-files.ts";
import { LIMITS } from "./settings.ts";

/** A folder that contains one of these files holds the output tables of a run. */
const RUN_MARKER_FILES = ["metrics.xlsx", "samples.jsonl"];
/** The output tables of a run that a page could load. */
const RUN_TABLES = ["metrics_stats.json", "metrics.json", "run.json", "summary.csv"];

/**
 * Hashes the names and contents of the files that pages may load from a folder. Skips the `cache` folder and uieval's
 * output tables, so that the next run gets the same hash. Throws a ValidationError, before reading any file, if the
 * folder exceeds a limit.
 */
export async function hashAssets(folder: string, cache: string): Promise<string> {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new ValidationError(`--assets ${folder}: no such folder`);
  }
  const root = realpathSync(folder);
  const { names, links } = listAssets(root, folder, orElse(() => realpathSync(cache), resolve(cache)));
  const files = { ...links };
  for (const name of names) files[name] = await readFile(join(root, name)).then(sha256, () => null);
  return hashOfFiles(files) ?? sha256("");
}

/** Lists the loadable files, and the target of each symlink that stays inside `root`. Targets are listed as files. */
function listAssets(root: string, shownAs: string, cache: string): { names: string[]; links: LoadedFiles } {
  const refuse = (limit: string) => {
    throw new ValidationError(
      `--assets ${shownAs}: it holds over ${limit}, which is too much to hash for the signature. ` +
        "Give a folder with only the files that the pages load",
    );
  };
  const limits = LIMITS.assets;
  const names: string[] = [];
  const links: LoadedFiles = {};
  const folders = [""];
  let entryCount = 0;
  let bytes = 0;
  for (const folder of folders) {
    const entries = orElse(() => readdirSync(join(root, folder), { withFileTypes: true }), []);
    if ((entryCount += entries.length) > limits.entries) refuse(`${limits.entries} files and folders`);
    const hasRun = entries.some(({ name }) => RUN_MARKER_FILES.includes(name));
    for (const entry of entries) {
      const name = folder + entry.name;
      const path = join(root, name);
      if (PRIVATE.test(entry.isDirectory() ? `${name}/` : name) || path === cache) continue;
      if (hasRun && RUN_TABLES.includes(entry.name)) continue;
      if (entry.isDirectory()) folders.push(`${name}/`);
      else if (entry.isSymbolicLink()) {
        const target = orElse(() => relative(root, realpathSync(path)), "..");
        if (!target.startsWith("..")) links[name] = target;
      } else if (entry.isFile() && loadableType(name)) {
        const size = orElse(() => statSync(path).size, Infinity);
        if (size > LIMITS.fileBytes) continue;
        if (names.push(name) > limits.files) refuse(`${limits.files} files that a page may load`);
        if ((bytes += size) > limits.bytes) refuse(`${limits.bytes / 2 ** 30} GB that a page may load`);
      }
    }
  }
  return { names, links };
}

/** Returns `fallback` if `read` throws. A file that is unreadable here is unreadable for a page too. */
function orElse<T>(read: () => T, fallback: T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}
