import { randomUUID } from "node:crypto";
import { accessSync, constants, linkSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheDir, temporaryCacheDir } from "../base/cache-dir.ts";
import { errorCode, reasonOf, ValidationError } from "../base/errors.ts";

export interface PackedFile {
  /** Where it goes, within the folder. */
  path: string;
  size: number;
  /** Whether it is a library, which a `noexec` mount would not load. */
  executable?: boolean;
  read(): Uint8Array;
}

/**
 * Puts files in a folder called `name`, unless they are there, and gives its path. The name must change with their
 * content, so that a later start needs to compare only sizes. The folder is in the cache or, if that is read-only or
 * `noexec`, in the temporary folder. Many processes may do this at once.
 */
export function unpack(name: string, files: readonly PackedFile[]): string {
  const problems: string[] = [];
  for (const findRoot of [cacheDir, temporaryCacheDir]) {
    let root = "the temporary folder";
    try {
      root = findRoot();
      const dir = join(root, "unpacked", name);
      for (const file of files) place(file, join(dir, file.path));
      return dir;
    } catch (error) {
      problems.push(`${root} (${reasonOf(error)})`);
    }
  }
  throw new ValidationError(
    `cannot unpack ${name} in ${
      problems.join(" or ")
    }. Set UIEVAL_CACHE to a writable folder that is not mounted noexec.`,
  );
}

function place(file: PackedFile, path: string): void {
  const isWhole = () => statSync(path, { throwIfNoEntry: false })?.size === file.size;
  if (!isWhole()) {
    const draft = `${path}.${randomUUID()}.tmp`;
    mkdirSync(dirname(path), { recursive: true });
    try {
      writeFileSync(draft, file.read(), { mode: file.executable ? 0o755 : 0o644 });
      // Linking never replaces a file, which on NFS would pull a library from under a process on another node.
      linkSync(draft, path);
    } catch (error) {
      if (statSync(draft, { throwIfNoEntry: false })?.size !== file.size) throw error;
      if (!isWhole()) renameSync(draft, path);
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
