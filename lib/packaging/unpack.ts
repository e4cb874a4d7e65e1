import { randomUUID } from "node:crypto";
import { accessSync, constants, linkSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheDir, temporaryCacheDir } from "../base/cache-dir.ts";
import { errorCode, reasonOf, ValidationError } from "../base/errors.ts";

export interface PackedFile {
  /** The file's path inside the unpacked folder. */
  path: string;
  size: number;
  /** True for a native library, which cannot be loaded from a `noexec` mount. */
  executable?: boolean;
  read(): Uint8Array;
}

/**
 * Writes any missing files into a folder called `name`, and returns the folder's path. The name must change with the
 * content, because later starts compare only sizes. The folder is in the cache, or in the temporary folder if the cache
 * is read-only or `noexec`. Many processes may call this at once.
 */
export function unpack(name: string, files: readonly PackedFile[]): string {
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
  const isComplete = () => statSync(path, { throwIfNoEntry: false })?.size === file.size;
  if (!isComplete()) {
    const draft = `${path}.${randomUUID()}.tmp`;
    mkdirSync(dirname(path), { recursive: true });
    try {
      writeFileSync(draft, file.read(), { mode: file.executable ? 0o755 : 0o644 });
      // Unlike a rename, a link never replaces a file. On NFS, that would break a process that has the library open.
      linkSync(draft, path);
    } catch (error) {
      if (statSync(draft, { throwIfNoEntry: false })?.size !== file.size) throw error;
      if (!isComplete()) renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  }
  if (file.executable) assertExecutable(path);
}

function assertExecutable(path: string): void {
  try {
    accessSync(path, constants.X_OK);
  } catch (error) {
    throw errorCode(error) === "EACCES" ? new Error("programs may not run from it") : error;
  }
}
