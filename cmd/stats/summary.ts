import { ValidationError } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { renderCaveats } from "../../lib/bench/summary/summary.ts";
import { KINDS, readRuns, summariseRun } from "../../lib/kinds.ts";
import { describeGaps } from "../../lib/run/gaps.ts";
import { withLabels } from "../../lib/stats/compare/leaderboard.ts";
import { SUMMARY_FORMATS } from "../../lib/stats/formats/names.ts";
import { kindOf } from "../../lib/stats/kind.ts";
import { runPaperTable } from "../../lib/stats/latex/runs.ts";
import { listingText, listRun, runSummaryText } from "../../lib/stats/summarise-run.ts";
import { consoleReporter } from "../cli/console.ts";
import { openDestination } from "../cli/destination.ts";
import { print, printJson } from "../cli/output.ts";
import type { RunFlags } from "./named-runs.ts";
import { checkFlags, namedRuns, outputFormat, refuseJudgeFlags, requireFormat, runNames } from "./named-runs.ts";

interface SummaryFlags extends RunFlags {
  skipEval?: boolean;
  outputDir?: string;
  decimals?: number;
  json?: boolean;
  format?: typeof SUMMARY_FORMATS[number];
  out?: string;
  metrics?: string[];
  maxColumns?: number;
}

/** `stats`, `stats RUN` and `stats --skip_eval`. */
export async function summary(name: string | undefined, flags: SummaryFlags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  await checkFlags(flags);
  const names = runNames(name === undefined ? [] : [name], flags);
  if (names.length > 1) throw new ValidationError("name one run to summarise; `uieval stats compare` takes several");
  const format = outputFormat(flags, SUMMARY_FORMATS);
  requireFormat(format, ["latex", "markdown"], { "--metrics": flags.metrics, "--judge": flags.judge });
  requireFormat(format, ["latex"], { "--max-columns": flags.maxColumns });
  if (flags.skipEval || names.length === 0) {
    refuseJudgeFlags(flags);
    if (flags.label) throw new ValidationError("--label needs a run: uieval stats RUN, without --skip_eval");
    if ((flags.format ?? flags.out) !== undefined) {
      throw new ValidationError(
        "--format and --out are for the summary of a run: uieval stats RUN, without --skip_eval",
      );
    }
  }
  if (flags.skipEval) return await rebuild(flags.predDir ?? name, flags);
  if (flags.outputDir !== undefined) throw new ValidationError("--output_dir needs --skip_eval");
  if (names.length === 0) return await list(flags, reporter);
  const send = await openDestination("--out", flags.out);
  const { runs: [run], labels, judges, enforceGates } = await namedRuns(names, flags, reporter);
  if (format === "latex" || format === "markdown") {
    await send(runPaperTable(KINDS, run, format, { ...flags, labels, judges }));
    const imageCaveats = run.kind === "bench" ? renderCaveats(run.items) : [];
    for (const caveat of [...run.caveats ?? [], ...imageCaveats]) reporter.log("warn", caveat);
  } else {
    const labelled = { ...run, name: withLabels([{ name: run.name, run }], labels)[0].name };
    if (format === "json") await send(JSON.stringify(summariseRun(labelled, flags)) + "\n");
    else await send(runSummaryText(kindOf(KINDS, run), labelled, flags) + "\n");
  }
  enforceGates();
}

async function rebuild(predDir: string | undefined, flags: SummaryFlags): Promise<void> {
  if (predDir === undefined) throw new ValidationError("--skip_eval needs --pred_dir");
  if (flags.groupBy !== undefined) throw new ValidationError("--group-by does not go with --skip_eval");
  await (await import("../bench/skip-eval.ts")).skipEval({ ...flags, predDir });
}

async function list({ store, kind, json, failIf, groupBy }: SummaryFlags, reporter: Reporter): Promise<void> {
  if (failIf || groupBy) {
    throw new ValidationError(`${failIf ? "--fail-if" : "--group-by"} needs a run: uieval stats RUN`);
  }
  const runs = (await readRuns(store, { reporter })).filter((run) => run.kind === (kind ?? run.kind));
  const listings = runs.map((run) => listRun(kindOf(KINDS, run), run));
  if (json) await printJson(listings);
  else if (runs.length > 0) await print(listingText(listings));
  if (runs.length === 0) reporter.log("info", `There are no runs in ${store}. Name another store with --store`);
  for (const run of runs) {
    const problem = run.conflict || describeGaps(run.gaps);
    if (problem) reporter.log("warn", `run ${run.name}: ${problem}`);
  }
}
