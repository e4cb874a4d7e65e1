import { planRun } from "../../lib/judge/plan.ts";
import { readRequests } from "../../lib/judge/read-requests.ts";
import { resolveSettings } from "../../lib/judge/settings.ts";
import { consoleReporter } from "../cli/console.ts";
import { interruption } from "../cli/interrupt.ts";
import type { JudgingFlags } from "./flags.ts";
import { checkSummaryFile } from "./summary-file.ts";

/** Reads the requests that the flags name and plans their calls. */
export async function prepare<Flags extends JudgingFlags>(flags: Flags) {
  // A bad flag is refused before stdin is waited for, and that wait is left to a signal's default.
  resolveSettings(flags);
  const requests = await readRequests(flags);
  if (flags.summary !== undefined && !flags.dryRun) await checkSummaryFile(flags.summary);
  const options = { ...flags, reporter: consoleReporter(flags.logLevel), signal: interruption() };
  return { plan: await planRun(requests, options), options };
}
