import { ValidationError } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { KINDS, readRuns, summariseRun } from "../../lib/kinds.ts";
import { describeGaps } from "../../lib/run/gaps.ts";
import { kindOf } from "../../lib/stats/kind.ts";
import { listingText, listRun, summaryTextOf } from "../../lib/stats/summarise-run.ts";
import { consoleReporter } from "../cli/console.ts";
import { print, printJson } from "../cli/output.ts";
import { checkFlags, namedRuns, refuseJudgeFlags, type RunFlags, runNames } from "./named-runs.ts";

interface SummaryFlags extends RunFlags {
  skipEval?: boolean;
  outputDir?: string;
  decimals?: number;
  json?: boolean;
}

/** `stats`, `stats RUN` and `stats --skip_eval`. */
export async function summary(name: string | undefined, flags: SummaryFlags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  await checkFlags(flags);
  const names = runNames(name === undefined ? [] : [name], flags);
  if (names.length > 1) throw new ValidationError("name one run to summarise; `uieval stats compare` takes several");
  if (flags.skipEval || names.length === 0) refuseJudgeFlags(flags);
  if (flags.skipEval) return await rebuild(flags.predDir ?? name, flags);
  if (flags.outputDir !== undefined) throw new ValidationError("--output_dir needs --skip_eval");
  if (names.length === 0) return await list(flags, reporter);
  const { runs, enforceGates } = await namedRuns(names, flags, reporter);
  const [run] = runs;
  await (flags.json ? printJson(summariseRun(run, flags)) : print(summaryTextOf(kindOf(KINDS, run), run, flags)));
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
