import { ValidationError } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { describeGaps } from "../../lib/stats/gaps.ts";
import { parseGate } from "../../lib/stats/gates/parse-gate.ts";
import { listingText, listRun } from "../../lib/stats/runs/list-runs.ts";
import { readRuns } from "../../lib/stats/runs/read-runs.ts";
import { summariseRun, summaryText } from "../../lib/stats/summarise-run.ts";
import { consoleReporter } from "../cli/console.ts";
import { print, printJson } from "../cli/output.ts";
import { gateRuns, namedRuns, type RunFlags, runNames } from "./named-runs.ts";

interface SummaryFlags extends RunFlags {
  skipEval?: boolean;
  outputDir?: string;
  decimals?: number;
  json?: boolean;
}

/** `stats`, `stats RUN` and `stats --skip_eval`. */
export async function summary(name: string | undefined, flags: SummaryFlags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  const names = runNames(name === undefined ? [] : [name], flags);
  if (names.length > 1) throw new ValidationError("name one run to summarise; `uieval stats compare` takes several");
  if (flags.skipEval) return await rebuild(flags.predDir ?? name, flags);
  if (flags.outputDir !== undefined) throw new ValidationError("--output_dir needs --skip_eval");
  if (names.length === 0) return await list(flags, reporter);
  const runs = await namedRuns(names, flags, reporter);
  const result = summariseRun(runs[0], flags);
  await (flags.json ? printJson(result) : print(summaryText(result, flags.decimals)));
  await gateRuns(runs, flags, reporter);
}

async function rebuild(predDir: string | undefined, flags: SummaryFlags): Promise<void> {
  if (predDir === undefined) throw new ValidationError("--skip_eval needs --pred_dir");
  if (flags.groupBy !== undefined) throw new ValidationError("--group-by does not go with --skip_eval");
  for (const { text } of flags.failIf ?? []) parseGate(text, ["bench"]);
  await (await import("./skip-eval.ts")).skipEval({ ...flags, predDir });
}

async function list({ store, kind, json, failIf, groupBy }: SummaryFlags, reporter: Reporter): Promise<void> {
  if (failIf || groupBy) {
    throw new ValidationError(`${failIf ? "--fail-if" : "--group-by"} needs a run: uieval stats RUN`);
  }
  const runs = (await readRuns(store, { reporter })).filter((run) => run.kind === (kind ?? run.kind));
  if (json) await printJson(runs.map(listRun));
  else if (runs.length > 0) await print(listingText(runs.map(listRun)));
  if (runs.length === 0) reporter.log("info", `There are no runs in ${store}. Name another store with --store`);
  for (const run of runs) {
    const fault = run.kind === "bench" && run.conflict || describeGaps(run.gaps);
    if (fault) reporter.log("warn", `run ${run.name}: ${fault}`);
  }
}
