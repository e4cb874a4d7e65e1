import { ValidationError } from "../../lib/base/errors.ts";
import { readRuns } from "../../lib/kinds.ts";
import { requireFinished } from "../../lib/run/gaps.ts";
import { exportRecords } from "../../lib/stats/export.ts";
import { EXPORT_FORMATS, type ExportFormat, formatOfFile } from "../../lib/stats/formats/names.ts";
import { fullRecords } from "../../lib/stats/kind.ts";
import { consoleReporter } from "../cli/console.ts";
import { openDestination } from "../cli/destination.ts";
import { checkFlags, namedRuns, refuseJudgeFlags, type RunFlags, runNames } from "./named-runs.ts";

interface ExportFlags extends RunFlags {
  format?: ExportFormat;
  out?: string;
}

/** `stats export`. An unfinished run is exported with a warning, unless there are gates to test on it. */
export async function exportRuns(args: string[], flags: ExportFlags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  await checkFlags(flags, ["run"]);
  const format = flags.format ?? formatOfFile(flags.out, EXPORT_FORMATS);
  const send = await openDestination("--out", flags.out, { binary: format === "xlsx" });
  const names = runNames(args, flags);
  const kind = flags.kind === "run" ? undefined : flags.kind;
  const partial = flags.partial || !flags.failIf;
  if (names.length === 0 && flags.failIf) throw new ValidationError("--fail-if needs a run: uieval stats export RUN");
  if (names.length === 0) refuseJudgeFlags(flags);
  const named = names.length > 0 && await namedRuns(names, { ...flags, kind, partial, mixed: !flags.failIf }, reporter);
  const runs = named
    ? named.runs
    : (await readRuns(flags.store, { reporter })).filter((run) => run.kind === (kind ?? run.kind));
  if (runs.length === 0) {
    throw new ValidationError(`there is nothing to export in ${flags.store}. Name another with --store`);
  }
  // Named runs were checked as they were loaded.
  for (const { name, gaps } of named ? [] : runs) requireFinished(name, gaps, { partial, reporter });
  for (const { name, conflict } of runs) if (conflict) reporter.log("warn", `run ${name}: ${conflict}`);
  const records = () => flags.kind === "run" ? runs.flatMap(({ runRecords }) => runRecords) : fullRecords(runs);
  await send(exportRecords(records, format));
  if (named) named.enforceGates();
}
