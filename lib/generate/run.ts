import { UievalError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { sha256 } from "../base/sha256.ts";
import type { BatchState } from "../calls/batch/state.ts";
import { type Call, type CallOutcome, isImage, partText } from "../calls/call.ts";
import { CallRun, type CallRunOptions } from "../calls/call-run.ts";
import type { Changes, PaidListing, ReconcileOptions } from "../run/paid-run.ts";
import type { GeneratePlan } from "./plan.ts";
import { GENERATE_RUN, type Generated, type GenerateRecord, readReply } from "./record.ts";
import type { Task } from "./tasks.ts";

export interface GenerateCall extends Call, Pick<Generated, "feedback"> {
  round: number;
  task: Task;
}

/** One process's calls for one round. */
export class RoundRun extends CallRun<GeneratePlan, GenerateRecord, Generated> {
  readonly words: { activity: string; result: string; results: string };

  constructor(plan: GeneratePlan, baseUrl: string, options: CallRunOptions, batch?: BatchState) {
    super(GENERATE_RUN, plan, baseUrl, options, batch);
    const round = plan.calls[0]?.round;
    this.words = round
      ? {
        activity: `revising, round ${round}`,
        result: `reply of round ${round}`,
        results: `replies of round ${round}`,
      }
      : { activity: "generating", result: "reply", results: "replies" };
  }

  newResult(call: GenerateCall, outcome: CallOutcome): Generated {
    const { id, model, repeat, round, task, feedback } = call;
    const answer = outcome.error ? undefined : outcome;
    const text = answer && (answer.reply.text || (answer.reply.refusal ?? ""));
    return {
      id,
      model,
      repeat,
      round,
      reply: text,
      reply_sha256: text === undefined ? undefined : sha256(text),
      truncated: answer?.reply.truncated ?? false,
      refused: answer !== undefined && answer.reply.refusal !== null,
      usage: answer?.reply.usage ? { ...answer.reply.usage } : null,
      cost_usd: answer?.costUsd ?? null,
      response_model: answer?.reply.responseModel ?? null,
      prompt_sha256: sha256(call.parts.map((part) => isImage(part) ? "" : partText(part)).join("")),
      inputs_sha256: call.promptHash,
      image_sha256: call.imageHashes as string[],
      gt_sha256: task.gtHash,
      fields_sha256: task.fieldsHash,
      feedback,
      meta: task.fields,
      error: outcome.error ? { code: outcome.error.code, message: outcome.error.message } : null,
    };
  }

  protected storedResult(
    _: GenerateCall,
    { v: _v, kind: _kind, run: _run, at: _at, ...result }: GenerateRecord,
  ): Generated {
    return result;
  }

  /** Also replaces the result's `reply` with its `place` in the store. */
  save(call: GenerateCall, result: Generated): void {
    const { place, ...record } = result;
    const current = this.paid.saved(call) as Generated | undefined;
    const isStored = place !== undefined && current?.place === place;
    if (isStored && current.gt_sha256 === call.task.gtHash) return;
    const reply = result.error ? undefined : readReply(result);
    result.place = this.paid.record({ ...record, reply, gt_sha256: call.task.gtHash });
    result.gt_sha256 = call.task.gtHash;
    result.reply = undefined;
  }

  override begin(): void {
    // A revision that was found in the store is planned without its feedback, and must never be sent like that.
    if (this.due().some(({ round, feedback }) => round > 0 && !feedback)) {
      throw new UievalError(`another process has changed the run ${this.paid.name}: run this command again`);
    }
    super.begin();
  }

  protected reconcile(listing: PaidListing<GenerateCall>, options: ReconcileOptions<GenerateCall>): void {
    this.kept = this.paid.reconcile(listing, { ...options, mayChangeUnpaid: true, hint });
    // If rows were renamed or renumbered, a reply to the same inputs is in the run under its old id.
    const used = new Set(this.kept.values());
    const spare = this.paid.replies().map(({ value }) => value)
      .filter((reply) => !used.has(reply) && !this.plan.otherIds.has(reply.id));
    const byInputs = groupBy(spare, (reply) => JSON.stringify([reply.repeat, reply.inputs_sha256, reply.image_sha256]));
    for (const call of listing.items.filter((call) => !this.kept.has(call))) {
      const moved = byInputs.get(JSON.stringify([call.repeat, call.promptHash, call.imageHashes]))
        ?.findLast((reply) => reply.round === call.round && !used.has(reply));
      if (!moved) continue;
      used.add(moved);
      this.kept.set(call, { ...moved, id: call.id, meta: call.task.fields });
    }
  }
}

function hint({ settings, inputs }: Changes): string | undefined {
  if (inputs && settings.length === 0) {
    return "choose another --run, or pass --redo-changed to request only those again";
  }
  if (settings.includes("temperature")) {
    return "choose another --run. The default temperature depends on whether --repeat is given; --temperature overrides it";
  }
}
