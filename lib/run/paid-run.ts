import { join } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";
import { sha256 } from "../base/sha256.ts";
import { counted, listNames } from "../base/text.ts";
import type { Charge } from "../ratelimit/limited-model.ts";
import { type ItemId, type ResultRecord, type RunRecord, timeOf, toItemId, type Unstamped } from "../store/records.ts";
import type { Place } from "../store/scan.ts";
import { freshRunName, unwritableStore } from "../store/writer.ts";
import { changedNames, differences, type Fingerprint, ItemMap, keyOf, type RunKind } from "./identity.ts";
import { Journal, type Listing } from "./journal.ts";
import { Ledger } from "./ledger.ts";
import { type Lock, takeLock } from "./lock.ts";
import { type Entry, readRunLogs } from "./run-log.ts";
import type { Shard } from "./shard.ts";
import type { StopOptions } from "./stop.ts";

/** The options of every run that calls a model. */
export interface PaidRunOptions extends StopOptions {
  /** The folder of records. Without it, nothing is recorded. */
  store?: string;
  /** The run's name in the store. @default a new name */
  run?: string;
  /** Make only the calls that `run` has no reply for. @default false */
  resume?: boolean;
  shard?: Shard;
  /** All the models that this process calls, each through its own `PaidRun`. A model may join a run that has one of them. */
  panel?: readonly string[];
  /** The most that the whole run may cost in USD, over all its processes and resumes. @default no limit */
  maxCost?: number; /** Other runs of the same kind whose cost counts under `maxCost` too. */
  capSharedWith?: string[];
  reporter?: Reporter;
}

export interface PaidListing<T extends ItemId> extends Listing {
  items: T[];
}

export interface ReconcileOptions<T> {
  /** Returns an item's present inputs, to compare with those of its stored reply. */
  inputsOf?(item: T): Fingerprint;
  /** Items that the run has paid for in a batch or another shard, and whether their inputs have changed since. */
  elsewhere?: (ItemId & { edited: boolean })[];
  /** Whether a process that does the whole run again, without resuming, may change its inputs and settings. */
  mayRestart?:
    boolean; /** Whether the settings may change for as long as no call has been paid for, such as after every call was rejected. */
  mayChangeUnpaid?: boolean;
  /** Whether a resumed run requests an item again after this change of inputs. Otherwise it refuses to resume. */
  redoes?(before: Fingerprint, now: Fingerprint): boolean;
  /** Returns advice to give in place of "choose another --run". */
  hint?(changes: Changes): string | undefined;
}

/** What has changed since a run's stored results were made: the names of some settings, and perhaps some inputs. */
export interface Changes {
  settings: string[];
  inputs: boolean;
}

type EditTest<T, R> = (item: T, reply?: R) => boolean | undefined;
type Reply<R> = { value: R; path: string; runRecord?: RunRecord };

/**
 * One process's part in a run that costs money. It is used in this order: `claim` (or, for a dry run, `read`),
 * `reconcile`, `begin`, `record` for each result, and `close`.
 */
export class PaidRun<R extends ResultRecord> {
  readonly name: string;
  readonly ledger: Ledger;
  /** Every run record, oldest first. */
  runRecords: RunRecord[] = [];
  readonly #kind: RunKind<R>;
  readonly #options: PaidRunOptions;
  #current = new ItemMap<Entry<R>>();
  /** Every reply to each item, including superseded ones. */
  #replies = new ItemMap<Reply<R>[]>();
  #supersedes?: ItemId[];
  /** Whether the results that are not superseded stay as they were recorded. */
  #keepsOthers = false;
  #outdates?: RunRecord["outdates"];
  #journal?: Journal<R>;
  #lock?: Lock;

  constructor(kind: RunKind<R>, options: PaidRunOptions) {
    const { run, resume, shard, maxCost } = options;
    if (run === undefined && (resume || shard)) {
      throw new ValidationError(
        `${resume ? "--resume" : "--shard"} needs --run NAME, which says what run this is part of`,
      );
    }
    if (run?.trim() === "") throw new ValidationError("--run needs a name");
    this.name = run ?? freshRunName(kind.name);
    this.ledger = new Ledger(maxCost, shard);
    this.#kind = kind;
    this.#options = options;
  }

  /** Reads the run's records from the store. */
  async read(): Promise<void> {
    const { store, run, reporter } = this.#options;
    if (store === undefined || run === undefined) return;
    const replies = this.#replies = new ItemMap<Reply<R>[]>();
    const [log] = await readRunLogs(store, [this.#kind], (record, { place, runRecord }) => {
      const value = this.#kind.paid!.slim?.(record as R, place) ?? record as R;
      if (this.#hasReply(value)) {
        replies.set(value, [...replies.get(value) ?? [], { value, path: place.path, runRecord }]);
      }
      return value;
    }, { run, reporter });
    this.runRecords = log?.runRecords ?? [];
    this.#current = new ItemMap();
    for (const entry of log?.current().entries ?? []) this.#current.set(entry.value, entry);
  }

