import process from "node:process";
import { ValidationError } from "../../lib/base/errors.ts";
import { checkSources } from "../../lib/check/check.ts";
import { resultText, toJunit, toSarif } from "../../lib/check/formats.ts";
import { openSources } from "../../lib/check/items.ts";
import type { CheckResult } from "../../lib/check/record.ts";
import { checkSummaryText, summariseCheck } from "../../lib/check/summary.ts";
import { describeGaps } from "../../lib/run/gaps.ts";
import type { CheckFlags } from "../check.ts";
import { consoleReporter } from "../cli/console.ts";
import { readGates } from "../cli/gates.ts";
import { interruption } from "../cli/interrupt.ts";
import { print, printJson, setExit, write } from "../cli/output.ts";

/** Checks the inputs, prints the results in their order, and tests the gates. */
export async function runCheck(paths: string[], flags: CheckFlags): Promise<void> {
  const { predRun, format = process.stdout.isTTY ? "text" : "jsonl" } = flags;
  if (paths.length > 0 === (predRun !== undefined)) {
    throw new ValidationError("give either the files to check, or --pred_run RUN");
  }
  const reporter = consoleReporter(flags.logLevel);
  const gates = await readGates(flags, ["check"]);
  const { sources, ...about } = predRun === undefined
    ? { sources: await openSources(paths, { ...flags, reporter }) }
    : await (await import("./generated.ts")).generatedSources(predRun, flags, reporter);

  // JUnit and SARIF are single documents, so they are printed at the end.
  const held: CheckResult[] = [];
  const onResult = (result: CheckResult) => {
    if (format === "jsonl") return printJson(result);
    if (format !== "text") return held.push(result);
    const clearProgress = process.stdout.isTTY && process.stderr.isTTY;
    if (clearProgress) process.stderr.write("\r\x1b[K");
    return print(resultText(result));
  };
  const options = { ...flags, run: flags.run ?? predRun, viewports: flags.viewport, reporter, onResult };
  const run = await checkSources(sources, { ...options, signal: interruption() }, about);
  if (format === "junit") await write(toJunit(run.name, held, run.gaps.items));
  if (format === "sarif") await write(toSarif(held, run.gaps.items));

  const summary = summariseCheck(run);
  const text = checkSummaryText({ ...summary, caveats: [] });
  if (format === "text") await print(`\n${text}`);
  else reporter.log("info", text);
  for (const caveat of summary.caveats) reporter.log("warn", caveat);
  const unfinished = describeGaps(run.gaps);
  if (unfinished || summary.unchecked > 0) setExit("incomplete");
  gates.enforce({ kind: "check", items: run.items, unfinished }, reporter);
}
