import { appendFileSync, closeSync, openSync } from "node:fs";
import { reasonOf, ValidationError } from "../../base/errors.ts";
import type { LogLevel, Progress, Reporter } from "../../base/reporter.ts";
import { printable } from "../../base/text.ts";

/** Forwards everything to another reporter, and also writes messages down to debug level to a file. */
export class LogFile implements Reporter {
  readonly #console: Reporter;
  /** The lines that were logged before the file was opened. */
  #backlog: string[] | null = [];
  #file?: { path: string; descriptor: number };

  constructor(console: Reporter) {
    this.#console = console;
  }

  /** Opens the file for appending, so that a resumed run keeps its earlier log. */
  open(path: string): void {
    try {
      this.#file = { path, descriptor: openSync(path, "a") };
    } catch (cause) {
      throw new ValidationError(`cannot write ${path}: ${reasonOf(cause)}. Choose another --results`, { cause });
    }
    const backlog = this.#backlog?.join("") ?? "";
    this.#backlog = null;
    this.#append(backlog);
  }

  log(level: LogLevel, message: string): void {
    this.#console.log(level, message);
    if (level !== "silly") this.write(level, message);
  }

  /** Logs to the file alone. */
  write(level: LogLevel, message: string): void {
    const entry = `${new Date().toISOString()} [${level}] ${message.split("\n").map(printable).join("\n  ")}\n`;
    if (this.#backlog) this.#backlog.push(entry);
    else this.#append(entry);
  }

  progress(label: string, total: number): Progress {
    return this.#console.progress(label, total);
  }

  close(): void {
    if (this.#file) closeSync(this.#file.descriptor);
    this.#file = undefined;
  }

  /** Never throws, because failing to log must not lose a reply that was paid for. */
  #append(text: string): void {
    if (!this.#file) return;
    try {
      appendFileSync(this.#file.descriptor, text);
    } catch (error) {
      this.#console.log("warn", `cannot write ${this.#file.path}: ${reasonOf(error)}. The log stops here`);
      this.close();
    }
  }
}
