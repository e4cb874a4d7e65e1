import { reasonOf } from "../../lib/base/errors.ts";
import { rebuildTables } from "../../lib/stats/bench/rebuild-tables.ts";
import { benchSummaryText } from "../../lib/stats/bench/summary-text.ts";
import { consoleReporter } from "../cli/console.ts";
import { setExit } from "../cli/exit.ts";
import type { CommonFlags } from "../cli/flags.ts";
import { enforceGates, type GateFlags } from "../cli/gates.ts";
import { print, printJson } from "../cli/output.ts";
import { groundTruthsIn } from "./ground-truths.ts";

export interface SkipEvalFlags extends CommonFlags, GateFlags {
  predDir: string;
  predName?: string;
  evalDir?: string;
  gtDir?: string;
  outputDir?: string;
  profile?: string;
  decimals?: number;
  minimal?: boolean;
  partial?: boolean;
  json?: boolean;
}

/** `--skip_eval`, for `stats` and `bench`: rewrites the tables, prints the summary and tests the gates. */
export async function skipEval(flags: SkipEvalFlags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  // The tables need no image, so ground truths that can't be found cost the report its pictures and no more.
  const groundTruths = await groundTruthsIn(flags.gtDir, reporter)
    .catch((error) => void reporter.log("warn", reasonOf(error)));
  const { run, summary, outputDir } = await rebuildTables(flags.predDir, { ...flags, groundTruths, reporter });
  await (flags.json ? printJson(summary) : print(benchSummaryText(summary, flags.decimals)));
  reporter.log("info", `Tables are in ${outputDir}`);
  if (summary.errors > 0) setExit("incomplete");
  await enforceGates(flags, { kind: "bench", samples: run.samples }, reporter);
}
