import { mkdir, open, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { draftPath } from "./drafts.ts";
import { reasonOf, UievalError } from "./errors.ts";

export interface WriteOptions {
  /** Flush to the disk before renaming, for files that must outlive a power cut. */
  durable?: boolean;
}

/** Writes a file, and its folders, so that a reader or a crash finds the old content or the new, never a part. */
export async function writeAtomic(
  path: string,
  data: string | Uint8Array | AsyncIterable<string | Uint8Array>,
  { durable = false }: WriteOptions = {},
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
export function writeJson(path: string, value: unknown, options?: WriteOptions): Promise<void> {
  return writeAtomic(path, JSON.stringify(value, null, 2) + "\n", options);
}
