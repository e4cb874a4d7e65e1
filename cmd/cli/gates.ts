import { Option } from "commander";
import type { Reporter } from "../../lib/base/reporter.ts";
import { DEFAULT_MODE, type Mode, MODES } from "../../lib/bench/defaults.ts";
import type { Gate, Gated } from "../../lib/stats/gates.ts";
import type { Item } from "../../lib/stats/kind.ts";
import { collect } from "./flags.ts";
import { setExit } from "./output.ts";

/** The flags of {@link failIfOption} and {@link modeOption}. */
export interface GateFlags {
  failIf?: string[];
  mode?: Mode;
}

export function failIfOption(example: string): Option {
  return new Option("--fail-if <condition>", `exit 3 if it holds for the run's mean, as in '${example}'; repeats`)
    .argParser(collect);
}

export function modeOption(): Option {
  return new Option("--mode <mode>", "how missing predictions count in gates and comparisons").choices(MODES).default(
    DEFAULT_MODE,
  );
}

export interface Gates {
  list: Gate[];
  /** Reports the gates that a run fails, and sets exit 3. Call it last: a failed gate outranks exit 1. */
  enforce(run: { kind: string; items: readonly Item[] }, reporter: Reporter, prefix?: string): void;
}

/** Reads `--fail-if` for runs of these kinds, or of any. Call it before the work, so that a bad gate costs nothing. */
export async function readGates(flags: GateFlags, wanted?: readonly (string | Gated)[]): Promise<Gates> {
  if (!flags.failIf) return { list: [], enforce() {} };
  const [{ KINDS }, { checkGates, parseGate }] = await Promise.all([
    import("../../lib/kinds.ts"),
    import("../../lib/stats/gates.ts"),
  ]);
  const kinds =
    wanted?.flatMap((kind): Gated[] => typeof kind === "string" ? KINDS.filter(({ name }) => name === kind) : [kind]) ??
      KINDS;
  const list = flags.failIf.map((text) => parseGate(text, kinds));
  return {
    list,
    enforce({ kind, items }, reporter, prefix = "") {
      const { failures, warnings } = checkGates(list, kinds.find(({ name }) => name === kind)!, items, flags);
      for (const warning of warnings) reporter.log("warn", prefix + warning);
      for (const failure of failures) reporter.log("error", prefix + failure);
      if (failures.length > 0) setExit("gate");
    },
  };
}
