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

/** @param examples a gate on a run's figure, and one on its items */
export function failIfOption(...examples: string[]): Option {
  const quoted = examples.map((example) => `'${example}'`).join(" or ");
  return new Option("--fail-if <condition>", `exit 3 if it holds, as in ${quoted}; repeats`).argParser(collect);
}

export function junitOption(): Option {
  return new Option("--junit <file>", "write the gates' results there, as JUnit XML");
}

export function positiveLabelOption(): Option {
  return new Option("--positive-label <label>", "the label that a gate on f1, precision or recall is about");
}

export function modeOption(): Option {
  return new Option("--mode <mode>", "how missing predictions count in gates and comparisons").choices(MODES).default(
    DEFAULT_MODE,
  );
}

/** What gates are tested on. */
export interface GatedRun extends Pick<CheckOptions, "models" | "unfinished" | "pilots"> {
  kind: string;
  items: readonly Item[];
  /** Whether an interruption left results out, so that no gate can pass. */
  wasStopped?: boolean;
}

export interface Gates {
  list: Gate[];
  /**
   * Reports the gates that a run fails, and sets exit 3. Call it last: a failed gate outranks exit 1.
   *
   * @param name the run's name, to go before each message
   */
  enforce(run: GatedRun, reporter: Reporter, name?: string): void;
}

/** Reads `--fail-if` for runs of these kinds, or of any. Call it before the work, so that a bad gate costs nothing. */
export async function readGates(flags: GateFlags, wanted?: readonly (string | Gated)[]): Promise<Gates> {
  if (!flags.failIf) return { list: [], enforce() {} };
  const [{ KINDS }, { parseGate }, { checkGates }, { gateCases }, { recordCases }] = await Promise.all([
    import("../../lib/kinds.ts"),
    import("../../lib/stats/gates/parse.ts"),
    import("../../lib/stats/gates/check.ts"),
    import("../../lib/stats/gates/test-cases.ts"),
    import("./gate-report.ts"),
  ]);
  const kinds =
    wanted?.flatMap((kind): Gated[] => typeof kind === "string" ? KINDS.filter(({ name }) => name === kind) : [kind]) ??
      KINDS;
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
