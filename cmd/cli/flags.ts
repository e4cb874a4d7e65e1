import process from "node:process";
import { type Command, InvalidArgumentError, Option } from "commander";
import { LOG_LEVELS, type LogLevel } from "../../lib/base/reporter.ts";
import { DEFAULT_CATASTROPHIC_MIN } from "../../lib/bench/defaults.ts";
import { parseShard } from "../../lib/run/shard.ts";
import { DEFAULT_GRACE_SECONDS } from "../../lib/run/stop.ts";
import { DEFAULT_BAD_PER_METRIC } from "../../lib/report/defaults.ts";

/** The flags that every command has. */
export interface CommonFlags {
  logLevel: LogLevel;
}

/** Adds a subcommand with the common flags, and examples at the end of its help. */
export function subcommand(parent: Command, name: string, description: string, examples: string[]): Command {
  return parent.command(name)
    .description(description)
    .addOption(new Option("--log-level <level>", "how much to log on stderr").choices(LOG_LEVELS).default("info"))
    .addHelpText("after", examplesText(examples));
}

export function examplesText(examples: string[]): string {
  return `\nExamples:\n${examples.map((example) => `  ${example}`).join("\n")}`;
}

export function storeOption(): Option {
  return new Option("--store <dir>", "the folder in which runs are recorded").env("UIEVAL_STORE").default(
    ".uieval/store",
  );
}

export function shardOption(): Option {
  return new Option("--shard <I/N|auto>", "do only part I of N, counting from 0; auto takes the part from Slurm")
    .argParser((text) => parseShard(text, process.env));
}

export function graceOption(): Option {
  return new Option("--grace <seconds>", "how long work in progress may take to finish after a signal").argParser(
    nonNegative,
  ).default(DEFAULT_GRACE_SECONDS);
}

export function jsonOption(): Option {
  return new Option("--json", "print JSON instead of a table");
}

export function decimalsOption(): Option {
  return new Option("--decimals <n>", "how many decimals tables show (default: 2)").argParser(integer(0, 15));
}

/** A parser for a whole number within bounds. */
export function integer(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  return numberParser(`a whole number ${range}`, (value) => Number.isInteger(value) && value >= min && value <= max);
}

export const positive = numberParser("a number above 0", (value) => value > 0);
export const nonNegative = numberParser("a number of at least 0", (value) => value >= 0);

/** A parser for a flag that may repeat. */
export function collect(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

function numberParser(expected: string, accepts: (value: number) => boolean): (text: string) => number {
  return (text) => {
    const value = /^[+-]?[\d.]+(e[+-]?\d+)?$/i.test(text) ? Number(text) : NaN;
    if (!Number.isFinite(value) || !accepts(value)) throw new InvalidArgumentError(`Expected ${expected}.`);
    return value;
  };
}

/** The flags of {@link badPerMetricOption} and {@link catastrophicMinOption}. */
export interface ReportFlags {
  badPerMetric: number;
  catastrophicMin: number;
}

export function badPerMetricOption(): Option {
  return new Option("--bad-per-metric <n>", "how many of the worst samples the report lists for each metric")
    .argParser(integer(0, 1000)).default(DEFAULT_BAD_PER_METRIC);
}

export function catastrophicMinOption(): Option {
  return new Option("--catastrophic-min <n>", "list a sample as bad overall if it is among the worst on n metrics")
    .argParser(integer(1)).default(DEFAULT_CATASTROPHIC_MIN);
}

/** The flags of every command that needs a network's weights. They can be passed to `findWeights` as they are. */
export interface WeightsFlags {
  weights?: string;
  offline?: boolean;
}

export function weightsOption(): Option {
  return new Option("--weights <dir>", "a folder to search first for network weights").env("UIEVAL_WEIGHTS");
}

export function offlineOption(): Option {
  // The library reads the variable. Commander's own `env` would take UIEVAL_OFFLINE=0 for yes.
  return new Option("--offline", "never download anything (env: UIEVAL_OFFLINE=1)");
}
