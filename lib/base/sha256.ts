import { createHash } from "node:crypto";

/** Returns the hex SHA-256 of bytes, or of a string encoded as UTF-8. */
export function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}
