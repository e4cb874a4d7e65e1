import { randomUUID } from "node:crypto";
import { rmdirSync, statSync } from "node:fs";
import { mkdir, open, readdir, rename, rm, unlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { errorCode, reasonOf, UievalError } from "./errors.ts";
import { HOST, isRunning } from "./processes.ts";

/**
 * Writes a file atomically, creating its folders: a reader never sees partial content, even after a crash. With
 * `durable`, the data is flushed to disk before the rename, so that it survives a power cut.
 */
export async function writeAtomic(
  path: string,
  data: string | Uint8Array | AsyncIterable<string | Uint8Array>,
  { durable = false } = {},
): Promise<void> {
  const draft = draftPath(path);
  try {
    await mkdir(dirname(path), { recursive: true });
    const file = await open(draft, "wx");
    try {
      await writeFile(file, data);
      if (durable) await file.sync();
    } finally {
      await file.close();
    }
    await rename(draft, path);
  } catch (cause) {
    await rm(draft, { force: true }).catch(() => {});
    throw cause instanceof UievalError ? cause : new UievalError(`cannot write ${path}: ${reasonOf(cause)}`, { cause });
  }
}

/** Writes indented JSON with {@link writeAtomic}. */
export function writeJson(path: string, value: unknown, options?: { durable?: boolean }): Promise<void> {
  return writeAtomic(path, JSON.stringify(value, null, 2) + "\n", options);
}

const DRAFT_NAME = /^\.uieval-(\w{8})-(\d+)-[\w-]{36}\.tmp$/;
/** A process on another host cannot be checked, so its draft counts as abandoned after this long. */
const STALE_MS = 3_600_000;

/** Returns a unique name for a draft: a temporary file beside `path`. The name identifies the writing process. */
export function draftPath(path: string): string {
  return join(dirname(path), `.uieval-${HOST}-${process.pid}-${randomUUID()}.tmp`);
}

/** Returns true if the path is a draft whose process died before renaming it. */
export function isAbandonedDraft(path: string): boolean {
  const [, host, pid] = DRAFT_NAME.exec(basename(path)) ?? [];
  if (host === undefined) return false;
  if (host === HOST) return !isRunning(Number(pid));
  return Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > STALE_MS;
}

/** Removes the abandoned drafts in a folder. A missing folder is ignored. */
export async function sweepDrafts(folder: string, { recursive = false } = {}): Promise<void> {
  const names = await readdir(folder, { recursive }).catch(() => []);
  await Promise.all(names.map((name) => join(folder, name)).filter(isAbandonedDraft).map(removeFile));
}

/** Removes a file. A missing file is ignored. */
export async function removeFile(path: string): Promise<void> {
  await unlink(path).catch((cause) => {
    if (errorCode(cause) !== "ENOENT") throw new UievalError(`cannot remove ${path}: ${reasonOf(cause)}`, { cause });
  });
}

/** Adds `.old` to a file's name, so that readers skip it but the data is kept. A missing file is ignored. */
export async function renameToOld(path: string): Promise<void> {
  await rename(path, `${path}.old`).catch((cause) => {
    if (errorCode(cause) !== "ENOENT") throw new UievalError(`cannot rename ${path}: ${reasonOf(cause)}`, { cause });
  });
}

export function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch { /* The folder holds other files, or does not exist. */ }
}
