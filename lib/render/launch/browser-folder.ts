// The temporary folder of one browser: its profile, its own temporary files, and what its user could not otherwise read.
import {
  chmodSync,
  chownSync,
  copyFileSync,
  linkSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  statSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { reasonOf } from "../../base/errors.ts";
import { HOST, isRunning } from "../../base/processes.ts";

/** The user and group `nobody`. */
export const NOBODY = 65534;
const PREFIX = `uieval-${HOST}-`;
const MAX_DEPTH = 8;
const swept = new Set<string>();

export class BrowserFolder {
  /** The browser may write here. */
  readonly home: string;
  readonly #root: string;
  #shared = 0;

  /** In TMPDIR, or in the system's temporary folder if that can't be used. Its name says which process owns it. */
  static create(isForNobody: boolean): BrowserFolder {
    let failure = "only root can enter it";
    for (const parent of new Set([tmpdir(), "/tmp", "/var/tmp"])) {
      if (isForNobody && !isOpenToAll(parent)) continue;
      let root: string;
      try {
        root = mkdtempSync(join(realpathSync(parent), `${PREFIX}${process.pid}-`));
      } catch (error) {
        failure = reasonOf(error);
        continue;
      }
      removeAbandoned(parent);
      return new BrowserFolder(root, isForNobody);
    }
    throw new Error(`cannot make a folder in ${tmpdir()} (${failure}). Set TMPDIR to a writable folder`);
  }

  private constructor(root: string, isForNobody: boolean) {
    [this.#root, this.home] = [root, join(root, "home")];
    try {
      mkdirSync(this.home, { mode: 0o700 });
      if (!isForNobody) return;
      chmodSync(root, 0o711);
      chownSync(this.home, NOBODY, NOBODY);
    } catch (error) {
      this.remove();
      throw error;
    }
  }

  /**
   * A path at which any user can read a folder: its own, or else that of hard links to its files. No permission of the
   * original is changed. Files that can't be linked are copied, unless `mayCopy` is false, when this throws.
   */
  share(folder: string, { mayCopy }: { mayCopy: boolean }): string {
    if (isOpenToAll(folder) && readdirSync(folder).every((name) => isReadable(join(folder, name)))) return folder;
    const mirror = join(this.#root, `${this.#shared++}-${basename(folder)}`);
    mirrorFolder(folder, mirror, mayCopy, 0);
    return mirror;
  }

  /** What can't be removed now is left for the next run. */
  remove(): void {
    removeQuietly(this.#root);
  }
}

/** Whether a user with no rights of their own can reach a path and read it. */
export function isOpenToAll(path: string): boolean {
  try {
    let real = realpathSync(path);
    if (!isReadable(real) && !statSync(real).isDirectory()) return false;
    if (!statSync(real).isDirectory()) real = dirname(real);
    for (let folder of [real, dirname(path)]) {
      for (; folder !== dirname(folder); folder = dirname(folder)) if (!(statSync(folder).mode & 0o001)) return false;
    }
    return true;
  } catch {
    return false;
  }
}

function isReadable(path: string): boolean {
  return ((statSync(path, { throwIfNoEntry: false })?.mode ?? 0o004) & 0o004) !== 0;
}

function mirrorFolder(from: string, to: string, mayCopy: boolean, depth: number): void {
  mkdirSync(to);
  chmodSync(to, 0o755);
  for (const name of readdirSync(from)) {
    const [source, target] = [join(from, name), join(to, name)];
    const stats = statSync(source, { throwIfNoEntry: false });
    if (stats?.isDirectory() && depth < MAX_DEPTH) mirrorFolder(source, target, mayCopy, depth + 1);
    if (!stats?.isFile()) continue;
    try {
      if (!(stats.mode & 0o004)) throw new Error(`only its owner can read ${source}`);
      linkSync(realpathSync(source), target);
    } catch (error) {
      if (!mayCopy) throw error;
      copyFileSync(source, target);
      chmodSync(target, 0o644);
    }
  }
}

/** Removes the folders of this user's processes that were killed. Another host's or container's may still be in use. */
function removeAbandoned(parent: string): void {
  if (swept.has(parent)) return;
  swept.add(parent);
  try {
    for (const name of readdirSync(parent)) {
      const pid = name.startsWith(PREFIX) && /^(\d+)-\w{6}$/.exec(name.slice(PREFIX.length))?.[1];
      if (!pid || isRunning(Number(pid))) continue;
      const stats = lstatSync(join(parent, name), { throwIfNoEntry: false });
      if (stats?.isDirectory() && stats.uid === process.getuid?.()) removeQuietly(join(parent, name));
    }
  } catch { /* A shared temporary folder may not be listed. */ }
}

function removeQuietly(folder: string): void {
  // A process that has just been killed may still finish making a file.
  for (let attempt = 0; attempt < 3; attempt++) {
    try {
      return rmSync(folder, { recursive: true, force: true });
    } catch { /* Try again. */ }
  }
}
