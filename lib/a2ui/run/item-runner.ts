import type { Reporter } from "../../base/reporter.ts";
import { sha256 } from "../../base/sha256.ts";
import { ProviderError } from "../../providers/provider-error.ts";
import type { ModelReply, ModelRequest } from "../../providers/request.ts";
import type { LimitedModel, PaidReply } from "../../ratelimit/limited-model.ts";
import { keyOf } from "../../run/identity.ts";
import { describeDiagnostic, WHOLE_REPLY } from "../diagnostics.ts";
import type { ChosenModel } from "../models/model-chooser.ts";
import { checkExpectations } from "../prompts/check-expectations.ts";
import type { Prompt } from "../prompts/prompt.ts";
import { undeclaredSurfaceHint } from "../prompts/task.ts";
import {
  type A2uiRecord,
  attemptsBeforeRetry,
  awaitsChecks,
  type CallCost,
  type Grade,
  isRetryDue,
  isSettled,
  type Result,
  resultOf,
} from "../record.ts";
import { renderableSurfaces, RenderError } from "../render/renderable.ts";
import type { Renderer } from "../render/renderer.ts";
import type { RenderFile, ResultsFolder } from "../results/results-folder.ts";
import { validateReply, type Validation } from "../validate/validate-reply.ts";
import type { EvalItem, EvalPlan } from "./plan-eval.ts";
import { generationRequest, gradingRequest, parseGrade } from "./requests.ts";

/** The connections, files and browser that a run uses. */
export interface Services {
  callers: Map<ChosenModel, LimitedModel>;
  folder: ResultsFolder;
  renderer?: Renderer;
  reporter: Reporter;
  signal: AbortSignal;
}

/** Generates, checks, renders and grades a run's items. Every paid reply is stored before anything else is done. */
export class ItemRunner {
  /** The errors of the calls that returned no reply. */
  readonly errors: ProviderError[] = [];
  readonly #plan: EvalPlan;
  readonly #services: Services;
  readonly #results = new Map<string, Result>();
  readonly #warnedCauses = new Set<string>();

  constructor(plan: EvalPlan, services: Services) {
    this.#plan = plan;
    this.#services = services;
    for (const item of plan.items) if (item.saved) this.#results.set(keyOf(item), resultOf(item.saved));
  }

  /** The latest result of each item that has one, in the plan's order. */
  get results(): Result[] {
    return this.#plan.items.flatMap((item) => this.#results.get(keyOf(item)) ?? []);
  }

  /** Whether an item needs a first reply or a retry. A saved reply that was never checked is checked first. */
  needsReply(item: EvalItem): boolean {
    const saved = this.#results.get(keyOf(item));
    if (saved && awaitsChecks(saved)) this.recheck(item);
    const result = this.#results.get(keyOf(item));
    return typeof result?.reply !== "string" || result.awaits_retry === true;
  }

  /**
   * Requests a reply and checks it, repeating while it is invalid and has retries left. A provider's error is recorded
   * as the result. A spent budget or an interruption is thrown.
   */
  async generate(item: EvalItem, subject: ChosenModel): Promise<void> {
    const { model, id, repeat, task } = item;
    const { settings: { protocol }, system } = this.#plan;
    const blank = { kind: "a2ui" as const, id, model, repeat, protocol, prompt: task.prompt.prompt, renders: [] };
    do {
      const last = this.#results.get(keyOf(item));
      const attempts = attemptsBeforeRetry(last);
      const reply = await this.#call(subject, generationRequest(subject, system, task, attempts));
      if (reply instanceof ProviderError) {
        const fallback = attempts ? last : item.earlier && resultOf(item.earlier);
        if (!attempts) this.#record({ ...blank, outcome: "provider_error", reasons: [reply.message], reply: null });
        if (!fallback) return;
        this.#results.set(keyOf(item), fallback);
        const consequence = attempts ? "Its retry is still due" : "Its earlier reply is kept";
        return this.#warnOnce(model + reply.message, `${replyName(item)}: ${reply.message}. ${consequence}`);
      }
      const { text, truncated } = reply;
      const generation = callCost(model, reply);
      const unchecked: Result = { ...blank, ...AWAITING_CHECKS, reply: text, truncated, generation, attempts };
      this.#record(unchecked, reply);
      this.#record({ ...unchecked, ...this.#check(item, unchecked, reply.refusal) });
    } while (this.needsReply(item));
  }

