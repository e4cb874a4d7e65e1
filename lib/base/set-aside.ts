import { rename } from "node:fs/promises";
import { errorCode, reasonOf, UievalError } from "./errors.ts";

/** Renames a file, if it is there, to end in `.old`: out of the way of whatever reads its kind, but not lost. */
export async function setAside(path: string): Promise<void> {
  await rename(path, `${path}.old`).catch((cause) => {
    if (errorCode(cause) !== "ENOENT") throw new UievalError(`cannot rename ${path}: ${reasonOf(cause)}`, { cause });
  });
}
