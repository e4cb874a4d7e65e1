import process from "node:process";
import { errorCode, reasonOf, UievalError } from "../../lib/base/errors.ts";
import { interrupt } from "./interrupt.ts";

let closed = false;

/** Writes to stdout, and resolves once a slow reader has taken it. If the reader closes it, the run is interrupted. */
export function write(data: string | Uint8Array): Promise<void> {
  if (closed) return Promise.resolve();
  return new Promise((resolve, reject) => {
    process.stdout.write(typeof data === "string" && process.stdout.isTTY ? escapeControls(data) : data, (error) => {
      if (!error || closed) return resolve();
      const isGone = errorCode(error) === "EPIPE" || errorCode(error) === "EIO" && process.stdout.isTTY;
      if (!isGone) return reject(new UievalError(`cannot write to stdout: ${reasonOf(error)}`));
      closed = true;
      interrupt();
      resolve();
    });
  });
}

/** Escapes control characters, so that a model's text can't control the terminal. JSON stays valid. */
function escapeControls(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function print(text: string): Promise<void> {
  return write(text + "\n");
}

/** Prints a value as one line of JSON. */
export function printJson(value: unknown): Promise<void> {
  return print(JSON.stringify(value));
}

export const EXIT = { incomplete: 1, usage: 2, gate: 3, pending: 4 } as const;

/** Sets the status that the process ends with. The last call wins; a signal outranks them all. */
export function setExit(outcome: keyof typeof EXIT): void {
  process.exitCode = EXIT[outcome];
}
