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
/** Whether another host's process lives can't be asked, so its claim lapses when it has not been renewed this long. */
const LAPSE_MS = 30_000;
const RETRY_MS = 200;
/** Processes that start together all step back, so none may give up before one has had its turn. */
const MIN_WAIT_MS = 3000;

export interface Lock {
  /** Throws if the claim lapsed, as when the machine slept, and another process may have taken over. */
  check(): void;
  release(): void;
}

export interface LockOptions {
  /** How long to wait for a living holder. */
  waitMs: number;
  /** Claims with keys are rivals only if they share one. */
  keys?: string[];
  /** What messages call the thing that is locked. Default: its path. */
  what?: string;
  unwritable(cause: unknown): Error;
  signal?: AbortSignal;
  reporter?: Reporter;
}

/** Another process is working on the same thing. */
export class BusyError extends UievalError {
  override name = "BusyError";
}

/**
 * Takes sole use of a path. Each process writes a claim of its own and then looks for others: of two that overlap,
 * at least one sees the other and steps back. No name is shared, so a dead process's claim is removed without a race.
 */
export async function takeLock(path: string, options: LockOptions): Promise<Lock> {
  const { waitMs, what = path, signal, reporter = SILENT } = options;
  const prefix = `.lock-${sha256(basename(path)).slice(0, 12)}-`;
  const own = join(dirname(path), `${prefix}${HOST}-${process.pid}-${randomBytes(6).toString("hex")}`);
  const started = performance.now();
  for (let tries = 0;; tries++) {
    const rival = claim(own, prefix, options);
    if (!rival) return hold(path, own);
    rmSync(own, { force: true });
    const holder = `process ${rival.pid}${rival.isLocal ? "" : " on another machine"}`;
    const limitMs = Math.max(waitMs, MIN_WAIT_MS + (rival.isLocal ? 0 : LAPSE_MS));
    if (performance.now() - started > limitMs) throw new BusyError(`${holder} is working on ${what}`);
    if (tries === 3) reporter.log("info", `waiting for ${holder}, which is working on ${what}`);
    await REAL_CLOCK.sleep(RETRY_MS * Math.min(tries + 1, 10) * Math.random(), signal);
  }
}

/** Writes our claim, removes dead ones, and gives a living rival if there is one. */
function claim(
  own: string,
  prefix: string,
  { keys, unwritable }: LockOptions,
): { pid: number; isLocal: boolean } | undefined {
  const [folder, wanted] = [dirname(own), new Set(keys)];
  try {
    mkdirSync(folder, { recursive: true });
    // The first line is left for renewing the claim.
    writeFileSync(own, [".", ...keys ?? []].join("\n"));
    // Both times are the file server's, so the hosts' clocks need not agree.
    const now = statSync(own).mtimeMs;
    for (const name of readdirSync(folder).filter((name) => name.startsWith(prefix) && name !== basename(own))) {
      const [host, pid] = name.slice(prefix.length).split("-");
      const rival = { pid: Number(pid), isLocal: host === HOST };
      const renewed = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs;
      if (renewed === undefined) continue;
      if (now - renewed >= LAPSE_MS || rival.isLocal && !isRunning(rival.pid)) {
        rmSync(join(folder, name), { force: true });
      } else if (!keys || keysIn(join(folder, name)).some((key) => wanted.has(key))) return rival;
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

function hold(path: string, own: string): Lock {
  // `r+` doesn't bring back a claim that was removed.
  const renew = () => writeFileSync(own, ".", { flag: "r+" });
  const heartbeat = setInterval(() => Promise.resolve().then(renew).catch(() => {}), HEARTBEAT_MS);
  heartbeat.unref();
  return {
    check() {
      try {
        renew();
      } catch (cause) {
        if (existsSync(own)) throw new UievalError(`cannot write beside ${path}: ${reasonOf(cause)}`, { cause });
        throw new BusyError(`another process took ${path} over while this one was suspended`);
      }
    },
    release() {
      clearInterval(heartbeat);
      rmSync(own, { force: true });
    },
  };
}
