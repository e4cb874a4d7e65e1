import { reasonOf, ValidationError } from "../../lib/base/errors.ts";
import { inspectJobs, type JobsReport } from "../../lib/calls/batch/inspect-jobs.ts";
import { asKeyError } from "../../lib/calls/call.ts";
import { textTable } from "../../lib/stats/formats/table.ts";
import { consoleReporter } from "../cli/console.ts";
import { print, printJson, setExit } from "../cli/output.ts";
import type { JudgeBatchFlags } from "../judge-batch.ts";
import { prepare } from "./prepare.ts";

/** `judge-batch --status` and `--cancel`. */
export async function jobs(flags: JudgeBatchFlags): Promise<void> {
  const byPathAlone = (flags.requests ?? flags.images ?? flags.bench) === undefined;
  if (byPathAlone && flags.manifestPath === undefined) {
    throw new ValidationError("name the batch: pass --manifest-path, or the flags that submitted it");
  }
  const reporter = consoleReporter(flags.logLevel);
  const judges = byPathAlone
    ? [{ plan: null, options: { ...flags, model: "", rubric: undefined, reporter } }]
    : (await prepare(flags)).judges;
  const reports: JobsReport[] = [];
  const errors: unknown[] = [];
  // An error for one judge must not keep the other judges' jobs from being cancelled.
  for (const { plan, options } of judges) {
    await inspectJobs(plan, options).then((report) => reports.push(report), (error) => errors.push(asKeyError(error)));
  }
  if (reports.length === 0) throw errors[0];
  for (const error of errors) reporter.log("warn", reasonOf(error));
  const report = judges.length === 1 ? reports[0] : {
    manifests: reports.map(({ manifest }) => manifest),
    pending: reports.reduce((sum, { pending }) => sum + pending, 0),
    jobs: reports.flatMap(({ jobs }) => jobs),
  };
  const rows = report.jobs.map(({ id, label, state, collected, requests, done }) =>
    [id ?? label, state, collected ? "yes" : "no", requests, done ?? "-"].map(String)
  );
  const header = ["job", "state", "collected", "requests", "done"];
  await (flags.json ? printJson(report) : print(textTable([header, ...rows], { textColumns: 3 })));
  for (const { id, label, fault } of report.jobs) if (fault) reporter.log("warn", `${id ?? label}: ${fault}`);
  if (errors.length > 0) setExit("incomplete");
  if (flags.status) return report.pending > 0 ? setExit("pending") : undefined;
  if (report.jobs.some(({ state }) => state === "running" || state === "creating")) {
    reporter.log("error", "not every job could be cancelled");
    return setExit("incomplete");
  }
  reporter.log(
    "info",
    "run again with --no-submit to collect the finished results, or without it to also submit the rest",
  );
}
