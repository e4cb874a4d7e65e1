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
  type CallCost,
  type Grade,
  isRetryDue,
  isSettled,
  type Result,
  resultOf,
} from "../record.ts";
import { picturesOf, RenderError } from "../render/pictures.ts";
import type { Renderer } from "../render/renderer.ts";
import type { Picture, ResultsFolder } from "../results/results-folder.ts";
import { validateReply, type Validation } from "../validate/validate-reply.ts";
import type { EvalItem, EvalPlan } from "./plan-eval.ts";
import { generationRequest, gradingRequest, parseGrade } from "./requests.ts";

/** What a run has open. */
export interface Services {
  callers: Map<ChosenModel, LimitedModel>;
  folder: ResultsFolder;
  renderer?: Renderer;
  reporter: Reporter;
  signal: AbortSignal;
}

/** Takes items through their stages. Whatever was paid for is in the store before anything else is done. */
export class ItemRunner {
  /** The errors of the calls that brought no reply. */
  readonly errors: ProviderError[] = [];
  readonly #plan: EvalPlan;
  readonly #services: Services;
  readonly #results = new Map<string, Result>();
  readonly #warnedOf = new Set<string>();

  constructor(plan: EvalPlan, services: Services) {
    this.#plan = plan;
    this.#services = services;
    for (const item of plan.items) if (item.saved) this.#results.set(keyOf(item), resultOf(item.saved));
  }

  /** The latest result of each item that has one, in the plan's order. */
  get results(): Result[] {
    return this.#plan.items.flatMap((item) => this.#results.get(keyOf(item)) ?? []);
  }

  /** Whether an item has a reply to buy: its first, or another after an invalid one. */
  needsReply(item: EvalItem): boolean {
    if (this.#results.get(keyOf(item))?.reasons[0] === AWAITING_CHECKS.reasons[0]) this.recheck(item);
    const result = this.#results.get(keyOf(item));
    return typeof result?.reply !== "string" || result.awaits_retry === true;
  }

  /**
   * Buys a reply and checks it, and again while it is invalid and has retries left. A provider's error is a result; a
   * spent budget or an interruption is thrown.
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
        const stands = attempts ? last : item.earlier && resultOf(item.earlier);
        if (!attempts) this.#record({ ...blank, outcome: "provider_error", reasons: [reply.message], reply: null });
        if (!stands) return;
        this.#results.set(keyOf(item), stands);
        const sequel = attempts ? "Its retry is still due" : "Its earlier reply stands";
        return this.#warnOnce(model + reply.message, `${replyName(item)}: ${reply.message}. ${sequel}`);
      }
      const { text, truncated } = reply;
      const generation = callCost(model, reply);
      const bought = this.#record(
        { ...blank, ...AWAITING_CHECKS, reply: text, truncated, generation, attempts },
        reply,
      );
      this.#record({ ...bought, ...this.#check(item, bought, reply.refusal) });
    } while (this.needsReply(item));
  }

  /** Checks a saved reply again. Its grade and pictures are forgotten, unless `keepGrade` says that they still hold. */
  recheck(item: EvalItem, { keepGrade = false } = {}): void {
    const result = this.#results.get(keyOf(item));
    if (typeof result?.reply !== "string") return;
    const checked = this.#check(item, result, null);
    const reasons = checked.outcome === "empty" && result.outcome === "empty" ? result.reasons : checked.reasons;
    const rechecked = { ...result, ...checked, reasons };
    if (!keepGrade) {
      this.#record({ ...rechecked, grade: null, grader_reply: null, grading: null, renders: [], render_sha256: [] });
    } else if (result.grade && checked.outcome === AWAITING_GRADE.outcome) {
      this.#record({ ...rechecked, ...gradeVerdict(result.grade) });
    } else this.#record(rechecked);
  }

  /** Draws an item's reply, writes its files, and has it graded if it awaits that. */
  async complete(item: EvalItem): Promise<void> {
    let result = this.#results.get(keyOf(item));
    if (!result) return;
    const { folder, reporter } = this.#services;
    const validation = validateReply(result.reply ?? "", item.task.validation);
    const pictures = await this.#draw(item, validation);
    const renders = pictures.map(({ suffix }) => folder.pathOf(item, suffix));
    const drawn = { renders, render_sha256: pictures.map(({ png }) => sha256(png)), warnings: validation.warnings };
    const changed = JSON.stringify([renders, drawn.render_sha256, drawn.warnings]) !==
      JSON.stringify([result.renders, result.render_sha256 ?? [], result.warnings ?? []]);
    if (changed) result = this.#record({ ...result, ...drawn });
    await folder.writeItem(result, validation.messages, pictures);
    if (result.outcome === "grader_error" && this.#plan.grader) {
      result = await this.#grade(item, result, validation, pictures, this.#plan.grader);
      await folder.writeItem(result, validation.messages, pictures);
    }
    const why = result.reasons.map((reason) => `\n  ${reason}`).join("");
    const told = `${replyName(item)}: ${result.outcome}${why}`;
    if (isSettled(result) || result.awaits_retry) reporter.log("verbose", told);
    else this.#warnOnce(item.model + why, told);
  }

  /** A refused key fails every item alike, and is worth one warning. */
  #warnOnce(cause: string, message: string): void {
    this.#services.reporter.log(this.#warnedOf.has(cause) ? "verbose" : "warn", message);
    this.#warnedOf.add(cause);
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

  /** A surface that cannot be drawn adds a warning to `validation`, and is graded by its messages alone. */
  async #draw(item: EvalItem, { valid, surfaces, warnings }: Validation): Promise<Picture[]> {
    const { renderer, reporter, signal } = this.#services;
    const pictures: Picture[] = [];
    if (!renderer || !valid) return pictures;
    for (const { surface, suffix } of picturesOf(surfaces)) {
      try {
        const { png, notices } = await renderer.render(surface, signal);
        pictures.push({ suffix, png });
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
    return pictures;
  }

  async #grade(
    item: EvalItem,
    result: Result,
    { messages, warnings }: Validation,
    pictures: Picture[],
    grader: ChosenModel,
  ): Promise<Result> {
    const hasStandIns = warnings.some(({ code }) => code === "stand_in");
    const work = { messages, pictures: pictures.map(({ png }) => png), hasStandIns };
    const reply = await this.#call(grader, gradingRequest(grader, this.#plan.protocol, item.task, work));
    if (reply instanceof ProviderError) return this.#record({ ...result, reasons: [reply.message] });
    this.#services.reporter.log("debug", `${replyName(item)}: the grader said ${reply.text}`);
    const grade = parseGrade(reply.text);
    const said = reply.truncated ? "it was cut off" : JSON.stringify((reply.refusal ?? reply.text).slice(0, 200));
    const verdict = grade ? gradeVerdict(grade) : { reasons: [`the grader's reply holds no grade: ${said}`] };
    return this.#record({
      ...result,
      ...verdict,
      grade,
      grader_reply: reply.text,
      grading: callCost(grader.model.name, reply),
    }, reply);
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

const AWAITING_CHECKS: Verdict = { outcome: "grader_error", reasons: ["not checked yet"] };

/** The verdict on a reply until its grade comes, and for good if the run ends first. */
const AWAITING_GRADE: Verdict = { outcome: "grader_error", reasons: ["not graded yet"] };

/** How a reply fails, as far as can be told without a grader; null if it does not. */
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
