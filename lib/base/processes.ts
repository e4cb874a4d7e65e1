import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import process from "node:process";
import { errorCode } from "./errors.ts";
import { sha256 } from "./sha256.ts";

/** Identifies this host and pid namespace. Containers can share a host name without sharing their pids. */
export const HOST = sha256(hostname() + emptyOnError(() => readlinkSync("/proc/self/ns/pid"))).slice(0, 8);

/** The signals that terminals and schedulers send to a whole process group. A child leaves them to its parent. */
export const GROUP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1"] as const;

/** Returns true if a process on this {@link HOST} is alive. A zombie (killed but not yet reaped) is not. */
export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (errorCode(error) === "ESRCH") return false;
  }
  return !/\) Z [^)]*$/.test(readOrEmpty(`/proc/${pid}/stat`));
}

/** Reads a text file. Returns "" if the file is missing or unreadable. */
export function readOrEmpty(path: string): string {
  return emptyOnError(() => readFileSync(path, "utf8"));
}

/** Calls `read`, and returns "" if it throws, as reading `/proc` does on a system that has none. */
export function emptyOnError(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}
