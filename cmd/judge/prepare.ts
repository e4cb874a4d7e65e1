import { planRun } from "../../lib/judge/plan.ts";
import { readRequests } from "../../lib/judge/read-requests.ts";
import { resolveSettings } from "../../lib/judge/settings.ts";
import { consoleReporter } from "../cli/console.ts";
import { openDestination } from "../cli/destination.ts";
import { interruption } from "../cli/interrupt.ts";
import type { JudgingFlags } from "./flags.ts";

/** Reads the requests that the flags name and plans their calls. */
export async function prepare<Flags extends JudgingFlags>(flags: Flags) {
  // A bad flag is refused before stdin is waited for, and that wait is left to a signal's default.
  resolveSettings(flags);
  const requests = await readRequests(flags);
  const wantsSummary = flags.summary !== undefined && !flags.dryRun;
  const sendSummary = wantsSummary ? await openDestination("--summary", flags.summary) : undefined;
  const options = { ...flags, sendSummary, reporter: consoleReporter(flags.logLevel), signal: interruption() };
  return { plan: await planRun(requests, options), options };
}