  /** Locks these items, waiting for any other process that is requesting them, and then reads the store. */
  async claim(items: readonly ItemId[]): Promise<void> {
    const { store, signal, reporter } = this.#options;
    if (store === undefined) return;
    this.#lock = await takeLock(join(store, this.#key()), {
      keys: items.map(keyOf),
      what: `the run ${this.name}`,
      unwritable: (cause) => unwritableStore(store, cause),
      waitMs: Infinity,
      signal,
      reporter,
    });
    await this.read();
  }

  release(): void {
    this.#lock?.release();
    this.#lock = undefined;
  }

  /** Returns an item's current record, as of the last `read`. */
  saved(item: ItemId): R | undefined {
    return this.#current.get(item)?.value;
  }

  /** Returns an item's current record if that holds a reply, and not an error. */
  reply(item: ItemId): R | undefined {
    const saved = this.saved(item);
    return saved && this.#hasReply(saved) ? saved : undefined;
  }

  /** Returns every reply to an item, or to all items, including superseded replies. */
  replies(item?: ItemId): Reply<R>[] {
    return item ? this.#replies.get(item) ?? [] : this.#replies.values().flat();
  }

  /**
   * Compares the requested items with the stored replies, and returns the replies that can be reused. Throws a
   * ValidationError if results of different inputs or settings would end up in one mean.
   */
  reconcile<T extends ItemId>(listing: PaidListing<T>, options: ReconcileOptions<T> = {}): Map<T, R> {
    const { inputsOf = () => ({}), elsewhere = [], mayRestart, mayChangeUnpaid, redoes, hint } = options;
    const { resume, panel = [], reporter = SILENT } = this.#options;
    const { settings, items, shard } = listing;
    const pinned = this.#kind.pinned(settings);
    const isEdited = (item: T, reply?: R) =>
      reply && differences(this.#kind.paid!.inputs(reply), inputsOf(item)).length > 0;
    const kept = this.#reusableReplies(items, pinned, isEdited);

    // If the settings name a model, the run may hold several models, each with its own settings.
    const isSameModel = ({ model }: { model?: unknown }) => settings.model === undefined || model === settings.model;
    const replies = this.#current.values().filter(({ value }) => isSameModel(value) && this.#hasReply(value));
    const paidItems = [...replies.map(({ value }) => value), ...elsewhere];
    const mayAddModel = !resume || this.runRecords.some(({ settings }) => panel.includes(settings.model as string));
    let previous = this.runRecords.findLast(({ settings }) => isSameModel(settings));
    // Resuming under another model must be reported as a changed setting.
    if (!previous && !mayAddModel) previous = this.runRecords.at(-1);
    // After a restart that got no reply, the run may return to its earlier settings.
    if (paidItems.length === 0 && kept.size > 0 && shard.count === 1) previous = undefined;
    if (mayChangeUnpaid && elsewhere.length + this.replies().length === 0) previous = undefined;
    const earlierSettings = [...new Set([previous, ...replies.map(({ runRecord }) => runRecord)])]
      .flatMap((runRecord) => runRecord ? [this.#kind.pinned(runRecord.settings)] : []);
    const changes = [...new Set(earlierSettings.flatMap((earlier) => differences(earlier, pinned)))];

    const edited = items.filter((item) => isEdited(item, this.reply(item)));
    const superseded = changes.length > 0 ? replies.map(({ value }) => value) : edited;
    const editedIds = new Set([...edited, ...elsewhere.filter(({ edited }) => edited)].map(({ id }) => id));
    const redoesEdited = resume && redoes !== undefined &&
      edited.every((item) => redoes(this.#kind.paid!.inputs(this.reply(item)!), inputsOf(item)));
    if (editedIds.size > 0 && !redoesEdited) {
      changes.push(`the prompt or an image changed for ${listNames([...editedIds])}`);
    }
    const otherShard = this.runRecords.findLast(({ list }) => list === listing.list);
    if (shard.count > 1 && (otherShard?.inputs_sha256 ?? listing.inputs_sha256) !== listing.inputs_sha256) {
      changes.push("a prompt has changed since the run was started");
    }
    if (changes.length === 0) {
      if (redoesEdited) this.#replaceEdited(listing, editedIds, isEdited);
      return resume ? kept : new Map();
    }

    const listed = new Set(items.map(keyOf));
    const isRestart = mayRestart && !resume && shard.count === 1 && paidItems.every((item) => listed.has(keyOf(item)));
    if (!isRestart) {
      const names = earlierSettings.flatMap((earlier) => changedNames(earlier, pinned));
      const advice = hint?.({ settings: names, inputs: editedIds.size > 0 }) ?? "choose another --run";
      const action = resume ? "resume" : "add to";
      throw new ValidationError(
        `cannot ${action} the run ${this.name}: ${changes.join("; ")}. Undo the change, or ${advice}`,
      );
    }
    reporter.log("warn", `the run ${this.name} starts again, since ${changes.join("; ")}`);
    this.#supersedes = superseded.map(toItemId);
    return new Map();
  }

  /** Finds each item's reply to the same inputs: the current one, or else the latest one made with the same settings. */
  #reusableReplies<T extends ItemId>(items: T[], pinned: Fingerprint, isEdited: EditTest<T, R>): Map<T, R> {
    const hasSameSettings = (runRecord?: RunRecord) =>
      !runRecord || changedNames(this.#kind.pinned(runRecord.settings), pinned).length === 0;
    const reusable = new Map<T, R>();
    for (const item of items) {
      let reply = this.reply(item);
      if (!reply || isEdited(item, reply)) {
        reply = this.replies(item).filter(({ value, runRecord }) =>
          !isEdited(item, value) && hasSameSettings(runRecord)
        )
          .sort((a, b) => timeOf(a.value) - timeOf(b.value)).at(-1)?.value;
      }
      if (reply) reusable.set(item, reply);
    }
    return reusable;
  }

  /** Supersedes the results of the ids whose inputs have changed, including their other repeats and other models' results. */
  #replaceEdited<T extends ItemId>(
    { items }: PaidListing<T>,
    ids: ReadonlySet<string>,
    isEdited: EditTest<T, R>,
  ): void {
    if (ids.size === 0) return;
    const { reporter = SILENT } = this.#options;
    reporter.log(
      "info",
      `Replacing the results of ${counted(ids.size, "id")} whose inputs changed: ${listNames([...ids])}`,
    );
    const listed = groupBy(items, ({ id }) => id);
    // Earlier rounds have other inputs than these items, and don't depend on them.
    const results = this.#current.values().map(({ value }) => value)
      .filter(({ id, round = 0 }) => ids.has(id) && round >= (items[0].round ?? 0));
    this.#supersedes = results.filter((result) => listed.get(result.id)?.every((item) => isEdited(item, result)))
      .concat(items.flatMap((item) => isEdited(item, this.reply(item)) ? this.reply(item)! : []))
      .map(toItemId);
    this.#outdates = results.filter(({ id, model }) => !listed.has(id) && model === items[0]?.model)
      .map((result) => ({ ...toItemId(result), at: result.at }));
    this.#keepsOthers = true;
  }

  /** Warns if the run has replies to some of the items that are about to be requested. */
  warnOfRepeats(items: readonly ItemId[]): void {
    const again = this.#supersedes ? 0 : items.filter((item) => this.reply(item)).length;
    if (again === 0) return;
    const has = `the run ${this.name} has ${counted(again, "reply", "replies")} already`;
    this.#options.reporter?.log("warn", `${has}, which will be paid for again; --resume would keep them`);
  }

  /** Writes the run record and opens the ledger. `priceOf` prices an earlier charge that was made without a price. */
  begin(listing: Listing, priceOf: (charge: Charge) => number): void {
    const { store } = this.#options;
    if (store === undefined) return;
    this.#journal = new Journal(this.#kind, store, this.name, {
      ...listing,
      supersedes: this.#supersedes ?? listing.supersedes,
      ...this.#outdates?.length && { outdates: this.#outdates },
    });
    const recorded = this.#replies.values().flat().map(({ value, path, runRecord }) => ({
      ...this.#kind.paid!.charge(value),
      path,
      shard: runRecord?.id,
    }));
    const runKeys = [this.name, ...this.#options.capSharedWith ?? []].map((run) => this.#key(run));
    this.ledger.open(runKeys, this.#journal.path, recorded, priceOf);
  }

  record(result: Omit<Unstamped<R>, "kind"> & ItemId): Place | undefined {
    return this.#journal?.append(result);
  }

  /** Records a result that was paid for earlier, unless the store already has the same. */
  restore(result: Omit<Unstamped<R>, "kind"> & ItemId): void {
    const saved: Record<string, unknown> | undefined = this.saved(result);
    const isSame = Object.entries(result).every(([name, value]) =>
      JSON.stringify(saved?.[name]) === JSON.stringify(value)
    );
    if (!isSame || this.#supersedes && !this.#keepsOthers) this.record(result);
  }

  close(): void {
    this.#journal?.close();
    this.release();
  }

  #hasReply(record: R): boolean {
    return this.#kind.paid!.hasReply(record);
  }

  /** Names the run's lock and ledger files. It includes the kind, because runs of different kinds may share a name. */
  #key(run = this.name): string {
    return sha256(`${this.#kind.name} ${run}`).slice(0, 16);
  }
}
