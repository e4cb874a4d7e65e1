import { reasonOf } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { tableDecimals } from "../../lib/bench/defaults.ts";
import { readTruthsForIds } from "../../lib/inputs/ground-truths.ts";
import { defaultEvalDir } from "../../lib/bench/outputs/sample-folders.ts";
import { readSampleIndex } from "../../lib/bench/outputs/sample-files.ts";
import { resolveRunFolder } from "../../lib/bench/outputs/run-folder.ts";
import { rebuildTables } from "../../lib/bench/outputs/analysis.ts";
import { benchSummaryText } from "../../lib/bench/summary/summary-text.ts";
import { describeGaps } from "../../lib/run/gaps.ts";
import { consoleReporter } from "../cli/console.ts";
import type { CommonFlags } from "../cli/flags.ts";
import { type GateFlags, readGates } from "../cli/gates.ts";
import { print, printJson, setExit } from "../cli/output.ts";
import type { TableFlags } from "../cli/table-flags.ts";

export interface SkipEvalFlags extends CommonFlags, GateFlags, TableFlags {
  predDir: string;
  predName?: string;
  evalDir?: string;
  gtDir?: string;
  outputDir?: string;
  out?: string;
  runName?: string;
  profile?: string;
  decimals?: number;
  minimal?: boolean;
  partial?: boolean;
  json?: boolean;
}

/** `--skip_eval`, for `stats` and `bench`: rewrites the tables, prints the summary and tests the gates. */
export async function skipEval(flags: SkipEvalFlags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  const gates = await readGates(flags, ["bench"]);
  // The tables need no images, so missing ground truths are only a warning. They are not checked or shown in the report.
  let groundTruths: Map<string, string> | undefined;
  try {
    groundTruths = await groundTruthsIn(flags.gtDir, reporter, scoredIds(flags), flags);
  } catch (error) {
    reporter.log("warn", reasonOf(error));
  }
  const { run, summary, outputDir } = await rebuildTables(flags.predDir, { ...flags, groundTruths, reporter });
  await (flags.json ? printJson(summary) : print(benchSummaryText(summary, { decimals: tableDecimals(flags) })));
  reporter.log("info", `Tables are in ${outputDir}`);
  if (summary.errors > 0 || summary.render_failures?.unsupported) setExit("incomplete");
  gates.enforce({ ...run, unfinished: describeGaps(run.gaps) }, reporter);
}

function scoredIds(flags: SkipEvalFlags): string[] {
  const { evalDir = defaultEvalDir(flags.predDir) } = resolveRunFolder(flags.predDir, flags, true) ?? flags;
  return readSampleIndex(evalDir)?.ids ?? [];
}

/** Maps each id to its ground truth in `--gt_dir`, choosing ids that match `ids`. Returns undefined without the flag. */
export async function groundTruthsIn(
  dir: string | undefined,
  reporter: Reporter,
  ids: string[],
  flags: TableFlags = {},
): Promise<Map<string, string> | undefined> {
  if (dir === undefined) return undefined;
  const { truths, caveats } = await readTruthsForIds({ ...flags, gtDir: dir }, ids);
  for (const caveat of caveats) reporter.log("warn", caveat);
  return new Map(truths.map(({ id, path }) => [id, path]));
}
