import process from "node:process";
import { SingleBar } from "cli-progress";
import { LOG_LEVELS, type LogLevel, type Progress, type Reporter } from "../../lib/base/reporter.ts";
import { printable } from "../../lib/base/text.ts";

const PLAIN_LINE_INTERVAL_MS = 15_000;
const PREFIXES: Partial<Record<LogLevel, string>> = { error: "error: ", warn: "warning: " };

/** Writes messages of level `threshold` and above to stderr. Progress is a bar on a terminal, and plain lines in a log. */
export function consoleReporter(threshold: LogLevel): Reporter {
  const shows = (level: LogLevel) => LOG_LEVELS.indexOf(level) <= LOG_LEVELS.indexOf(threshold);
  return {
    log(level, message) {
      if (!shows(level)) return;
      const clearBar = process.stderr.isTTY ? "\r\x1b[K" : "";
      process.stderr.write(`${clearBar}${PREFIXES[level] ?? ""}${message.split("\n").map(printable).join("\n")}\n`);
    },
    progress(label, total, unit = "items") {
      if (!shows("info") || total === 0) return { advance() {}, finish() {} };
      const count = (done: number) =>
        unit === "bytes" ? `${(done / 1e6).toFixed(1)}/${(total / 1e6).toFixed(1)} MB` : `${done}/${total}`;
      return (process.stderr.isTTY ? bar : plainLines)(printable(label), total, count);
    },
  };
}

function bar(label: string, total: number, count: (done: number) => string): Progress {
  const bar = new SingleBar({
    format: "{label} {bar} {count} | ETA {eta_formatted}",
    barCompleteChar: "█",
    barIncompleteChar: "░",
    barsize: 30,
    etaBuffer: 50,
    forceRedraw: true,
    linewrap: true,
    clearOnComplete: true,
  });
  let done = 0;
  bar.start(total, 0, { label, count: count(0) });
  return {
    advance: (amount = 1) => bar.update(done += amount, { count: count(done) }),
    finish: () => bar.stop(),
  };
}

function plainLines(label: string, total: number, count: (done: number) => string): Progress {
  const started = Date.now();
  let printed = started;
  let done = 0;
  return {
    advance(amount = 1) {
      done += amount;
      if (Date.now() - printed < PLAIN_LINE_INTERVAL_MS || done === 0) return;
      printed = Date.now();
      const seconds = Math.round((printed - started) / done * (total - done) / 1000);
      process.stderr.write(`${label} ${count(done)}, about ${seconds} s left\n`);
    },
    finish() {},
  };
}
