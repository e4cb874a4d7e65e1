import { liveRun, quoteLive } from "../../lib/judge/live-run.ts";
import { printJson } from "../cli/output.ts";
import type { JudgeFlags } from "../judge.ts";
import { conclude } from "./conclude.ts";
import { prepare } from "./prepare.ts";

/** `judge`: prints each result as it comes. */
export async function live(flags: JudgeFlags): Promise<void> {
  const { plan, options } = await prepare(flags);
  if (flags.dryRun) return printJson(await quoteLive(plan, options));
  const outcome = await liveRun(plan, { ...options, onResult: printJson });
  await conclude(options, plan, outcome, `the same command with --run ${outcome.run} --resume`);
}
