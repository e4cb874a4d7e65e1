import { Option } from "commander";
import type { Reporter } from "../../lib/base/reporter.ts";
import { DEFAULT_MODE, type Mode, MODES } from "../../lib/bench/defaults.ts";
import type { CheckOptions, GateResult } from "../../lib/stats/gates/check.ts";
import type { Gate, Gated } from "../../lib/stats/gates/gate.ts";
import type { Item } from "../../lib/stats/kind.ts";
import { collect } from "./flags.ts";
import { setExit } from "./output.ts";

/** The flags of {@link failIfOption} and {@link modeOption}. */
export interface GateFlags {
  failIf?: string[];
  mode?: Mode;
  eachGroup?: boolean;
  positiveLabel?: string;
}

/** Builds `--fail-if`, with example conditions that suit the command. */
export function failIfOption(...examples: string[]): Option {
  const quoted = examples.map((example) => `'${example}'`).join(" or ");
  const help = `exit 3 if the condition holds, as in ${quoted}; repeatable`;
  return new Option("--fail-if <condition>", help).argParser(collect);
}

export function junitOption(): Option {
  return new Option("--junit <file>", "write the gates' results to this file as JUnit XML");
}

export function positiveLabelOption(): Option {
  return new Option("--positive-label <label>", "the positive class for gates on f1, precision or recall");
}

export function modeOption(): Option {
  const help = "how missing predictions count in gates and comparisons";
  return new Option("--mode <mode>", help).choices(MODES).default(DEFAULT_MODE);
}

/** The results that gates are tested on. */
export interface GatedRun extends Pick<CheckOptions, "models" | "unfinished" | "pilots"> {
  kind: string;
  items: readonly Item[];
  /** Whether the command was interrupted before it had all its results, in which case every gate fails. */
  wasStopped?: boolean;
}

export interface Gates {
  list: Gate[];
  /** Logs the gates that a run fails, after its `name`, and sets exit 3. Call it last: exit 3 overrides exit 1. */
  enforce(run: GatedRun, reporter: Reporter, name?: string): void;
}

/** Parses `--fail-if` for these kinds of run, or for any. Call it before the work, so that a bad gate costs nothing. */
export async function readGates(flags: GateFlags, kindsOrNames?: readonly (string | Gated)[]): Promise<Gates> {
  if (!flags.failIf) return { list: [], enforce() {} };
  const { KINDS } = await import("../../lib/kinds.ts");
  const { parseGate } = await import("../../lib/stats/gates/parse.ts");
  const { checkGates, gateCases } = await import("../../lib/stats/gates/check.ts");
  const { recordCases } = await import("./gate-report.ts");
  const resolve = (kind: string | Gated): Gated[] =>
    typeof kind === "string" ? KINDS.filter(({ name }) => name === kind) : [kind];
  const kinds = kindsOrNames?.flatMap(resolve) ?? KINDS;
  const list = flags.failIf.map((text) => parseGate(text, kinds));
  return {
    list,
    enforce({ kind, items, models, unfinished, pilots, wasStopped }, reporter, name) {
      const gated = kinds.find((known) => known.name === kind)!;
      const results = checkGates(list, gated, items, { ...flags, models, unfinished, pilots })
        .map((result) => wasStopped ? asStopped(result) : result);
      const prefix = name === undefined ? "" : `${name}: `;
      for (const { hasWarning, message } of results) if (hasWarning) reporter.log("warn", prefix + message);
      for (const { hasFailed, message } of results) if (hasFailed) reporter.log("error", prefix + message);
      recordCases(gateCases(results), name);
      if (results.some(({ hasFailed }) => hasFailed)) setExit("gate");
    },
  };
}

function asStopped(result: GateResult): GateResult {
  if (result.hasFailed) return result;
  const message = `gate '${result.gate.text}' failed: the command was stopped before it had all its results`;
  return { ...result, hasFailed: true, hasWarning: false, message };
}