  /** Checks a saved reply again. Its grade and renders are dropped unless `keepGrade` is set. */
  recheck(item: EvalItem, { keepGrade = false } = {}): void {
    const result = this.#results.get(keyOf(item));
    if (typeof result?.reply !== "string") return;
    const checked = this.#check(item, result, null);
    // A provider's refusal is stored only in the reasons, so a new check cannot restate it.
    const reasons = checked.outcome === "empty" && result.outcome === "empty" ? result.reasons : checked.reasons;
    const rechecked = { ...result, ...checked, reasons };
    if (!keepGrade) {
      this.#record({ ...rechecked, grade: null, grader_reply: null, grading: null, renders: [], render_sha256: [] });
    } else if (result.grade && checked.outcome === AWAITING_GRADE.outcome) {
      this.#record({ ...rechecked, ...gradeVerdict(result.grade) });
    } else this.#record(rechecked);
  }

  /** Renders an item's reply, writes its files, and has it graded if it still needs a grade. */
  async complete(item: EvalItem): Promise<void> {
    let result = this.#results.get(keyOf(item));
    if (!result) return;
    const { folder, reporter } = this.#services;
    const validation = validateReply(result.reply ?? "", item.task.validation);
    const files = await this.#render(item, validation);
    const renders = files.map(({ suffix }) => folder.pathOf(item, suffix));
    const render_sha256 = files.map(({ png }) => sha256(png));
    const { warnings } = validation;
    const hasChanged = JSON.stringify([renders, render_sha256, warnings]) !==
      JSON.stringify([result.renders, result.render_sha256 ?? [], result.warnings ?? []]);
    if (hasChanged) result = this.#record({ ...result, renders, render_sha256, warnings });
    await folder.writeItem(result, validation.messages, files);
    if (result.outcome === "grader_error" && this.#plan.grader) {
      result = await this.#grade(item, result, validation, files, this.#plan.grader);
      await folder.writeItem(result, validation.messages, files);
    }
    const why = result.reasons.map((reason) => `\n  ${reason}`).join("");
    const message = `${replyName(item)}: ${result.outcome}${why}`;
    if (isSettled(result) || result.awaits_retry) reporter.log("verbose", message);
    else this.#warnOnce(item.model + why, message);
  }

