import { resolve } from "node:path";
import { lazy } from "../../base/lazy.ts";
import { differences } from "../../run/identity.ts";
import { BusyError } from "../../run/lock.ts";
import type { PaidRun } from "../../run/paid-run.ts";
import type { ItemId, ResultRecord } from "../../store/records.ts";
import type { Call } from "../call.ts";
import type { CallPlan, CallRunOptions } from "../call-run.ts";
import { comparableSettings, pinSettings } from "../settings.ts";
import { advanceJob, applyManualFixes } from "./jobs.ts";
import { byKey, type Contents, contentsOf, defaultManifests } from "./locate-manifest.ts";
import { hasSameInputs, isOpen, keyOfCall, lockManifest, readManifest } from "./manifest.ts";
import type { Session } from "./remote.ts";
import { BatchState, type BatchStatus } from "./state.ts";

/**
 * The batches other than this process's own that may hold its calls: the batches of its run, and batches with the same
 * settings in the default folder. A call that is pending in one of them is never sent again.
 */
export class OtherBatches {
  readonly #plan: CallPlan;
  readonly #contents: () => Contents;
  readonly #paid: PaidRun<ResultRecord>;
  readonly #options: CallRunOptions;
  readonly #ourBatch?: BatchState;
  /** The paths of the batches in which one of our calls has been seen pending. */
  readonly #awaited = new Set<string>();
  #batches: { batch: BatchState; isOfRun: boolean }[] = [];

  constructor(
    plan: CallPlan,
    baseUrl: string,
    paid: PaidRun<ResultRecord>,
    options: CallRunOptions,
    ourBatch?: BatchState,
  ) {
    this.#plan = plan;
    this.#contents = lazy(() => contentsOf(plan, baseUrl));
    this.#paid = paid;
    this.#options = options;
    this.#ourBatch = ourBatch;
  }

  get ofRun(): BatchState[] {
    return this.#batches.filter(({ isOfRun }) => isOfRun).map(({ batch }) => batch);
  }

  async read(): Promise<void> {
    const { outputDir, manifestPath, reporter } = this.#options;
    const recorded = new Set(this.#paid.runRecords.flatMap(({ manifest }) => manifest ?? []));
    const beside = manifestPath === undefined ? await defaultManifests(this.#contents, outputDir) : [];
    const paths = new Set([...recorded, ...beside.map((path) => resolve(path))]);
    if (this.#ourBatch) paths.delete(resolve(this.#ourBatch.path));
    this.#batches = [];
    for (const path of paths) {
      const manifest = await readManifest(path).catch((error) => {
        if (recorded.has(path)) throw error;
        reporter?.log("warn", `${path} is damaged, so any calls that it holds may be paid for again`);
      });
      const isOfRun = recorded.has(path) || manifest?.run === this.#paid.name;
      if (!manifest || !(isOfRun || this.#ourBatch || manifest.jobs.some(isOpen))) continue;
      this.#batches.push({ batch: await BatchState.open(path, manifest), isOfRun });
    }
    for (const { path } of this.awaitedBy(() => this.#plan.calls)) this.#awaited.add(path);
  }

  /** Returns a function that finds a call's answer or pending state. A live run uses only batches that it resumes or awaited. */
  statuses(): (call: Call) => BatchStatus | undefined {
    const lookUps = this.#usable().filter(({ batch, isOfRun }) =>
      this.#ourBatch || isOfRun && this.#options.resume || this.#awaited.has(batch.path)
    )
      .map(({ batch }) => batch.statuses());
    return (call) => {
      const statuses = lookUps.map((statusOf) => statusOf(call));
      return statuses.find(({ is }) => is === "answered") ?? statuses.find(({ is }) => is === "pending");
    };
  }

  /** Returns the batches in which any of these calls is pending. */
  awaitedBy(calls: () => readonly Call[]): BatchState[] {
    return this.#usable().map(({ batch }) => batch).filter((batch) => {
      const statusOf = batch.openJobs.length > 0 && batch.statuses();
      return statusOf && calls().some((call) => statusOf(call).is === "pending");
    });
  }

  /** Returns the calls that the run has paid for in batches since its last restart, and that are not in the store yet. */
  unrecorded(): (ItemId & { edited: boolean })[] {
    const { name: model, id: modelId } = this.#plan.settings.model;
    const runRecords = this.#paid.runRecords.filter(({ settings }) => (settings.model_id ?? modelId) === modelId);
    const lastRestart = runRecords.findLastIndex(({ supersedes }) => supersedes);
    const current = new Set(runRecords.slice(Math.max(0, lastRestart)).map(({ manifest }) => manifest));
    // Run records of uieval 0.1 don't name their manifest, so until a restart any batch of the run may be theirs.
    const includesUnnamed = current.has(undefined) && lastRestart < 0;
    const batches = this.ofRun.filter(({ path, manifest }) =>
      (current.has(path) || includesUnnamed) && manifest.settings.model_id === modelId
    );
    const planned = byKey(batches.length > 0 ? this.#contents().calls : []);
    return batches.flatMap((batch) => batch.paidCalls()).map((call) => ({
      id: call.id,
      repeat: call.repeat,
      model,
      edited: !hasSameInputs(call, planned.get(keyOfCall(call)) ?? call),
    })).filter((item) => !this.#paid.reply(item));
  }

  /** Saves the results of these batches' finished jobs. A batch that another process has locked is skipped. */
  async collect(batches: BatchState[], session: Omit<Session, "batch">): Promise<void> {
    for (const { path, manifest } of batches) {
      if (manifest.settings.base_url !== this.#contents().settings.base_url) continue;
      await this.#update(path, async (batch) => {
        for (const job of batch.openJobs) await advanceJob({ ...session, batch }, job);
      }).catch((error) => {
        if (!(error instanceof BusyError)) throw error;
      });
    }
    await this.read();
  }

  /** Abandons a job if it is in one of these batches. Returns whether it was. */
  async abandon(name: string): Promise<boolean> {
    const holder = this.#batches.find(({ batch }) =>
      batch.openJobs.some(({ id, label }) => name === id || name === label)
    );
    if (holder) await this.#update(holder.batch.path, (batch) => applyManualFixes(batch, { abandon: name }));
    return holder !== undefined;
  }

  async #update(path: string, change: (batch: BatchState) => Promise<void>): Promise<void> {
    const lock = await lockManifest(path, { waitMs: 0, signal: this.#options.signal });
    try {
      const manifest = await readManifest(path);
      if (manifest) await change(await BatchState.open(path, manifest, lock));
    } finally {
      lock.release();
    }
  }

  /** Returns the batches with the same settings, at any base URL. Under `--no-resume` there are none. */
  #usable() {
    if (this.#ourBatch && this.#options.resume === false) return [];
    const settings = comparableSettings(pinSettings(this.#plan.settings));
    return this.#batches.filter(({ batch }) =>
      differences(comparableSettings(batch.manifest.settings), settings).length === 0
    );
  }
}
