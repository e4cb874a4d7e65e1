import { estimateEval } from "../../lib/a2ui/run/estimate-eval.ts";
import type { EvalOptions } from "../../lib/a2ui/run/plan-eval.ts";
import { runEvalWithErrors } from "../../lib/a2ui/run/run-eval.ts";
import { itemOf } from "../../lib/a2ui/summary/pass-rates.ts";
import { summaryText } from "../../lib/a2ui/summary/summary-text.ts";
import { counted } from "../../lib/base/text.ts";
import { consoleReporter } from "../cli/console.ts";
import type { CommonFlags } from "../cli/flags.ts";
import { type GateFlags, readGates } from "../cli/gates.ts";
import { interruption } from "../cli/interrupt.ts";
import { print, printJson, setExit } from "../cli/output.ts";

interface Flags extends Omit<EvalOptions, "results">, CommonFlags, GateFlags {
  /** True for `--results` without a value, which selects the default folder. */
  results?: string | true;
  dryRun?: boolean;
  json?: boolean;
}

export async function evaluate(flags: Flags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  const options = { ...flags, reporter, results: flags.results === true ? undefined : flags.results };
  const gates = await readGates(flags, ["a2ui"]);
  if (flags.dryRun) return printJson(await estimateEval(options));

  const signal = interruption();
  const { summary } = await runEvalWithErrors({ ...options, signal });
  const interrupted = signal.aborted;
  await (flags.json ? printJson(summary.models) : print(summaryText(summary)));
  if (!summary.complete) {
    const resumeFlags = flags.regrade
      ? "--resume in place of --regrade, and the flags that made the run"
      : `--run ${summary.run} --resume`;
    reporter.log("warn", `the run is incomplete. To finish it, repeat the command with ${resumeFlags}`);
    setExit("incomplete");
  }
  if (interrupted) return;
  const notRun = summary.models.reduce((sum, { not_run }) => sum + not_run, 0);
  gates.enforce({
    kind: "a2ui",
    items: summary.results.map(itemOf),
    models: summary.models.map(({ model }) => model),
    unfinished: notRun > 0 ? `${counted(notRun, "reply was", "replies were")} never requested` : null,
  }, reporter);
}
