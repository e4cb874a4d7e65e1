import type { Reporter } from "../../lib/base/reporter.ts";
import { type CompareOptions, compareRuns, type Comparison, renderComparison } from "../../lib/kinds.ts";
import { UnmeasuredError } from "../../lib/stats/compare/compare-runs.ts";
import { regressionCaveats, regressions } from "../../lib/stats/compare/regressions.ts";
import { comparisonNotes, type RenderOptions } from "../../lib/stats/compare/render-comparison.ts";
import { COMPARE_FORMATS, type CompareFormat } from "../../lib/stats/formats/names.ts";
import { consoleReporter } from "../cli/console.ts";
import { openDestination } from "../cli/destination.ts";
import { recordCases, REGRESSION_GATE } from "../cli/gate-report.ts";
import { setExit } from "../cli/output.ts";
import { checkFlags, namedRuns, outputFormat, requireFormat, type RunFlags, runNames } from "./named-runs.ts";

interface CompareFlags extends RunFlags, RenderOptions, Omit<CompareOptions, "mode"> {
  format?: CompareFormat;
  out?: string;
  junit?: string;
  json?: boolean;
}

/** `stats compare`. */
export async function compare(args: string[], flags: CompareFlags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  await checkFlags(flags);
  const format = outputFormat(flags, COMPARE_FORMATS);
  requireFormat(format, ["latex"], { "--max-columns": flags.maxColumns });
  const send = await openDestination("--out", flags.out, { binary: format === "xlsx" });
  const { runs, labels, judges, enforceGates } = await namedRuns(runNames(args, flags), flags, reporter);
  let comparison: Comparison;
  try {
    comparison = compareRuns(runs, { ...flags, labels, judges });
  } catch (error) {
    if (!(error instanceof UnmeasuredError && (flags.failOnRegression || flags.failIf))) throw error;
    // A run that measured nothing fails its gates. That is not a usage error.
    if (flags.failOnRegression) reportRegressions([`regression: ${error.message}`], "", reporter);
    else {
      reporter.log("error", error.message);
      setExit("incomplete");
    }
    return enforceGates();
  }
  const failures = flags.failOnRegression ? regressions(comparison) : [];
  await send(await renderComparison(comparison, format, flags));
  if (format === "csv" || format === "json") {
    for (const note of comparisonNotes(comparison)) reporter.log("info", note);
  }
  const caveats = [...comparison.caveats, ...flags.failOnRegression ? regressionCaveats(comparison) : []];
  for (const caveat of caveats) reporter.log("warn", caveat);
  if (flags.failOnRegression) {
    const table = flags.junit ? await renderComparison(comparison, "table", { table: "differences" }) : "";
    reportRegressions(failures, [table, ...caveats].join("\n"), reporter);
  }
  enforceGates();
}

/** Logs the regressions, and records them for the JUnit report with `output` as the test case's output. */
function reportRegressions(failures: string[], output: string, reporter: Reporter): void {
  for (const failure of failures) reporter.log("error", failure);
  const problem = { kind: "failure" as const, message: failures[0], details: failures.join("\n") };
  recordCases([{ name: REGRESSION_GATE, output, ...failures.length > 0 && { problem } }]);
  if (failures.length > 0) setExit("gate");
}
