// Temporary folders that are named after their process, so that a later run can remove those of a killed one.
import * as fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { HOST, isRunning } from "./processes.ts";

const PREFIX = `uieval-${HOST}-`;
const swept = new Set<string>();

/** Creates a folder in `parent` that only this user can enter, and removes the abandoned ones beside it. */
export function makeProcessFolder(parent: string): string {
  const folder = fs.mkdtempSync(join(parent, `${PREFIX}${process.pid}-`));
  removeAbandoned(parent);
  return folder;
}

/** Removes the folders left by this user's killed processes. Other hosts' folders may still be in use. */
function removeAbandoned(parent: string): void {
  if (swept.has(parent)) return;
  swept.add(parent);
  try {
    for (const name of fs.readdirSync(parent)) {
      const pid = name.startsWith(PREFIX) && /^(\d+)-\w{6}$/.exec(name.slice(PREFIX.length))?.[1];
      if (!pid || isRunning(Number(pid))) continue;
      const stats = fs.lstatSync(join(parent, name), { throwIfNoEntry: false });
      if (stats?.isDirectory() && stats.uid === process.getuid?.()) removeQuietly(join(parent, name));
    }
  } catch { /* A shared temporary folder may forbid listing. */ }
}

/** Removes a folder. If that fails, a later run removes it. */
export function removeQuietly(folder: string): void {
  // Retry, since a process that was just killed may still be creating a file.
  for (let attempt = 0; attempt < 3; attempt++) {
    try {
      return fs.rmSync(folder, { recursive: true, force: true });
    } catch { /* Try again. */ }
  }
}
