import { Buffer } from "node:buffer";
import { sha256 } from "./sha256.ts";

/** Leaves room for two names, a run name and an extension in the 255 bytes of a file name. */
const MAX_BYTES = 108;

/**
 * Converts a name from a user or a model into a safe path segment. A name that has to change gets a hash of the
 * original appended, so that `a/b` and `a:b` stay distinct.
 */
export function safeName(name: string): string {
  const safe = name.replace(/^[.-]|[^\p{L}\p{M}\p{N} _.@+=,()-]|[. ]$/gu, "_");
  return safe === name && name !== "" && Buffer.byteLength(name) <= MAX_BYTES
    ? name
    : `${[...safe].slice(0, MAX_BYTES / 4).join("")}-${sha256(name).slice(0, 8)}`;
}
