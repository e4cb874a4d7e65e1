import { readFileSync, statSync } from "node:fs";
import type { z } from "zod";
import { errorCode, reasonOf, ValidationError } from "../base/errors.ts";
import { parseJsonItem } from "../base/json-lines.ts";

const MAX_BYTES = 64 * 2 ** 20;

/** A string, or one of the bare words that Python's `json` writes for a number that is not finite. */
const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|-?Infinity/g;

/**
 * Reads a JSON file that we or the Python tool wrote; null if there is none. `NaN` and `Infinity` become null.
 * A damaged file is a ValidationError that names it.
 */
export function readSampleFile<T>(path: string, schema: z.ZodType<T>): T | null {
  let text: string;
  try {
    const size = statSync(path, { throwIfNoEntry: false })?.size;
    if (size === undefined) return null;
    if (size > MAX_BYTES) throw new Error(`it is over the limit of ${MAX_BYTES / 2 ** 20} MB`);
    text = readFileSync(path, "utf8").trim();
  } catch (cause) {
    if (["ENOENT", "ENOTDIR"].includes(errorCode(cause) ?? "")) return null;
    throw new ValidationError(`cannot read ${path}: ${reasonOf(cause)}`, { cause });
  }
  const json = text.replace(STRING_OR_NON_FINITE, (token) => token.startsWith('"') ? token : "null");
  const item = parseJsonItem(path, json, schema);
  if (item.error !== undefined) throw new ValidationError(`${path}: ${item.error}`);
  return item.value;
}
