import { constants } from "node:os";
import process from "node:process";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGUSR1"] as const;
const controller = new AbortController();
let caught: number | undefined;

/**
 * Takes over SIGINT, SIGTERM and SIGUSR1, for a command that has work to save. The first aborts the returned signal,
 * as does a closed stdout; a second ends the process at once.
 */
export function interruption(): AbortSignal {
  for (const name of SIGNALS) {
    process.on(name, () => {
      if (caught !== undefined) process.exit(caught);
      caught = 128 + constants.signals[name];
      interrupt();
    });
  }
  return controller.signal;
}

export function interrupt(): void {
  controller.abort();
}

/** The exit status of an interrupted run: 128 + the signal, or 0 when the reader of stdout has had enough. */
export function interruptedStatus(): number | undefined {
  return controller.signal.aborted ? caught ?? 0 : undefined;
}
