import { ValidationError } from "../../lib/base/errors.ts";
import type { Reporter } from "../../lib/base/reporter.ts";
import { listNames } from "../../lib/base/text.ts";
import { templateNames } from "../../lib/calls/template.ts";
import { type AnswerOptions, resolveFormat } from "../../lib/judge/answers/format.ts";
import { EXAMPLES } from "../../lib/judge/examples.ts";
import { planPanel, resolveJudgeOptions } from "../../lib/judge/panel.ts";
import {
  type JudgeRequest,
  readPrompt,
  readRequests,
  type RequestList,
  requirePrompt,
} from "../../lib/judge/requests.ts";
import { describeSwap } from "../../lib/judge/swap.ts";
import { withTemplate } from "../../lib/judge/template.ts";
import { answerOptions } from "../cli/answer-flags.ts";
import { consoleReporter } from "../cli/console.ts";
import { openDestination } from "../cli/destination.ts";
import { readGates } from "../cli/gates.ts";
import { interruption } from "../cli/interrupt.ts";
import type { JudgingFlags } from "./flags.ts";

export type Prepared<Flags extends JudgingFlags> = Awaited<ReturnType<typeof prepare<Flags>>>;

/** Reads the requests that the flags name and plans each judge's calls. */
export async function prepare<Flags extends JudgingFlags>(flags: Flags) {
  // Flags are checked before stdin is read. Signals are taken over after that, so Ctrl-C ends the wait for stdin at once.
  const reporter = consoleReporter(flags.logLevel);
  const { model = [], rubric: _, ...rest } = flags;
  const reading = await resolveAnswerOptions(flags);
  const format = resolveFormat(reading);
  const judgeOptions = resolveJudgeOptions(model, { ...rest, ...reading, reporter });
  if (format && flags.swap) reporter.log("info", describeSwap(format, flags.swapLabels));
  if (flags.swap && flags.example === "rubric") {
    throw new ValidationError(
      "--swap can't be used with --example rubric, whose prompt says that the target is the first image",
    );
  }
  if (flags.bench && (flags.mode === "black" || flags.mode === "white")) {
    throw new ValidationError(`--mode ${flags.mode}: no judge is shown a ${flags.mode} image. Use zero or raw`);
  }
  if (flags.redoChanged && !flags.resume) throw new ValidationError("--redo-changed needs --resume");
  const gates = await readGates(flags, ["judge"]);
  const checks = (flags.failIf ?? flags.positiveLabel) === undefined ? undefined : await import("./check-gates.ts");
  checks?.checkGateFields(gates.list, format, judgeOptions.length, flags.positiveLabel);
  const requests = await loadRequests(flags, reporter);
  checks?.checkGateLabels(gates.list, format, requests.requests, flags.positiveLabel);
  for (const caveat of requests.caveats ?? []) reporter.log("warn", caveat);
  const wantsSummary = flags.summary !== undefined && !flags.dryRun;
  const sendSummary = wantsSummary ? await openDestination("--summary", flags.summary) : undefined;
  const signal = interruption();
  const judges = await planPanel(requests, judgeOptions.map((options) => ({ ...options, signal })));
  return { judges, gates, sendSummary, reporter, signal };
}

/** A built-in prompt has its own answer type, which applies unless the flags give another. */
async function resolveAnswerOptions(flags: JudgingFlags): Promise<AnswerOptions> {
  const given = await answerOptions(flags);
  if (flags.example === undefined || (given.answer ?? given.rubric) !== undefined) return given;
  const { answer, rubric } = EXAMPLES[flags.example];
  return { ...given, answer, rubric };
}

async function loadTemplated(flags: JudgingFlags, path: string, reporter: Reporter): Promise<RequestList> {
  const template = requirePrompt(await readPrompt({ promptFile: path }));
  if (flags.bench) {
    const { benchRequests } = await import("./bench-pairs.ts");
    return await benchRequests(flags.bench, template, { store: flags.store, reporter, isTemplate: true });
  }
  const list = await readRequests({ ...flags, prompt: template });
  // A request's own prompt is one more field.
  const valuesOf = ({ id, prompt, meta }: JudgeRequest) => ({ id, ...prompt !== template && { prompt }, ...meta });
  if (!templateNames(template).includes("prompt") && list.requests.some(({ prompt }) => prompt !== template)) {
    reporter.log("warn", "the requests' own prompts are not sent, since the template does not use {{prompt}}");
  }
  return withTemplate(list, template, valuesOf, reporter);
}

async function loadRequests(flags: JudgingFlags, reporter: Reporter): Promise<RequestList> {
  if (flags.template !== undefined) return await loadTemplated(flags, flags.template, reporter);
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
    const ids = listNames(unfit.map(({ id }) => id), 3);
    throw new ValidationError(
      `--example ${flags.example} asks about ${example.images} images a request, unlike ${ids}`,
    );
  }
  if (list.sharedPrompt === undefined) throw new ValidationError("--example: every request has a prompt of its own");
  // With a target and two attempts, --swap exchanges only the attempts.
  const fixed = example.images - 2;
  return {
    ...list,
    requests: list.requests.map((request) => request.prompt === example.prompt ? { ...request, fixed } : request),
  };
}