  /** Warns only the first time for each cause, since a problem such as a refused key fails every item the same way. */
  #warnOnce(cause: string, message: string): void {
    this.#services.reporter.log(this.#warnedCauses.has(cause) ? "verbose" : "warn", message);
    this.#warnedCauses.add(cause);
  }

  #check(item: EvalItem, { reply, truncated = false, attempts = [] }: Result, refusal: string | null) {
    const text = reply ?? "";
    const validation = validateReply(text, item.task.validation);
    const { messages, errors, warnings } = validation;
    this.#services.reporter.log("debug", `${replyName(item)}: ${text.length} characters, ${messages.length} messages`);
    this.#services.reporter.log("silly", text);
    const verdict = findFailure({ text, truncated, refusal }, validation, item.task.prompt) ??
      (this.#plan.grader ? AWAITING_GRADE : { outcome: "passed" as const, reasons: [] });
    const hint = verdict.outcome === "invalid" ? undeclaredSurfaceHint(item.task, validation) : undefined;
    if (hint) this.#warnOnce(hint, hint);
    const awaits_retry = isRetryDue(verdict.outcome, attempts.length, this.#plan.settings.repair_retries);
    return {
      outcome: verdict.outcome,
      reasons: hint ? [...verdict.reasons, hint] : verdict.reasons,
      truncated,
      messages: messages.length,
      errors,
      warnings,
      awaits_retry: awaits_retry || undefined,
    };
  }

  /** Renders a valid reply's surfaces. One that fails adds a warning to the validation, and is graded without a render. */
  async #render(item: EvalItem, { valid, surfaces, warnings }: Validation): Promise<RenderFile[]> {
    const { renderer, reporter, signal } = this.#services;
    if (!renderer || !valid) return [];
    const files: RenderFile[] = [];
    for (const { surface, suffix } of renderableSurfaces(surfaces)) {
      try {
        const { png, notices } = await renderer.render(surface, signal);
        files.push({ suffix, png });
        for (const { code, message } of notices) {
          if (!warnings.some((warning) => warning.code === code)) warnings.push({ ...WHOLE_REPLY, code, message });
          this.#warnOnce(code === "stand_in" ? message : replyName(item), `${replyName(item)}: ${message}`);
        }
      } catch (error) {
        if (!(error instanceof RenderError)) throw error;
        warnings.push({ ...WHOLE_REPLY, code: "render_failed", message: error.message });
        reporter.log("warn", `${replyName(item)}: ${error.message}`);
      }
    }
    return files;
  }

  async #grade(
    item: EvalItem,
    result: Result,
    { messages, warnings }: Validation,
    files: RenderFile[],
    grader: ChosenModel,
  ): Promise<Result> {
    const hasStandIns = warnings.some(({ code }) => code === "stand_in");
    const work = { messages, renders: files.map(({ png }) => png), hasStandIns };
    const reply = await this.#call(grader, gradingRequest(grader, this.#plan.protocol, item.task, work));
    if (reply instanceof ProviderError) return this.#record({ ...result, reasons: [reply.message] });
    this.#services.reporter.log("debug", `${replyName(item)}: the grader said ${reply.text}`);
    const grade = parseGrade(reply.text);
    const excerpt = reply.truncated ? "it was cut off" : JSON.stringify((reply.refusal ?? reply.text).slice(0, 200));
    const verdict = grade ? gradeVerdict(grade) : { reasons: [`the grader's reply holds no grade: ${excerpt}`] };
    const grading = callCost(grader.model.name, reply);
    return this.#record({ ...result, ...verdict, grade, grader_reply: reply.text, grading }, reply);
  }

  async #call(chosen: ChosenModel, request: ModelRequest): Promise<PaidReply | ProviderError> {
    try {
      return await this.#services.callers.get(chosen)!.call(request);
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      this.errors.push(error);
      return error;
    }
  }

  #record(result: Result, paid?: PaidReply): Result {
    this.#plan.run.record({ ...result, spent_usd: paid?.costUsd ?? 0 });
    this.#results.set(keyOf(result), result);
    return result;
  }
}

function replyName({ model, id, repeat }: EvalItem): string {
  return `${model}, ${id}, run ${repeat + 1}`;
}

function callCost(model: string, { usage, latencyMs, costUsd, adjusted }: PaidReply): CallCost {
  const { prompt_tokens = 0, completion_tokens = 0 } = usage ?? {};
  return {
    model,
    latency_ms: latencyMs,
    prompt_tokens,
    completion_tokens,
    cost_usd: costUsd,
    adjusted_parameters: adjusted,
  };
}

type Verdict = Pick<A2uiRecord, "outcome" | "reasons">;

/** The verdict that is stored with a new reply, before its checks. */
const AWAITING_CHECKS: Verdict = { outcome: "grader_error", reasons: ["not checked yet"] };

/** The verdict on a reply until it is graded. It remains in the store if the run ends first. */
const AWAITING_GRADE: Verdict = { outcome: "grader_error", reasons: ["not graded yet"] };

/** Returns the first failure that can be found without a grader, or null. */
function findFailure(
  { text, truncated, refusal }: Pick<ModelReply, "text" | "truncated" | "refusal">,
  validation: Validation,
  { expect }: Prompt,
): Verdict | null {
  if (truncated) return { outcome: "truncated", reasons: ["the reply was cut off at the token budget"] };
  if (text.trim() === "") {
    return { outcome: "empty", reasons: [refusal ? `refused: ${refusal}` : "the reply is empty"] };
  }
  if (!validation.valid) return { outcome: "invalid", reasons: validation.errors.map(describeDiagnostic) };
  const reasons = checkExpectations(expect, validation);
  return reasons.length > 0 ? { outcome: "checks_failed", reasons } : null;
}

function gradeVerdict({ pass, reason, issues }: Grade): Verdict {
  if (pass) return { outcome: "passed", reasons: [] };
  const reasons = [reason, ...issues.map(({ severity, issue }) => `${severity}: ${issue}`)].filter(Boolean);
  return { outcome: "graded_failed", reasons };
}
