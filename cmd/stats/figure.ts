import { extname } from "node:path";
import { ValidationError } from "../../lib/base/errors.ts";
import { figure, type FigureOptions } from "../../lib/kinds.ts";
import { FIGURE_FORMATS, formatNamed } from "../../lib/stats/formats/names.ts";
import { groundTruthsIn } from "../bench/skip-eval.ts";
import { consoleReporter } from "../cli/console.ts";
import { openDestination } from "../cli/destination.ts";
import { interruption } from "../cli/interrupt.ts";
import { print, setExit } from "../cli/output.ts";
import { namedRuns, type RunFlags } from "./named-runs.ts";

interface FigureFlags extends RunFlags, FigureOptions {
  out: string;
  title?: string[];
  gtDir?: string;
}

/** `stats figure`. */
export async function drawFigure(args: string[], flags: FigureFlags): Promise<void> {
  const reporter = consoleReporter(flags.logLevel);
  const format = formatNamed(extname(flags.out).slice(1), FIGURE_FORMATS);
  if (!format) throw new ValidationError(`--out ${flags.out}: expected a name that ends in .png or .pdf`);
  const send = await openDestination("--out", flags.out, { binary: true });
  const { runs, labels } = await namedRuns(args, { ...flags, kind: "bench" }, reporter);
  const allIds = runs.flatMap(({ items }) => items.map(({ id }) => id));
  const groundTruths = await groundTruthsIn(flags.gtDir, reporter, allIds);
  const options = { ...flags, labels, titles: flags.title, groundTruths, reporter, signal: interruption() };
  const { bytes, ids, errors, caveats, notes } = await figure(runs, format, options);
  await send(bytes);
  reporter.log("info", `It shows --ids ${ids.join(",")}`);
  for (const note of notes) reporter.log("info", note);
  for (const caveat of caveats) reporter.log("warn", caveat);
  for (const error of errors) reporter.log("error", error);
  if (errors.length > 0) setExit("incomplete");
  await print(flags.out);
}
