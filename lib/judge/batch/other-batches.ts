import { resolve } from "node:path";
import { lazy } from "../../base/lazy.ts";
import { differences } from "../../run/identity.ts";
import { BusyError } from "../../run/lock.ts";
import type { PaidRun } from "../../run/paid-run.ts";
import type { ItemId } from "../../store/records.ts";
import type { Plan, Task } from "../plan.ts";
import type { JudgeRecord } from "../record.ts";
import type { JudgeRunOptions } from "../run.ts";
import { comparableSettings, pinSettings } from "../settings.ts";
import { advanceJob, settleByHand } from "./jobs.ts";
import { byKey, type Contents, contentsOf, defaultManifests } from "./locate-manifest.ts";
import { agree, isOpen, keyOfCall, lockManifest, readManifest } from "./manifest.ts";
import type { Session } from "./remote.ts";
import { BatchState, type ItemStatus } from "./state.ts";

/**
 * The batches, other than this process's own, that may hold its calls: those of its run, and those of the same settings
 * in the default folder. A call that waits in one is never bought again.
 */
export class OtherBatches {
  readonly #plan: Plan;
  readonly #contents: () => Contents;
  readonly #paid: PaidRun<JudgeRecord>;
  readonly #options: JudgeRunOptions;
  readonly #own?: BatchState;
  /** The paths of those that a call has been seen waiting in. */
  readonly #awaited = new Set<string>();
  #batches: { batch: BatchState; isOfRun: boolean }[] = [];

  constructor(plan: Plan, baseUrl: string, paid: PaidRun<JudgeRecord>, options: JudgeRunOptions, own?: BatchState) {
    this.#plan = plan;
    this.#contents = lazy(() => contentsOf(plan, baseUrl));
    this.#paid = paid;
    this.#options = options;
    this.#own = own;
  }

  get ofRun(): BatchState[] {
    return this.#batches.filter(({ isOfRun }) => isOfRun).map(({ batch }) => batch);
  }

  async read(): Promise<void> {
    const { outputDir, manifestPath, reporter } = this.#options;
    const recorded = new Set(this.#paid.runRecords.flatMap(({ manifest }) => manifest ?? []));
    const beside = manifestPath === undefined ? await defaultManifests(this.#contents, outputDir) : [];
    const paths = new Set([...recorded, ...beside.map((path) => resolve(path))]);
    if (this.#own) paths.delete(resolve(this.#own.path));
    this.#batches = [];
    for (const path of paths) {
      const manifest = await readManifest(path).catch((error) => {
        if (recorded.has(path)) throw error;
        reporter?.log("warn", `${path} is damaged, so any calls that it holds may be bought again`);
      });
      const isOfRun = recorded.has(path) || manifest?.run === this.#paid.name;
      if (!manifest || !(isOfRun || this.#own || manifest.jobs.some(isOpen))) continue;
      this.#batches.push({ batch: await BatchState.open(path, manifest), isOfRun });
    }
    for (const { path } of this.waitedFor(() => this.#plan.tasks)) this.#awaited.add(path);
  }

  /** A call's answer, or that it waits for one. A live run is no cache, and takes only the answers that it resumes or awaited. */
  statuses(): (task: Task) => ItemStatus | undefined {
    const lookUps = this.#usable().filter(({ batch, isOfRun }) =>
      this.#own || isOfRun && this.#options.resume || this.#awaited.has(batch.path)
    )
      .map(({ batch }) => batch.statuses());
    return (task) => {
      const found = lookUps.map((statusOf) => statusOf(task));
      return found.find(({ is }) => is === "answered") ?? found.find(({ is }) => is === "pending");
    };
  }

  /** Those in which any of these calls waits. */
  waitedFor(tasks: () => readonly Task[]): BatchState[] {
    return this.#usable().map(({ batch }) => batch).filter((batch) => {
      const statusOf = batch.openJobs.length > 0 && batch.statuses();
      return statusOf && tasks().some((task) => statusOf(task).is === "pending");
    });
  }

  /** The calls that the run has bought since it last started afresh, and has no record of yet. */
  unrecorded(): (ItemId & { edited: boolean })[] {
    const { name: model, id: modelId } = this.#plan.settings.model;
    const runRecords = this.#paid.runRecords.filter(({ settings }) => (settings.model_id ?? modelId) === modelId);
    const current = new Set(
      runRecords.slice(Math.max(0, runRecords.findLastIndex(({ supersedes }) => supersedes))).map(({ manifest }) =>
        manifest
      ),
    );
    const batches = this.ofRun.filter(({ path, manifest }) =>
      (current.has(path) || current.has(undefined) && !runRecords.some(({ supersedes }) => supersedes)) &&
      manifest.settings.model_id === modelId
    );
    const today = byKey(batches.length > 0 ? this.#contents().calls : []);
    return batches.flatMap((batch) => batch.bought()).map((call) => ({
      ...{ id: call.id, repeat: call.repeat, model },
      edited: !agree(call, today.get(keyOfCall(call)) ?? call),
    })).filter((item) => !this.#paid.reply(item));
  }

  /** Saves the results of those of their jobs that have ended. A batch that another process attends to is left to it. */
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

  /** Gives up on a job, if it is one of theirs. */
  async abandon(name: string): Promise<boolean> {
    const holder = this.#batches.find(({ batch }) =>
      batch.openJobs.some(({ id, label }) => name === id || name === label)
    );
    if (holder) await this.#update(holder.batch.path, (batch) => settleByHand(batch, { abandon: name }));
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

  /** Those of today's settings. A run may go on at another base URL. `--no-resume` wants none. */
  #usable() {
    if (this.#own && this.#options.resume === false) return [];
    const settings = comparableSettings(pinSettings(this.#plan.settings));
    return this.#batches.filter(({ batch }) =>
      differences(comparableSettings(batch.manifest.settings), settings).length === 0
    );
  }
}
