import { resolve } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { lazy } from "../base/lazy.ts";
import { sha256 } from "../base/sha256.ts";
import { nameSome } from "../base/text.ts";
import { costOf, type PriceOverrides, type Pricing, pricingOf } from "../providers/prices.ts";
import { differences, type Fingerprint, hasChanged } from "../run/identity.ts";
import { type PaidListing, PaidRun, type PaidRunOptions } from "../run/paid-run.ts";
import { migrateVerdict } from "../store/migrate.ts";
import { type ItemId, timeOf } from "../store/records.ts";
import { JobBilling } from "./batch/billing.ts";
import type { ManifestOptions } from "./batch/locate-manifest.ts";
import { OtherBatches } from "./batch/other-batches.ts";
import type { Session } from "./batch/remote.ts";
import type { BatchState, ItemStatus } from "./batch/state.ts";
import { type Plan, type Task, taskInputs } from "./plan.ts";
import { JUDGE_RUN, type JudgeRecord, type JudgeResult, readAs, verdictResult } from "./record.ts";

export interface JudgeRunOptions
  extends PaidRunOptions, PriceOverrides, Pick<ManifestOptions, "outputDir" | "manifestPath"> {
  /** With `resume`, ask again for the requests whose prompt or images have changed, instead of refusing. */
  redoChanged?: boolean;
}

/** Of all the prompts in a run record, which every resume writes again. */
const MAX_PROMPT_CHARS = 4e6;

/** What a run has of a call: a result in the store, or else its state in a batch. */
export type TaskStatus = ItemStatus | { is: "kept"; result: JudgeResult };

/** One process's part in a judge run, live or by batch: what the run has paid for, and the recording of more. */
export class JudgeRun {
  readonly plan: Plan;
  readonly paid: PaidRun<JudgeRecord>;
  readonly pricing: Pricing | null;
  readonly billing: JobBilling;
  readonly others: OtherBatches;
  readonly #listing: PaidListing<Task>;
  readonly #own?: BatchState;
  readonly #options: JudgeRunOptions;
  /** The other judges of this process. */
  readonly #peers: string[];
  #kept = new Map<Task, JudgeRecord>();
  #hasBegun = false;

