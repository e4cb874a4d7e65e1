import { groupBy } from "../../lib/base/group-by.ts";
import { type Reporter, SILENT } from "../../lib/base/reporter.ts";
import { sha256 } from "../../lib/base/sha256.ts";
import { counted } from "../../lib/base/text.ts";
import { asKeyError } from "../../lib/calls/call.ts";
import type { CallsEnded } from "../../lib/calls/live.ts";
import { exampleTemplate } from "../../lib/generate/examples.ts";
import { Generation } from "../../lib/generate/generate.ts";
import { formatUsd, roundUsd } from "../../lib/providers/prices.ts";
import { pickRenderOptions } from "../../lib/render/settings.ts";
import { ItemMap } from "../../lib/run/identity.ts";
import { BusyError } from "../../lib/run/lock.ts";
import { consoleReporter } from "../cli/console.ts";
import { openDestination } from "../cli/destination.ts";
import { announceInterruption, interruptedStatus, interruption } from "../cli/interrupt.ts";
import { printJson, setExit, write } from "../cli/output.ts";
import type { GenerateFlags } from "../generate.ts";

/** `generate`: prints each candidate's last round as it comes. */
export async function generate(flags: GenerateFlags): Promise<void> {
  if (flags.printExample) return write(exampleTemplate(flags.printExample));
  const reporter = consoleReporter(flags.logLevel);
  const sendSummary = flags.summary === undefined || flags.dryRun
    ? undefined
    : await openDestination("--summary", flags.summary);
  const signal = interruption();
  const render = pickRenderOptions({ ...flags, timeout: flags.renderTimeout });
  const generation = await Generation.open({ ...flags, render, reporter, signal }, flags);
  try {
    if (flags.dryRun) return await printJson(await generation.quote());
    announceInterruption(signal, flags.grace, reporter);
    const printed = new ItemMap<true>();
    const ended = await generation.run(async (result) => {
      if (flags.batch || !result.error && result.round < generation.plan.revise) return;
      printed.set({ ...result, round: 0 }, true);
      await printJson(generation.candidate(result));
    });
    // Unfinished candidates get a line too. Otherwise `bench` would count them as the model's failures.
    const hasNothing = ended.stopped !== undefined && generation.results.values().length === 0;
    for (const call of flags.batch && ended.pending > 0 || hasNothing ? [] : generation.plan.calls) {
      if (!printed.get(call)) await printJson(generation.candidate(call));
    }
    const summary = conclude(generation, ended, `the same command with --run ${generation.name}`, reporter);
    await sendSummary?.(JSON.stringify(summary) + "\n");
    throwIfStopped(generation, ended);
  } finally {
    await generation.close();
  }
}

/** Logs how a run went, sets the exit status, and returns the counts. `rerun` names the command that finishes the run. */
export function conclude(generation: Generation, ended: Omit<CallsEnded, "run">, rerun: string, stderr: Reporter) {
  // Stay quiet if the reader of stdout has closed it, as `| head -1` does.
  const reporter = interruptedStatus() === 0 ? SILENT : stderr;
  const { settings, calls, revise, listing: { sample } } = generation.plan;
  const results = generation.results.values();
  const replies = results.filter(({ error }) => !error);
  const sum = (amounts: (number | null | undefined)[]) =>
    amounts.every((amount) => typeof amount === "number") ? roundUsd(amounts.reduce((a, b) => a + b, 0)) : null;
  const cost = sum(replies.map(({ cost_usd }) => cost_usd));
  const unfinished = calls.length - replies.filter(({ round }) => round === revise).length;
  const summary = {
    run: generation.name,
    candidates: calls.length,
    unfinished,
    replies: replies.length,
    errors: results.length - replies.length,
    truncated: replies.filter(({ truncated }) => truncated).length,
    refused: replies.filter(({ refused }) => refused).length,
    prompt_tokens: sum(replies.map(({ usage }) => usage?.prompt_tokens)),
    completion_tokens: sum(replies.map(({ usage }) => usage?.completion_tokens)),
    estimated_cost_usd: cost,
    projected_cost_usd: sample && unfinished === 0 && cost !== null
      ? roundUsd(cost / sample.picked * sample.total)
      : undefined,
  };
  const log = (level: "info" | "warn", text: string) => reporter.log(level, `${settings.model.name}: ${text}`);
  for (const [code, failed] of groupBy(results.filter(({ error }) => error), ({ error }) => error!.code)) {
    log(
      "warn",
      `${counted(failed.length, "call")} failed with ${code}, such as ${failed[0].id}: ${failed[0].error!.message}`,
    );
  }
  const empty = replies.filter(({ reply_sha256 }) => reply_sha256 === sha256("")).length;
  if (empty > 0) log("warn", `${counted(empty, "reply is", "replies are")} empty`);
  if (summary.truncated > 0) {
    log(
      "warn",
      `${
        counted(summary.truncated, "reply was", "replies were")
      } cut off at ${settings.maxTokens} tokens (--max-tokens)`,
    );
  }
  if (replies.length > 0) {
    const tokens = sum([summary.prompt_tokens, summary.completion_tokens]);
    const usage = `${tokens === null ? "tokens unknown" : counted(tokens, "token")}, ${
      cost === null ? "cost unknown" : `about ${formatUsd(cost)}`
    }`;
    log("info", `${counted(replies.length, "reply", "replies")}, ${summary.refused} refused; ${usage}`);
  }
  if (summary.projected_cost_usd) {
    log("info", `all ${sample!.total} ids would cost about ${formatUsd(summary.projected_cost_usd)}`);
  }
  const isPending = ended.pending > 0 || ended.stopped instanceof BusyError;
  if (isPending) log("info", `batch jobs are pending; ${rerun} collects them later`);
  else if (unfinished > 0) {
    log("info", `${counted(unfinished, "candidate is", "candidates are")} unfinished; ${rerun} does only those`);
  }
  if (isPending || unfinished > 0) setExit(isPending ? "pending" : "incomplete");
  return summary;
}

/** A key that is rejected from the start is bad input (exit 2). One that stops working leaves the run incomplete (exit 1). */
export function throwIfStopped({ results }: Generation, { stopped }: Omit<CallsEnded, "run">): void {
  if (stopped === undefined || stopped instanceof BusyError) return;
  throw results.values().every(({ error }) => error) ? asKeyError(stopped) : stopped;
}
