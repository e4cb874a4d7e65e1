import { liveRun, quoteLive } from "../../lib/judge/live-run.ts";
import { interruptedStatus } from "../cli/interrupt.ts";
import { printJson } from "../cli/output.ts";
import type { JudgeFlags } from "../judge.ts";
import { conclude } from "./conclude.ts";
import { prepare } from "./prepare.ts";

/** `judge`: prints each result as it comes. */
export async function live(flags: JudgeFlags): Promise<void> {
  const { plan, options } = await prepare(flags);
  if (flags.dryRun) return printJson(await quoteLive(plan, options));
  options.signal.addEventListener("abort", () => {
    if (interruptedStatus() !== 0) options.reporter.log("info", "interrupted; saving the calls in flight");
  });
  const outcome = await liveRun(plan, { ...options, onResult: printJson });
  await conclude(options, plan, outcome, `the same command with --run ${outcome.run} --resume`);
}
