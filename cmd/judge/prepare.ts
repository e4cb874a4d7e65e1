import { ValidationError } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { nameSome } from "../../lib/base/text.ts";
import { type AnswerOptions, resolveFormat } from "../../lib/judge/answers/format.ts";
import { EXAMPLES } from "../../lib/judge/examples.ts";
import { optionsOfJudges, planPanel } from "../../lib/judge/panel.ts";
import { readPrompt, readRequests, type RequestList, requirePrompt } from "../../lib/judge/requests.ts";
import { describeSwap } from "../../lib/judge/swap.ts";
import { answerOptions } from "../cli/answer-flags.ts";
import { consoleReporter } from "../cli/console.ts";
import { openDestination } from "../cli/destination.ts";
import { readGates } from "../cli/gates.ts";
import { interruption } from "../cli/interrupt.ts";
import type { JudgingFlags } from "./flags.ts";

export type Prepared<Flags extends JudgingFlags> = Awaited<ReturnType<typeof prepare<Flags>>>;

/** Reads the requests that the flags name and plans each judge's calls. */
export async function prepare<Flags extends JudgingFlags>(flags: Flags) {
  // A bad flag is refused before stdin is waited for, and that wait is left to a signal's default.
  const reporter = consoleReporter(flags.logLevel);
  const { model = [], rubric: _, ...rest } = flags;
  const reading = await readingOf(flags);
  const format = resolveFormat(reading);
  const each = optionsOfJudges(model, { ...rest, ...reading, reporter });
  if (format && flags.swap) reporter.log("info", describeSwap(format, flags.swapLabels));
  if (flags.swap && flags.example === "rubric") {
    throw new ValidationError("--swap would show the attempt where --example rubric says that the target is");
  }
  if (flags.bench && (flags.mode === "black" || flags.mode === "white")) {
    throw new ValidationError(`--mode ${flags.mode}: no judge is shown a ${flags.mode} image. Use zero or raw`);
  }
  if (flags.redoChanged && !flags.resume) throw new ValidationError("--redo-changed needs --resume");
  const gates = await readGates(flags, ["judge"]);
  const checks = (flags.failIf ?? flags.positiveLabel) === undefined ? undefined : await import("./check-gates.ts");
  checks?.checkGateFields(gates.list, format, each.length, flags.positiveLabel);
  const requests = await requestsOf(flags, reporter);
  checks?.checkGateLabels(gates.list, format, requests.requests, flags.positiveLabel);
  for (const caveat of requests.caveats ?? []) reporter.log("warn", caveat);
  const wantsSummary = flags.summary !== undefined && !flags.dryRun;
  const sendSummary = wantsSummary ? await openDestination("--summary", flags.summary) : undefined;
  const signal = interruption();
  const judges = await planPanel(requests, each.map((options) => ({ ...options, signal })));
  return { judges, gates, sendSummary, reporter, signal };
}

/** An example brings the type of its answer, unless the flags give another. */
async function readingOf(flags: JudgingFlags): Promise<AnswerOptions> {
  const own = await answerOptions(flags);
  if (flags.example === undefined || (own.answer ?? own.rubric) !== undefined) return own;
  const { answer, rubric } = EXAMPLES[flags.example];
  return { ...own, answer, rubric };
}

async function requestsOf(flags: JudgingFlags, reporter: Reporter): Promise<RequestList> {
  const example = flags.example && EXAMPLES[flags.example];
  const source = { ...flags, ...example && { prompt: example.prompt } };
  const list = flags.bench
    ? await (await import("./bench-pairs.ts"))
      .benchRequests(flags.bench, requirePrompt(await readPrompt(source)), { store: flags.store, reporter })
    : await readRequests(source);
  if (!example) return list;
  const unfit = list.requests.filter(({ prompt, images, error }) =>
    prompt === example.prompt && !error && images.length !== example.images
  );
  if (unfit.length > 0) {
    const ids = nameSome(unfit.map(({ id }) => id), 3);
    throw new ValidationError(
      `--example ${flags.example} asks about ${example.images} images a request, unlike ${ids}`,
    );
  }
  if (list.sharedPrompt === undefined) throw new ValidationError("--example: every request has a prompt of its own");
  // Of a target and two attempts, only the attempts change places.
  const fixed = example.images - 2;
  return { ...list, requests: list.requests.map((one) => one.prompt === example.prompt ? { ...one, fixed } : one) };
}
