import { ValidationError } from "../../lib/base/errors.ts";
import { groupBy } from "../../lib/base/group-by.ts";
import { SILENT } from "../../lib/base/reporter.ts";
import { counted, listNames } from "../../lib/base/text.ts";
import { quoteBatches } from "../../lib/calls/batch/batch-run.ts";
import { asKeyError } from "../../lib/calls/call.ts";
import { quoteLive } from "../../lib/calls/live.ts";
import { judgeInBatches, judgeLive, type JudgingEnded } from "../../lib/judge/call-judges.ts";
import { PREDICTION_MISSING } from "../../lib/judge/defaults.ts";
import { EXAMPLES } from "../../lib/judge/examples.ts";
import { JudgeRun } from "../../lib/judge/run.ts";
import { judgeItem } from "../../lib/judge/summary/item.ts";
import { runUsage, usageText } from "../../lib/judge/usage-summary.ts";

import { type Quote, quoteByModel } from "../../lib/providers/prices.ts";
import { BusyError } from "../../lib/run/lock.ts";
import { announceInterruption, interruptedStatus } from "../cli/interrupt.ts";
import { printJson, setExit, write } from "../cli/output.ts";
import type { JudgeBatchFlags } from "../judge-batch.ts";
import type { JudgeFlags } from "../judge.ts";
import type { JudgingFlags } from "./flags.ts";
import { prepare, type Prepared } from "./prepare.ts";

/** `judge`: prints each result as it comes. */
export async function live(flags: JudgeFlags): Promise<void> {
  if (flags.printExample) return write(EXAMPLES[flags.printExample].prompt);
  const prepared = await prepare(flags);
  const { judges, signal, reporter } = prepared;
  if (flags.dryRun) {
    const quotes: [string, Quote][] = [];
    for (const judge of judges) quotes.push([judge.options.model, await quoteLive(JudgeRun, judge)]);
    return printJson(quoteByModel(quotes));
  }
  announceInterruption(signal, flags.grace, reporter);
  const outcome = await judgeLive(judges, printJson);
  await conclude(prepared, outcome, `the same command with --run ${outcome.run} --resume`);
}

/** `judge-batch`: prints the results in request order, once no job is pending. */
export async function batch(flags: JudgeBatchFlags): Promise<void> {
  if (flags.printExample) return write(EXAMPLES[flags.printExample].prompt);
  const prepared = await prepare(flags);

  if (flags.dryRun) return printJson(quoteByModel(await quoteBatches(JudgeRun, prepared.judges)));
  const stillPending = (why: string) => {
    prepared.reporter.log("info", `${why}; the same command collects the results later`);
    setExit("pending");
  };
  try {
    const outcome = await judgeInBatches(prepared.judges);
    if (outcome.stopped instanceof ValidationError && outcome.results.every(({ error }) => error)) {
      throw outcome.stopped;
    }
    if (outcome.pending > 0) {
      stillPending(`${counted(outcome.pending, "job is", "jobs are")} pending`);
      if (outcome.stopped !== undefined) throw outcome.stopped;
      return;
    }
    for (const result of outcome.results) await printJson(result);
    await conclude(prepared, outcome, flags.submit ? "the same command" : "the same command without --no-submit");
  } catch (error) {
    if (!(error instanceof BusyError)) throw error;
    stillPending(error.message);
  }
}

/** Reports how a run went, and sets the exit status. `rerun` names the command that finishes it. */
async function conclude(
  { judges, gates, sendSummary, reporter: stderr, signal }: Prepared<JudgingFlags>,
  { results, unfinished, pending, stopped }: JudgingEnded,
  rerun: string,
): Promise<void> {
  // Stay quiet if the reader of stdout has closed it, as `| head -1` does.
  const reporter = interruptedStatus() === 0 ? SILENT : stderr;
  const [{ plan, options }] = judges;
  const summary = runUsage(results, options.sample === undefined ? undefined : plan.allCalls);
  for (const [code, failed] of groupBy(results.filter(({ error }) => error), ({ error }) => error!.code)) {
    const [{ id, error }] = failed;
    const ids = [...new Set(failed.map(({ id }) => id))];
    reporter.log(
      "warn",
      code === PREDICTION_MISSING
        ? `${counted(ids.length, "prediction")} gave no picture to judge: ${listNames(ids)}`
        : `${counted(failed.length, "call")} failed with ${code}, such as ${id}: ${error!.message}`,
    );
  }
  for (const { plan: { settings } } of judges) {
    const truncated = results.filter(({ truncated, model }) => truncated && model === settings.model.name).length;
    if (truncated === 0) continue;
    const forModel = judges.length > 1 ? ` for ${settings.model.name}` : "";
    const budget = `the budget of ${settings.maxTokens} tokens${forModel}`;
    reporter.log("warn", `${counted(truncated, "reply", "replies")} ran out of ${budget}: raise --max-tokens`);
  }
  if (results.length > 0) reporter.log("info", usageText(summary));
  const lacking = unfinished + summary.errors;
  if (lacking > 0) {
    reporter.log("info", `${counted(lacking, "call has", "calls have")} no verdict; ${rerun} does only those`);
    setExit("incomplete");
  }
  await sendSummary?.(JSON.stringify(summary) + "\n");
  // A key that is rejected from the start is bad input (exit 2). One that stops working leaves the run incomplete (exit 1).
  if (stopped !== undefined) throw results.every(({ error }) => error) ? asKeyError(stopped) : stopped;
  if (pending > 0) setExit("pending");
  else if (gates.list.length > 0) {
    gates.enforce({
      kind: "judge",
      items: results.map((result) => judgeItem(result, plan.format)),
      models: judges.map((judge) => judge.plan.settings.model.name),
      unfinished: unfinished > 0 ? `${counted(unfinished, "call has", "calls have")} no result` : null,
      pilots: plan.listing.sample && [plan.listing.sample],
      wasStopped: signal.aborted && unfinished > 0,
    }, stderr);
  }
}
