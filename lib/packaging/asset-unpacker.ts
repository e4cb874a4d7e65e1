import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { cacheDir, temporaryCacheDir } from "../base/cache-dir.ts";
import { errorCode, reasonOf, ValidationError } from "../base/errors.ts";

interface PackedFile {
  /** The file's path inside the unpacked folder. */
  path: string;
  /** The bundler's path to the file: inside the executable, or relative to the bundle. */
  asset: string;
  size: number;
  /** True for a native library, which cannot be loaded from a `noexec` mount. */
  executable?: boolean;
}

type AssetSets = Record<string, { hash: string; files: PackedFile[] } | undefined>;

/** Returns the `shippedDir` that builds use (see `scripts/build/ship-files.ts`). Set names may end in a platform. */
export function assetUnpacker(sets: AssetSets): (name: string) => string {
  const platform = `${process.platform}-${process.arch}`;
  const dirs: Record<string, string> = {};
  return (name) => {
    const set = sets[name] ?? sets[`${name}-${platform}`];
    if (!set) {
      throw new ValidationError(`the networks do not run on ${platform}. Use --metrics fast, which needs none.`);
    }
    return dirs[name] ??= unpack(`${name}-${set.hash}`, set.files);
  };
}

/**
 * Writes any missing files into a folder called `name`, and returns the folder's path. The name must change with the
 * content, because later starts compare only sizes. The folder is in the cache, or in the temporary folder if the cache
 * is read-only or `noexec`. Many processes may call this at once.
 */
function unpack(name: string, files: readonly PackedFile[]): string {
  const problems: string[] = [];
  for (const findRoot of [cacheDir, temporaryCacheDir]) {
    let root = "the temporary folder";
    try {
      root = findRoot();
      const dir = join(root, "unpacked", name);
      for (const file of files) ensureFile(file, join(dir, file.path));
      return dir;
    } catch (error) {
      problems.push(`${root} (${reasonOf(error)})`);
    }
  }
  const hint = "Set UIEVAL_CACHE to a writable folder that is not mounted noexec.";
  throw new ValidationError(`cannot unpack ${name} in ${problems.join(" or ")}. ${hint}`);
}

function ensureFile(file: PackedFile, path: string): void {
  const isComplete = () => fs.statSync(path, { throwIfNoEntry: false })?.size === file.size;
  if (!isComplete()) {
    const draft = `${path}.${randomUUID()}.tmp`;
    fs.mkdirSync(dirname(path), { recursive: true });
    try {
      const content = fs.readFileSync(resolve(dirname(fileURLToPath(import.meta.url)), file.asset));
      fs.writeFileSync(draft, content, { mode: file.executable ? 0o755 : 0o644 });
      // Unlike a rename, a link never replaces a file. On NFS, that would break a process that has the library open.
      fs.linkSync(draft, path);
    } catch (error) {
      if (fs.statSync(draft, { throwIfNoEntry: false })?.size !== file.size) throw error;
      if (!isComplete()) fs.renameSync(draft, path);
    } finally {
      fs.rmSync(draft, { force: true });
    }
  }
  if (file.executable) assertExecutable(path);
}

function assertExecutable(path: string): void {
  try {
    fs.accessSync(path, fs.constants.X_OK);
  } catch (error) {
    throw errorCode(error) === "EACCES" ? new Error("it does not allow running programs") : error;
  }
}
