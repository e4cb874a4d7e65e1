import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";

/** Returns the hex SHA-256 of bytes, or of a string encoded as UTF-8. */
export function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}

/** Returns the SHA-256 of a file, or null if the path is not a readable file. */
export function hashOfFile(path?: string | null): string | null {
  try {
    return path && statSync(path).isFile() ? sha256(readFileSync(path)) : null;
  } catch {
    return null;
  }
}
