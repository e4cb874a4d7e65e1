import { ValidationError } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { readRuns, reportHtml, type ReportOptions } from "../../lib/kinds.ts";
import { groundTruthsIn } from "../bench/skip-eval.ts";
import { consoleReporter } from "../cli/console.ts";
import { isStdout, openDestination } from "../cli/destination.ts";
import type { ReportFlags } from "../cli/flags.ts";
import { print } from "../cli/output.ts";
import { checkFlags, namedRuns, type RunFlags, runNames } from "./named-runs.ts";

interface Flags
  extends RunFlags, ReportFlags, Pick<ReportOptions, "metrics" | "embed" | "agree" | "type" | "scale" | "rater"> {
  out: string;
  gtDir?: string;
  seed: number;
}

/** Runs `stats report`, which writes one HTML file on the named runs, or on the latest run. */
export async function report(args: string[], flags: Flags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  await checkFlags(flags);
  const agreeFlag = (["type", "scale", "rater"] as const).find((name) => flags[name] !== undefined);
  if (agreeFlag && !flags.agree) throw new ValidationError(`--${agreeFlag} needs --agree`);
  const names = runNames(args, flags);
  const { runs, options, enforceGates } =
    await (names.length > 0 ? namedRuns(names, flags, reporter) : latestRun(flags, reporter));
  const ids = runs.flatMap(({ items }) => items.map(({ id }) => id));
  const groundTruths = await groundTruthsIn(flags.gtDir, reporter, ids);
  const write = await openDestination("--out", flags.out);
  const path = isStdout(flags.out) ? undefined : flags.out;
  await write(await reportHtml(runs, { ...options, groundTruths, path }));
  if (path !== undefined) await print(path);
  enforceGates();
}

async function latestRun(flags: Flags, reporter: Reporter) {
  const latest = (await readRuns(flags.store)).findLast(({ kind }) => kind === (flags.kind ?? kind));
  if (!latest) {
    throw new ValidationError(`there are no runs in ${flags.store}. Name a prediction folder, or another --store`);
  }
  reporter.log("info", `Reporting on the latest run, ${latest.name}`);
  return await namedRuns([latest.name], { ...flags, kind: latest.kind }, reporter);
}
