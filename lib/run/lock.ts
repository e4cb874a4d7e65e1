import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { errorCode, reasonOf, UievalError } from "../base/errors.ts";
import { HOST, isRunning } from "../base/processes.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";
import { sha256 } from "../base/sha256.ts";
import { REAL_CLOCK } from "../ratelimit/retry.ts";

const HEARTBEAT_MS = 5000;
/** We can't tell whether a process on another host is alive, so a claim expires if it is not renewed for this long. */
const EXPIRY_MS = 30_000;
const RETRY_MS = 200;
/** Processes that start together all back off at first, so each must keep trying until one of them has had the lock. */
const MIN_WAIT_MS = 3000;

export interface Lock {
  /** Throws if the lock expired, as when the machine slept, and another process may have taken over. */
  check(): void;
  release(): void;
}

export interface LockOptions {
  /** How long to wait for another process to release the lock. */
  waitMs: number;
  /** Locks only these items. Two locks with keys conflict only if they have a key in common. */
  keys?: string[];
  /** What messages call the thing that is locked. Default: its path. */
  what?: string;
  /** Makes the error to throw if the lock file can't be written. */
  unwritable(cause: unknown): Error;
  signal?: AbortSignal;
  reporter?: Reporter;
}

/** Thrown when another process holds the lock. */
export class BusyError extends UievalError {
  override name = "BusyError";
}

/**
 * Takes an exclusive lock on a path. Each process writes its own claim file and then looks for other claims. Of two that
 * overlap, at least one sees the other and backs off. As no file name is shared, removing a dead claim can't race.
 */
export async function takeLock(path: string, options: LockOptions): Promise<Lock> {
  const { waitMs, what = path, signal, reporter = SILENT } = options;
  const prefix = `.lock-${sha256(basename(path)).slice(0, 12)}-`;
  const claimPath = join(dirname(path), `${prefix}${HOST}-${process.pid}-${randomBytes(6).toString("hex")}`);
  const started = performance.now();
  for (let tries = 0;; tries++) {
    const rival = claim(claimPath, prefix, options);
    if (!rival) return hold(path, claimPath);
    rmSync(claimPath, { force: true });
    const holder = `process ${rival.pid}${rival.isLocal ? "" : " on another machine"}`;
    const limitMs = Math.max(waitMs, MIN_WAIT_MS + (rival.isLocal ? 0 : EXPIRY_MS));
    if (performance.now() - started > limitMs) throw new BusyError(`${holder} is working on ${what}`);
    if (tries === 3) reporter.log("info", `waiting for ${holder}, which is working on ${what}`);
    await REAL_CLOCK.sleep(RETRY_MS * Math.min(tries + 1, 10) * Math.random(), signal);
  }
}

/** Writes our claim and removes dead ones. Returns the process that holds a conflicting claim, if there is one. */
function claim(
  claimPath: string,
  prefix: string,
  { keys, unwritable }: LockOptions,
): { pid: number; isLocal: boolean } | undefined {
  const folder = dirname(claimPath);
  const ourKeys = new Set(keys);
  try {
    mkdirSync(folder, { recursive: true });
    // The first line is left for renewing the claim.
    writeFileSync(claimPath, [".", ...keys ?? []].join("\n"));
    // Both times are the file server's, so the hosts' clocks need not agree.
    const now = statSync(claimPath).mtimeMs;
    for (const name of readdirSync(folder).filter((name) => name.startsWith(prefix) && name !== basename(claimPath))) {
      const [host, pid] = name.slice(prefix.length).split("-");
      const rival = { pid: Number(pid), isLocal: host === HOST };
      const renewed = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs;
      if (renewed === undefined) continue;
      if (now - renewed >= EXPIRY_MS || rival.isLocal && !isRunning(rival.pid)) {
        rmSync(join(folder, name), { force: true });
      } else if (!keys || keysIn(join(folder, name)).some((key) => ourKeys.has(key))) return rival;
    }
    return undefined;
  } catch (cause) {
    throw unwritable(cause);
  }
}

function keysIn(claim: string): string[] {
  try {
    return readFileSync(claim, "utf8").split("\n");
  } catch (error) {
    if (errorCode(error) === "ENOENT") return [];
    throw error;
  }
}

function hold(path: string, claimPath: string): Lock {
  // The flag `r+` fails on a claim that was removed, instead of creating it again.
  const renew = () => writeFileSync(claimPath, ".", { flag: "r+" });
  const heartbeat = setInterval(() => Promise.resolve().then(renew).catch(() => {}), HEARTBEAT_MS);
  heartbeat.unref();
  return {
    check() {
      try {
        renew();
      } catch (cause) {
        if (existsSync(claimPath)) throw new UievalError(`cannot write beside ${path}: ${reasonOf(cause)}`, { cause });
        throw new BusyError(`another process took ${path} over while this one was suspended`);
      }
    },
    release() {
      clearInterval(heartbeat);
      rmSync(claimPath, { force: true });
    },
  };
}
