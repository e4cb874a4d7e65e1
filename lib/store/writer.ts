import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { closeSync, fdatasyncSync, ftruncateSync, mkdirSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { reasonOf, UievalError, ValidationError } from "../base/errors.ts";
import { STORE_VERSION } from "./records.ts";

/** A name for a run that the user did not name, such as `judge-20261225-120000-3fa9`. */
export function freshRunName(prefix: string): string {
  const time = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return `${prefix}-${time}-${randomBytes(2).toString("hex")}`;
}

/** Appends one run's records to a file that no other process writes, so that shards need no locks. */
export class StoreWriter {
  readonly run: string;
  readonly path: string;
  readonly #descriptor: number;
  #size = 0;

  /** Creates the file at once, so that a store that can't be written stops a run before it starts. */
  constructor(store: string, run: string) {
    this.run = run;
    this.path = join(store, `${freshRunName("records")}${randomBytes(4).toString("hex")}.jsonl`);
    try {
      mkdirSync(store, { recursive: true });
      this.#descriptor = openSync(this.path, "ax");
    } catch (cause) {
      throw unwritableStore(store, cause);
    }
  }

  /** Writes the whole record or none of it. `durable` also flushes it to the disk, which is worth the time for paid replies. */
  append(
    { kind, id, ...fields }: { kind: string; id: string; [field: string]: unknown },
    { durable = false } = {},
  ): void {
    const record = { v: STORE_VERSION, kind, run: this.run, id, at: new Date().toISOString(), ...fields };
    const line = Buffer.from(JSON.stringify(record) + "\n");
    try {
      for (let written = 0; written < line.length;) written += writeSync(this.#descriptor, line, written);
      if (durable) fdatasyncSync(this.#descriptor);
      this.#size += line.length;
    } catch (cause) {
      try {
        ftruncateSync(this.#descriptor, this.#size);
      } catch { /* Readers skip a torn last line. */ }
      throw new UievalError(`cannot write ${this.path}: ${reasonOf(cause)}`, { cause });
    }
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}

export function unwritableStore(store: string, cause: unknown): ValidationError {
  return new ValidationError(`cannot write the store ${store}: ${reasonOf(cause)}. Choose another with --store`, {
    cause,
  });
}
