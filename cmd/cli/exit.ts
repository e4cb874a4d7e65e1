import process from "node:process";

export const EXIT = { incomplete: 1, usage: 2, gate: 3, pending: 4 } as const;

/** Sets the status that the process ends with. The last call wins; a signal outranks them all. */
export function setExit(outcome: keyof typeof EXIT): void {
  process.exitCode = EXIT[outcome];
}
