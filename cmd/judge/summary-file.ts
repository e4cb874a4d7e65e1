import { appendFile, mkdir, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { draftPath } from "../../lib/base/drafts.ts";
import { reasonOf, ValidationError } from "../../lib/base/errors.ts";
import { writeJson } from "../../lib/base/write-atomic.ts";
import { printJson } from "../cli/output.ts";

/** Renaming a draft over one of these would replace the device, not write to it. */
const STREAM = /^\/dev\/(null|stdout|stderr|fd\/\d+)$/;

/** Refuses a `--summary` that can't be written, while nothing has been paid for. */
export async function checkSummaryFile(path: string): Promise<void> {
  if (path === "-" || STREAM.test(path)) return;
  try {
    if ((await stat(path).catch(() => null))?.isDirectory()) throw new Error("it is a folder");
    const draft = draftPath(path);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(draft, "");
    await rm(draft);
  } catch (cause) {
    throw new ValidationError(`cannot write ${path}: ${reasonOf(cause)}. Choose another --summary`, { cause });
  }
}

export function writeSummaryFile(path: string, summary: object): Promise<void> {
  if (path === "-" || path === "/dev/stdout") return printJson(summary);
  return STREAM.test(path) ? appendFile(path, JSON.stringify(summary) + "\n") : writeJson(path, summary);
}
