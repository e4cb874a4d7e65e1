import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { HOST, isRunning } from "./processes.ts";
import { removeFile } from "./remove-file.ts";

const DRAFT_NAME = /^\.uieval-(\w{8})-(\d+)-[\w-]{36}\.tmp$/;
/** Whether another host's process lives can't be asked, so its draft is given this long. */
const STALE_MS = 3_600_000;

/** A fresh name beside `path` for its content while that is being written. It says which process writes it. */
export function draftPath(path: string): string {
  return join(dirname(path), `.uieval-${HOST}-${process.pid}-${randomUUID()}.tmp`);
}

/** Whether a path is the draft of a process that was killed before it could rename it. */
export function isAbandonedDraft(path: string): boolean {
  const [, host, pid] = DRAFT_NAME.exec(basename(path)) ?? [];
  if (host === undefined) return false;
  if (host === HOST) return !isRunning(Number(pid));
  return Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > STALE_MS;
}

/** Removes the abandoned drafts in a folder, if there is one. */
export async function sweepDrafts(folder: string, { recursive = false } = {}): Promise<void> {
  const names = await readdir(folder, { recursive }).catch(() => []);
  await Promise.all(names.map((name) => join(folder, name)).filter(isAbandonedDraft).map(removeFile));
}
