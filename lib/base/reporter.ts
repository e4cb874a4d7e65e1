export const LOG_LEVELS = ["error", "warn", "info", "http", "verbose", "debug", "silly"] as const;
/** A log message's level, from `error` (the most severe) to `silly` (the most detailed). */
export type LogLevel = typeof LOG_LEVELS[number];

/** A progress indicator for one task. Call `advance` as work completes, and `finish` at the end. */
export interface Progress {
  advance(amount?: number): void;
  finish(): void;
}

/** Receives the library's log messages and progress. The library itself never prints. */
export interface Reporter {
  log(level: LogLevel, message: string): void;
  progress(label: string, total: number, unit?: "items" | "bytes"): Progress;
}

export const SILENT: Reporter = {
  log() {},
  progress: () => ({ advance() {}, finish() {} }),
};

/** Returns a function that logs each distinct warning once, for problems that every sample or worker runs into. */
export function warnOnce(reporter: Reporter): (message: string) => void {
  const logged = new Set<string>();
  return (message) => {
    if (!logged.has(message)) reporter.log("warn", message);
    logged.add(message);
  };
}