  /** @param own the manifest that `judge-batch` submits from */
  constructor(plan: Plan, baseUrl: string, options: JudgeRunOptions, own?: BatchState) {
    const { settings, shard, tasks, pinned, about, sharedPrompt } = plan;
    const texts = [...new Set(tasks.map(({ request }) => request.prompt))];
    const prompts = texts.map(sha256).sort();
    let room = MAX_PROMPT_CHARS;
    const hashes = { prompts_sha256: sha256(prompts.join()), prompt_sha256: sharedPrompt && sha256(sharedPrompt) };
    this.plan = plan;
    this.pricing = pricingOf(settings.model, options, own !== undefined);
    this.paid = new PaidRun(JUDGE_RUN, options);
    this.billing = new JobBilling(this.paid, plan, pricingOf(settings.model, options, true));
    this.others = new OtherBatches(plan, baseUrl, this.paid, options, own);
    this.#listing = {
      shard,
      items: tasks,
      settings: { ...pinned, base_url: baseUrl, ...hashes },
      ...about,
      prompts: texts.filter(({ length }) => (room -= length) >= 0),
      manifest: own && resolve(own.path),
    };
    this.#own = own;
    this.#options = options;
    this.#peers = options.panel?.filter((name) => name !== settings.model.name) ?? [];
  }

  /**
   * Reads the store and the run's batches. With `claim`, no other process buys these calls until `paid.release`.
   * Throws a ValidationError if the run holds results of other prompts, images or settings.
   */
  async read({ claim }: { claim: boolean }): Promise<void> {
    const { paid, plan: { tasks } } = this;
    await (claim ? paid.claim(tasks) : paid.read());
    await this.others.read();
    if (!this.#hasBegun) {
      this.#refuseAlias();
      const elsewhere = [...this.others.unrecorded(), ...this.#editedInOtherShards()];
      const hint = (changed: { settings: string[]; inputs: boolean }) =>
        changed.settings.includes("model")
          ? "choose another --run. To add a judge, give --model for both"
          : changed.inputs && changed.settings.length === 0
          ? "choose another --run, or pass --resume --redo-changed to ask again for those alone"
          : undefined;
      const redoes = this.#options.redoChanged
        ? () => true
        : this.plan.about.follows !== undefined
        ? (before: Fingerprint, now: Fingerprint) => before.prompt === now.prompt
        : undefined;
      this.#kept = paid.reconcile(this.#listing, { inputsOf: taskInputs, elsewhere, restarts: true, redoes, hint });
      this.#followSamples();
    } else if (this.#options.resume) {
      for (const task of tasks) {
        const reply = paid.reply(task);
        if (reply && differences(JUDGE_RUN.paid!.inputs(reply), taskInputs(task)).length === 0) {
          this.#kept.set(task, reply);
        }
      }
    }
  }

  begin(): void {
    this.paid.warnOfRepeats(this.due());
    this.#warnOfAbsentJudges();
    this.paid.begin(
      this.#listing,
      ({ usage }) =>
        (usage?.total_tokens ? this.pricing?.cost(usage) : this.pricing?.ceiling(this.billing.largest())) ?? 0,
    );
    this.#hasBegun = true;
    this.bill();
  }

  /** Brings the ledger up to date with the run's jobs. */
  bill(): void {
    // Another judge of the panel posts its own jobs, at its own prices.
    const others = this.others.ofRun.filter(({ manifest: { settings } }) =>
      !this.paid.runRecords.some((plan) =>
        this.#peers.includes(plan.settings.model as string) && plan.settings.model_id === settings.model_id &&
        plan.settings.provider === settings.provider
      )
    );
    for (const batch of [...this.#own ? [this.#own] : [], ...others]) this.billing.update(batch);
  }

  /** Where each call stands now. */
  statuses(): (task: Task) => TaskStatus {
    const [own, others] = [this.#own?.statuses(), this.others.statuses()];
    return (task) => {
      const kept = this.#kept.get(task);
      if (kept) return { is: "kept", result: resultIn(kept, task) };
      const status = own?.(task) ?? { is: "unsent" };
      return status.is === "answered" || status.is === "pending" ? status : others(task) ?? status;
    };
  }

  /** The other batches in which any of the calls waits. */
  waitedFor(): BatchState[] {
    return this.others.waitedFor(lazy(() => {
      const statusOf = this.statuses();
      return this.plan.tasks.filter((task) => statusOf(task).is === "pending");
    }));
  }

  async collectOthers(session: Omit<Session, "batch">): Promise<void> {
    const waited = this.waitedFor();
    if (waited.length > 0) await this.others.collect(waited, session);
    this.bill();
  }

  /** How many calls are had from other batches. */
  borrowed(): number {
    const [own, statusOf] = [this.#own?.statuses(), this.statuses()];
    return this.plan.tasks.filter((task) =>
      ["answered", "pending"].includes(statusOf(task).is) && statusOf(task).is !== own?.(task).is
    ).length;
  }

  /** The calls that nothing has been paid for. */
  due(): Task[] {
    const statusOf = this.statuses();
    return this.plan.tasks.filter((task) => ["unsent", "failed"].includes(statusOf(task).is));
  }

  /** The results that need no call, in request order. A reply stands even if its images are gone. */
  results(): Map<Task, JudgeResult> {
    const statusOf = this.statuses();
    return new Map(this.plan.tasks.flatMap((task): [Task, JudgeResult][] => {
      const status = statusOf(task);
      if (status.is === "kept") return [[task, status.result]];
      if (status.is !== "answered") return [];
      const hashes = task.hashes.includes(undefined)
        ? status.hashes ?? this.paid.reply(task)?.image_sha256 ?? []
        : task.hashes;
      return [[task, verdictResult({ ...task, hashes }, status.reply, costOf(this.billing.pricing, status.reply))]];
    }));
  }

  /** Records a result. One that `isOld` is left out if the store has it as it is. */
  save({ request }: Task, result: JudgeResult, { isOld = false } = {}): void {
    const images = request.images.map((path) => resolve(path));
    // Both are named even if undefined, so that a stored record that has them is seen to differ.
    const typed = { value: result.value, answer_format: this.plan.format?.stored };
    const record = { ...result, ...typed, images };
    if (isOld) this.paid.restore(record);
    else this.paid.record(record);
  }

  /** Under `--bench`, withdraws the samples that are gone, and keeps the verdict of a candidate whose number has changed. */
  #followSamples(): void {
    const { paid, plan: { tasks, allIds, pinned, about: { follows } } } = this;
    if (follows === undefined) return;
    const listed = paid.runRecords.filter((plan) => plan.follows === follows).flatMap(({ items }) =>
      items.map(({ id }) => id)
    );
    const gone = [...new Set(listed)].filter((id) => !allIds.has(id));
    if (gone.length > 0) this.#listing.withdraws = gone;
    if (!this.#options.resume) return;

    const today = JUDGE_RUN.pinned(this.#listing.settings);
    const replies = paid.replies().filter(({ value, runRecord }) =>
      value.model === pinned.model && runRecord && differences(JUDGE_RUN.pinned(runRecord.settings), today).length === 0
    );
    const callOf = (sample: unknown, repeat = 0, inputs: Fingerprint) => JSON.stringify([sample, repeat, inputs]);
    const byCall = groupBy(
      replies.map(({ value }) => value),
      (reply) => callOf(reply.meta.sample, reply.repeat, JUDGE_RUN.paid!.inputs(reply)),
    );
    const taken = new Set(this.#kept.values());
    for (const task of tasks.filter((task) => !task.error && !this.#kept.has(task))) {
      // Two candidates with one picture are still two calls.
      const moved = byCall.get(callOf(task.request.meta.sample, task.repeat, taskInputs(task)))
        ?.findLast((reply) => reply.id !== task.id && !taken.has(reply));
      if (!moved) continue;
      taken.add(moved);
      this.#kept.set(task, { ...moved, id: task.id });
    }
  }

  #warnOfAbsentJudges(): void {
    const { panel = [], reporter } = this.#options;
    if (panel.length < 2 || panel[0] !== this.plan.settings.model.name) return;
    const absent = new Set(
      this.paid.runRecords.map(({ settings }) => `${settings.model}`).filter((one) => !panel.includes(one)),
    );
    if (absent.size === 0) return;
    reporter?.log(
      "warn",
      `the run also has ${nameSome([...absent])}, which the panel of \`uieval stats\` counts, and this one does not`,
    );
  }

  /** Under another name, a judge that the run has would be bought again, and vote twice. */
  #refuseAlias(): void {
    const { name, provider, id } = this.plan.settings.model;
    const known = this.paid.runRecords.map(({ settings }) => settings);
    if (this.#peers.length === 0 || known.some(({ model }) => model === name)) return;
    const alias = known.find((settings) => settings.provider === provider && settings.model_id === id);
    if (alias) throw new ValidationError(`the run ${this.paid.name} has ${name} as ${alias.model}: use that name`);
  }

  #editedInOtherShards(): (ItemId & { edited: true })[] {
    return this.plan.elsewhere.flatMap(({ id, images }) => {
      const item = { id, model: this.plan.settings.model.name };
      const reply = this.paid.reply(item);
      const isEdited = images.length !== (reply?.image_sha256 ?? images).length ||
        images.some((path, i) =>
          reply?.image_sha256?.[i] &&
          hasChanged(path, reply.image_sha256[i], reply.images?.[i] === resolve(path) ? timeOf(reply) : 0)
        );
      return isEdited ? { ...item, edited: true as const } : [];
    });
  }
}

function resultIn(record: JudgeRecord, task: Task): JudgeResult {
  const { v: _v, kind: _kind, run: _run, at: _at, ...stored } = migrateVerdict(record);
  const { images: _images, answer_format: _format, ...result } = stored;
  return readAs(task, { ...result, meta: task.request.meta } as JudgeResult);
}
