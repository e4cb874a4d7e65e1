import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { errorCode, reasonOf } from "../../base/errors.ts";
import type { Pinned } from "./catalog.ts";

/** What is at a path: the pinned content, nothing, or something else. */
export type Check = { state: "good" } | { state: "absent" } | { state: "bad"; fault: string };

/** Checks a file against its pinned size and hash. */
export async function checkFile(path: string, pinned: Pinned): Promise<Check> {
  try {
    const stats = await stat(path);
    if (!stats.isFile()) return { state: "bad", fault: "it is not a file" };
    if (stats.size !== pinned.size) {
      return { state: "bad", fault: `it has ${stats.size} bytes, not ${pinned.size}, so its SHA-256 cannot match` };
    }
    const hash = createHash("sha256");
    for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) hash.update(chunk);
    const actual = hash.digest("hex");
    if (actual === pinned.sha256) return { state: "good" };
    return { state: "bad", fault: `its SHA-256 is ${actual}, not ${pinned.sha256}` };
  } catch (error) {
    const absent = ["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "");
    return absent ? { state: "absent" } : { state: "bad", fault: reasonOf(error) };
  }
}

/** Whether a folder holds every one of some pinned files. */
export async function holdsAll(dir: string, files: readonly Pinned[]): Promise<boolean> {
  const checks = await Promise.all(files.map((pinned) => checkFile(join(dir, pinned.file), pinned)));
  return checks.every(({ state }) => state === "good");
}
