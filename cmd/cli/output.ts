import process from "node:process";
import { errorCode, reasonOf, UievalError } from "../../lib/base/errors.ts";
import { interrupt } from "./interrupt.ts";

let closed = false;

/** Writes to stdout, and resolves once a slow reader has taken it. A reader that has gone interrupts the run. */
export function write(data: string | Uint8Array): Promise<void> {
  if (closed) return Promise.resolve();
  return new Promise((resolve, reject) => {
    process.stdout.write(data, (error) => {
      if (!error || closed) return resolve();
      if (errorCode(error) !== "EPIPE") return reject(new UievalError(`cannot write to stdout: ${reasonOf(error)}`));
      closed = true;
      interrupt();
      resolve();
    });
  });
}

export function print(text: string): Promise<void> {
  return write(text + "\n");
}

/** Prints a value as one line of JSON. */
export function printJson(value: unknown): Promise<void> {
  return print(JSON.stringify(value));
}
