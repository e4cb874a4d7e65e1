// Keeps the commands that write renders from replacing or removing a file that uieval did not make.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode, ValidationError } from "../base/errors.ts";
import { listNames } from "../base/text.ts";
import { isWrittenByUieval } from "./capture.ts";

/** Throws a ValidationError if any of these files, given by their paths in the folder `out`, is not uieval's. */
export function refuseForeignFiles(out: string, files: readonly string[]): void {
  const conflicts = files.filter((file) => isForeignFile(join(out, file)));
  if (conflicts.length === 0) return;
  throw new ValidationError(
    `--out ${out}: would replace ${listNames(conflicts, 5)}, which uieval did not make. Choose another folder`,
  );
}

/** Returns the reason why an image may not be written at the path, or undefined if it may. */
export function foreignFileError(path: string): string | undefined {
  return isForeignFile(path) ? `would replace ${path}, which uieval did not make` : undefined;
}

/** Whether a file exists at the path and is not an image that uieval wrote. */
function isForeignFile(path: string): boolean {
  try {
    return !isWrittenByUieval(readFileSync(path));
  } catch (error) {
    return !["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "");
  }
}
