import { Option } from "commander";
import { ValidationError } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { DEFAULT_MODE, type Mode, MODES } from "../../lib/stats/bench/modes.ts";
import type { Results } from "../../lib/stats/gates/check-gates.ts";
import { type Gate, parseGate, type RunKind } from "../../lib/stats/gates/parse-gate.ts";
import { setExit } from "./exit.ts";

/** The flags of {@link failIfOption} and {@link modeOption}. */
export interface GateFlags {
  failIf?: Gate[];
  mode?: Mode;
}

/** `--fail-if` for a command that makes or reads these kinds of run. A bad gate is refused as the flags are parsed. */
export function failIfOption(...kinds: RunKind[]): Option {
  const example = { bench: "ssim < 0.7", judge: "answer.no > 0", a2ui: "pass_rate < 0.9" }[kinds[0]];
  return new Option("--fail-if <condition>", `exit 3 if it holds for the run's mean, as in '${example}'; repeats`)
    .argParser((text, earlier: Gate[] = []) => [...earlier, parseGate(text, kinds)]);
}

export function modeOption(): Option {
  return new Option("--mode <mode>", "how missing predictions count in gates and comparisons")
    .choices(MODES).default(DEFAULT_MODE);
}

/** Refuses, before any work, a gate on a field that the run will lack, such as a metric that `--metrics` leaves out. */
export function refuseGatesOn({ failIf = [] }: GateFlags, fields: readonly string[], why: string): void {
  const gate = failIf.find(({ field }) => fields.includes(field));
  if (gate) throw new ValidationError(`--fail-if '${gate.text}': ${why}`);
}

/** Tests the gates, reports those that fail and sets exit 3. Call it last: a failed gate outranks exit 1. */
export async function enforceGates(flags: GateFlags, results: Results, reporter: Reporter): Promise<void> {
  if (!flags.failIf) return;
  const { failedGates } = await import("../../lib/stats/gates/check-gates.ts");
  for (const message of failedGates(flags.failIf, results, flags.mode ?? DEFAULT_MODE)) {
    reporter.log("error", message);
    setExit("gate");
  }
}
