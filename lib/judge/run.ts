import { resolve } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { listNames } from "../base/text.ts";
import type { BatchState } from "../calls/batch/state.ts";
import { callInputs, type CallOutcome } from "../calls/call.ts";
import { CallRun, type CallRunOptions } from "../calls/call-run.ts";
import { differences, type Fingerprint, hasChanged } from "../run/identity.ts";
import type { Changes, PaidListing, ReconcileOptions } from "../run/paid-run.ts";
import { migrateVerdict } from "../store/migrate.ts";
import { type ItemId, timeOf } from "../store/records.ts";
import type { JudgeCall, Plan } from "./plan.ts";
import { JUDGE_RUN, type JudgeRecord, type JudgeResult, judgeResult, reparsed } from "./record.ts";

/** One process's calls to one judge. */
export class JudgeRun extends CallRun<Plan, JudgeRecord, JudgeResult> {
  readonly words = { activity: "judging", result: "verdict", results: "verdicts" };

  constructor(plan: Plan, baseUrl: string, options: CallRunOptions, batch?: BatchState) {
    super(JUDGE_RUN, plan, baseUrl, options, batch);
  }

  newResult(call: JudgeCall, outcome: CallOutcome): JudgeResult {
    // Manifests of uieval 0.1 have no hashes of single images, so for an image that is gone only the store has one.
    const stored = !outcome.error && call.imageHashes.includes(undefined) && this.paid.reply(call)?.image_sha256;
    return judgeResult(stored ? { ...call, imageHashes: stored } : call, outcome);
  }

  protected storedResult(call: JudgeCall, record: JudgeRecord): JudgeResult {
    const { v: _v, kind: _kind, run: _run, at: _at, ...stored } = migrateVerdict(record);
    const { images: _images, answer_format: _format, ...result } = stored;
    return reparsed(call, { ...result, meta: call.request.meta } as JudgeResult);
  }

  save({ request }: JudgeCall, result: JudgeResult, { isOld = false } = {}): void {
    const images = request.images.map((path) => resolve(path));
    // Both keys are present even if undefined, so that `restore` notices a stored record that has them.
    const record = { ...result, value: result.value, answer_format: this.plan.format?.stored, images };
    if (isOld) this.paid.restore(record);
    else this.paid.record(record);
  }

  override begin(): void {
    this.#warnOfAbsentJudges();
    super.begin();
  }

  protected reconcile(listing: PaidListing<JudgeCall>, options: ReconcileOptions<JudgeCall>): void {
    this.#refuseAlias();
    // Under `--bench`, a sample that was scored again has new images or code, and is judged again without `--redo-changed`.
    // A change to the shared prompt or template is still refused, as a changed setting.
    this.kept = this.paid.reconcile(listing, {
      ...options,
      elsewhere: [...options.elsewhere ?? [], ...this.#editedInOtherShards()],
      mayRestart: true,
      redoes: options.redoes ?? (listing.follows === undefined ? undefined : () => true),
      hint: hintFor,
    });
    if (listing.follows === undefined) return;
    this.#withdrawRemovedSamples();
    if (this.options.resume) this.#keepRenumberedCandidates();
  }

  /** Under `--bench`, takes the samples that the bench run no longer has out of this run. */
  #withdrawRemovedSamples(): void {
    const runRecords = this.paid.runRecords.filter(({ follows }) => follows === this.listing.follows);
    const listed = new Set(runRecords.flatMap(({ items }) => items.map(({ id }) => id)));
    const removed = [...listed].filter((id) => !this.plan.allIds.has(id));
    if (removed.length > 0) this.listing.withdraws = removed;
  }

  /** Under `--bench`, reuses the verdict on a candidate whose image is the same but whose number has changed. */
  #keepRenumberedCandidates(): void {
    const { calls, settings: { model } } = this.plan;
    const pinned = JUDGE_RUN.pinned(this.listing.settings);
    const replies = this.paid.replies().filter(({ value, runRecord }) =>
      value.model === model.name && runRecord && differences(JUDGE_RUN.pinned(runRecord.settings), pinned).length === 0
    );
    const callKey = (sample: unknown, repeat = 0, inputs: Fingerprint) => JSON.stringify([sample, repeat, inputs]);
    const byCall = groupBy(
      replies.map(({ value }) => value),
      (reply) => callKey(reply.meta.sample, reply.repeat, JUDGE_RUN.paid!.inputs(reply)),
    );
    // Each reply is used once: two candidates with the same image are still two calls.
    const used = new Set(this.kept.values());
    for (const call of calls.filter((call) => !call.error && !this.kept.has(call))) {
      const moved = byCall.get(callKey(call.request.meta.sample, call.repeat, callInputs(call)))
        ?.findLast((reply) => reply.id !== call.id && !used.has(reply));
      if (!moved) continue;
      used.add(moved);
      this.kept.set(call, { ...moved, id: call.id });
    }
  }

  #warnOfAbsentJudges(): void {
    const { panel = [], reporter } = this.options;
    if (panel.length < 2 || panel[0] !== this.plan.settings.model.name) return;
    const stored = new Set(this.paid.runRecords.map(({ settings }) => `${settings.model}`));
    const absent = [...stored].filter((model) => !panel.includes(model));
    if (absent.length === 0) return;
    const effect = "`uieval stats` counts those verdicts in the panel, but this command does not";
    reporter?.log("warn", `the run also has ${listNames(absent)}. ${effect}`);
  }

  /** Refuses a second name for a judge that the run has, because the judge would be paid again and would vote twice. */
  #refuseAlias(): void {
    const { name, provider, id } = this.plan.settings.model;
    const known = this.paid.runRecords.map(({ settings }) => settings);
    if (this.peers.length === 0 || known.some(({ model }) => model === name)) return;
    const alias = known.find((settings) => settings.provider === provider && settings.model_id === id);
    if (alias) throw new ValidationError(`the run ${this.paid.name} has ${name} as ${alias.model}: use that name`);
  }

  /** Returns the other shards' requests whose images have changed since they were judged. */
  #editedInOtherShards(): (ItemId & { edited: true })[] {
    return this.plan.inOtherShards.flatMap(({ id, images }) => {
      const item = { id, model: this.plan.settings.model.name };
      const reply = this.paid.reply(item);
      const hashes = reply?.image_sha256;
      if (!hashes) return [];
      const isEdited = images.length !== hashes.length ||
        images.some((path, i) => hasChanged(path, hashes[i], reply.images?.[i] === resolve(path) ? timeOf(reply) : 0));
      return isEdited ? { ...item, edited: true as const } : [];
    });
  }
}

function hintFor({ settings, inputs }: Changes): string | undefined {
  if (settings.includes("model")) return "choose another --run. To add a judge, give --model for both";
  if (inputs && settings.length === 0) {
    return "choose another --run, or pass --resume --redo-changed to request only those again";
  }
}
