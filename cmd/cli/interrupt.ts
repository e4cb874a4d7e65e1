import { readFileSync } from "node:fs";
import { constants } from "node:os";
import process from "node:process";
import { emptyOnError, GROUP_SIGNALS } from "../../lib/base/processes.ts";
import type { Reporter } from "../../lib/base/reporter.ts";

/** A terminal that closes and the shell in it each send a SIGHUP, which together are one request to stop. */
const SAME_HANG_UP_MS = 250;
const controller = new AbortController();
let caught: { status: number; at: number } | undefined;

/**
 * Takes over the signals that stop a run, for a command that has work to save. The first aborts the returned signal,
 * as does a closed stdout; a second ends the process at once.
 */
export function interruption(): AbortSignal {
  for (const name of GROUP_SIGNALS.filter((name) => name !== "SIGHUP" || !isUnderNohup())) {
    process.on(name, () => {
      if (caught && !(name === "SIGHUP" && performance.now() - caught.at < SAME_HANG_UP_MS)) {
        process.exit(caught.status);
      }
      caught ??= { status: 128 + constants.signals[name], at: performance.now() };
      interrupt();
    });
  }
  return controller.signal;
}

/** Tells the user, when a signal arrives, that the work in progress is being waited for. */
export function announceInterruption(signal: AbortSignal, grace: number, reporter: Reporter): void {
  signal.addEventListener("abort", () => {
    if (interruptedStatus() === 0) return;
    reporter.log(
      "info",
      `interrupted; waiting up to ${grace} s for the work in progress. A second signal ends at once`,
    );
  });
}

export function interrupt(): void {
  controller.abort();
}

/** Returns 128 + the signal that interrupted the run, 0 if the reader of stdout closed it, and otherwise undefined. */
export function interruptedStatus(): number | undefined {
  return controller.signal.aborted ? caught?.status ?? 0 : undefined;
}

/** `nohup` sets SIGHUP to be ignored, and installing a handler would undo that. */
function isUnderNohup(): boolean {
  const ignored = /^SigIgn:\s*(\w+)/m.exec(emptyOnError(() => readFileSync("/proc/self/status", "utf8")))?.[1] ?? "0";
  return (BigInt(`0x${ignored}`) & 1n) === 1n;
}
