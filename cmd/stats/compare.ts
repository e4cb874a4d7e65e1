import { compareRuns, renderComparison } from "../../lib/kinds.ts";
import { regressions } from "../../lib/stats/compare/regressions.ts";
import { comparisonNotes, type RenderOptions } from "../../lib/stats/compare/render-comparison.ts";
import { COMPARE_FORMATS, type CompareFormat, formatOfFile } from "../../lib/stats/formats/names.ts";
import { consoleReporter } from "../cli/console.ts";
import { openDestination } from "../cli/destination.ts";
import { recordCases, REGRESSION_GATE } from "../cli/gate-report.ts";
import { setExit } from "../cli/output.ts";
import { checkFlags, namedRuns, refuseUnlessLatex, type RunFlags, runNames } from "./named-runs.ts";

interface CompareFlags extends RunFlags, RenderOptions {
  seed: number;
  resamples?: number;
  baseline?: boolean;
  metrics?: string[];
  failOnRegression?: boolean;
  format?: CompareFormat;
  out?: string;
  json?: boolean;
}

/** `stats compare`. */
export async function compare(args: string[], flags: CompareFlags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  await checkFlags(flags);
  const format = flags.json ? "json" : flags.format ?? formatOfFile(flags.out, COMPARE_FORMATS);
  refuseUnlessLatex(format, { "--max-columns": flags.maxColumns });
  const send = await openDestination("--out", flags.out, { binary: format === "xlsx" });
  const { runs, enforceGates } = await namedRuns(runNames(args, flags), flags, reporter);
  const comparison = compareRuns(runs, flags);
  const failures = flags.failOnRegression ? regressions(comparison) : [];
  await send(await renderComparison(comparison, format, flags));
  if (format === "csv" || format === "json") {
    for (const note of comparisonNotes(comparison)) reporter.log("info", note);
  }
  for (const caveat of comparison.caveats) reporter.log("warn", caveat);
  for (const failure of failures) reporter.log("error", failure);
  if (flags.failOnRegression) {
    const table = await renderComparison(comparison, "table", { table: "differences" });
    const problem = failures.length > 0
      ? { kind: "failure" as const, message: failures[0], details: failures.join("\n") }
      : undefined;
    recordCases([{ name: REGRESSION_GATE, problem, output: [table, ...comparison.caveats].join("\n") }]);
  }
  if (failures.length > 0) setExit("gate");
  enforceGates();
}
