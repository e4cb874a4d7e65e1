// Manages a browser's temporary folder: its profile, its temporary files, and links to files that it could not read.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { reasonOf } from "../../base/errors.ts";
import { makeProcessFolder, removeQuietly } from "../../base/process-folder.ts";

/** The user and group id of `nobody`. */
export const NOBODY = 65534;
const MAX_DEPTH = 8;

export class BrowserFolder {
  /** The browser's home folder, which it may write to. */
  readonly home: string;
  readonly #root: string;
  #shared = 0;

  /** Creates the folder in TMPDIR, or else in `/tmp` or `/var/tmp`. */
  static create(isForNobody: boolean): BrowserFolder {
    let failure = "only root can enter it";
    for (const parent of new Set([tmpdir(), "/tmp", "/var/tmp"])) {
      if (isForNobody && !isOpenToAll(parent)) continue;
      let root: string;
      try {
        root = makeProcessFolder(fs.realpathSync(parent));
      } catch (error) {
        failure = reasonOf(error);
        continue;
      }
      return new BrowserFolder(root, isForNobody);
    }
    throw new Error(`cannot make a folder in ${tmpdir()} (${failure}). Set TMPDIR to a writable folder`);
  }

  private constructor(root: string, isForNobody: boolean) {
    this.#root = root;
    this.home = join(root, "home");
    try {
      fs.mkdirSync(this.home, { mode: 0o700 });
      if (!isForNobody) return;
      fs.chmodSync(root, 0o711);
      fs.chownSync(this.home, NOBODY, NOBODY);
    } catch (error) {
      this.remove();
      throw error;
    }
  }

  /**
   * Returns a path at which any user can read a folder: the folder itself, or else a mirror made of hard links. The
   * original's permissions never change. A file that cannot be linked is copied if `mayCopy`; otherwise this throws.
   */
  share(folder: string, { mayCopy }: { mayCopy: boolean }): string {
    if (isOpenToAll(folder) && fs.readdirSync(folder).every((name) => isReadable(join(folder, name)))) return folder;
    const mirror = join(this.#root, `${this.#shared++}-${basename(folder)}`);
    mirrorFolder(folder, mirror, mayCopy, 0);
    return mirror;
  }

  remove(): void {
    removeQuietly(this.#root);
  }
}

/** Whether an unprivileged user can reach a path and read it. */
export function isOpenToAll(path: string): boolean {
  try {
    let real = fs.realpathSync(path);
    if (!isReadable(real) && !fs.statSync(real).isDirectory()) return false;
    if (!fs.statSync(real).isDirectory()) real = dirname(real);
    for (let folder of [real, dirname(path)]) {
      for (; folder !== dirname(folder); folder = dirname(folder)) {
        if (!(fs.statSync(folder).mode & 0o001)) return false;
      }
    }
    return true;
  } catch {
    return false;
  }
}

function isReadable(path: string): boolean {
  return ((fs.statSync(path, { throwIfNoEntry: false })?.mode ?? 0o004) & 0o004) !== 0;
}

function mirrorFolder(from: string, to: string, mayCopy: boolean, depth: number): void {
  fs.mkdirSync(to);
  fs.chmodSync(to, 0o755);
  for (const name of fs.readdirSync(from)) {
    const source = join(from, name);
    const target = join(to, name);
    const stats = fs.statSync(source, { throwIfNoEntry: false });
    if (stats?.isDirectory() && depth < MAX_DEPTH) mirrorFolder(source, target, mayCopy, depth + 1);
    if (!stats?.isFile()) continue;
    try {
      if (!(stats.mode & 0o004)) throw new Error(`only its owner can read ${source}`);
      fs.linkSync(fs.realpathSync(source), target);
    } catch (error) {
      if (!mayCopy) throw error;
      fs.copyFileSync(source, target);
      fs.chmodSync(target, 0o644);
    }
  }
}
