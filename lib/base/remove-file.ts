import { unlink } from "node:fs/promises";
import { errorCode, reasonOf, UievalError } from "./errors.ts";

/** Removes a file, if it is there. */
export async function removeFile(path: string): Promise<void> {
  await unlink(path).catch((cause) => {
    if (errorCode(cause) !== "ENOENT") throw new UievalError(`cannot remove ${path}: ${reasonOf(cause)}`, { cause });
  });
}
