import { mkdir, realpath, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import process from "node:process";
import { reasonOf, UievalError, ValidationError } from "../../lib/base/errors.ts";
import { draftPath, sweepDrafts, writeAtomic } from "../../lib/base/files.ts";
import { interruptedStatus } from "./interrupt.ts";
import { write } from "./output.ts";

type Data = string | Uint8Array;
export type Destination = (data: Data | AsyncIterable<Data>) => Promise<void>;

/** Matches the paths of file descriptors. These lead to whatever the shell opened, which may be a regular file that others are writing to. */
const DESCRIPTOR = /^\/(dev\/(stderr|fd\/\d+)|proc\/self\/fd\/\d+)$/;

/**
 * Opens the destination of a flag such as `--out`: stdout for `-`, a device, a pipe or a file. A file is written atomically,
 * following links, and is checked now so that a bad path fails before the work. `binary` output is refused on a terminal.
 */
export async function openDestination(flag: string, path = "-", { binary = false } = {}): Promise<Destination> {
  if (isStdout(path)) {
    if (binary && process.stdout.isTTY) throw new ValidationError(`this format is not text: pass ${flag} FILE`);
    return toStdout;
  }
  const stats = await stat(path).catch(() => null);
  if (DESCRIPTOR.test(path) || (stats && !stats.isFile() && !stats.isDirectory())) {
    return (data) =>
      writeFile(path, data, { flag: "a" }).catch((cause) => {
        throw cause instanceof UievalError ? cause : new UievalError(`cannot write ${path}: ${reasonOf(cause)}`);
      });
  }
  const file = await realpath(path).catch(() => path);
  try {
    if (stats?.isDirectory()) throw new Error("it is a folder");
    await mkdir(dirname(file), { recursive: true });
    await sweepDrafts(dirname(file));
    const draft = draftPath(file);
    await writeFile(draft, "");
    await rm(draft);
  } catch (cause) {
    throw new ValidationError(`cannot write ${path}: ${reasonOf(cause)}. Choose another ${flag}`, { cause });
  }
  return (data) => writeAtomic(file, data);
}

export function isStdout(path: string): boolean {
  return path === "-" || path === "/dev/stdout";
}

async function toStdout(data: Data | AsyncIterable<Data>): Promise<void> {
  for await (const chunk of typeof data === "string" || data instanceof Uint8Array ? [data] : data) {
    await write(chunk);
    if (interruptedStatus() !== undefined) break;
  }
}
