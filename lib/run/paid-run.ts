import { join } from "node:path";
import { ValidationError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { type Reporter, SILENT } from "../base/reporter.ts";
import { sha256 } from "../base/sha256.ts";
import { counted, nameSome } from "../base/text.ts";
import type { Charge } from "../ratelimit/limited-model.ts";
import { type ItemId, type ResultRecord, type RunRecord, timeOf, type Unstamped } from "../store/records.ts";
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
  /** Without it, nothing is recorded. */
  store?: string;
  /** Default: a fresh name. */
  run?: string;
  /** Do only what `run` lacks. */
  resume?: boolean;
  shard?: Shard;
  /** The models that this process asks, each by a `PaidRun` of its own. One may join a run that has another of them. */
  panel?: readonly string[];
  /** USD that the whole run may cost, over all its processes. */
  maxCost?: number;
  reporter?: Reporter;
}

export interface PaidListing<T extends ItemId> extends Listing {
  items: T[];
}

export interface Reconciling<T> {
  /** To hold against `paid.inputs` of the item's record. */
  inputsOf?(item: T): Fingerprint;
  /** Items that the run has paid for in a batch or another shard, and whether each was asked with other inputs. */
  elsewhere?: (ItemId & { edited: boolean })[];
  /** Whether a process that does the whole run again, and is not resuming, may change its inputs and settings. */
  restarts?: boolean;
  /** Whether a resumed run asks again for an item whose inputs have changed in this way. Otherwise it refuses. */
  redoes?(before: Fingerprint, now: Fingerprint): boolean;
  /** Advice to give in place of "choose another --run", from the names of the settings that changed. */
  hint?(changed: { settings: string[]; inputs: boolean }): string | undefined;
}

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
  /** Superseded ones too. */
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

  /** Reads what the store holds of the run. */
  async read(): Promise<void> {
    const { store, run, reporter } = this.#options;
    if (store === undefined || run === undefined) return;
    const replies = this.#replies = new ItemMap<Reply<R>[]>();
    const [log] = await readRunLogs(store, [this.#kind], (record, { place, runRecord }) => {
      const value = record as R;
      if (this.#hasReply(value)) {
        replies.set(value, [...replies.get(value) ?? [], { value, path: place.path, runRecord }]);
      }
      return value;
    }, { run, reporter });
    this.runRecords = log?.runRecords ?? [];
    this.#current = new ItemMap();
    for (const entry of log?.current().entries ?? []) this.#current.set(entry.value, entry);
  }

  /** Waits until no other process is buying any of these items, and then reads what they have bought. */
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

  /** An item's result in force, as of the last reading. */
  saved(item: ItemId): R | undefined {
    return this.#current.get(item)?.value;
  }

  /** The same, if it holds a reply. */
  reply(item: ItemId): R | undefined {
    const saved = this.saved(item);
    return saved && this.#hasReply(saved) ? saved : undefined;
  }

  /** Every reply to an item, or else to any, superseded ones too, each with the run record that it was made under. */
  replies(item?: ItemId): Reply<R>[] {
    return item ? this.#replies.get(item) ?? [] : this.#replies.values().flat();
  }

  /**
   * Holds a listing against what the run has paid for, and gives the replies that need not be bought again. Throws a
   * ValidationError if results of different inputs or settings would end up in one mean.
   */
  reconcile<T extends ItemId>(listing: PaidListing<T>, options: Reconciling<T> = {}): Map<T, R> {
    const { inputsOf = () => ({}), elsewhere = [], restarts, redoes, hint } = options;
    const { resume, panel = [], reporter = SILENT } = this.#options;
    const { settings, items, shard } = listing;
    const changesSince = (runRecord?: RunRecord) =>
      runRecord ? differences(this.#kind.pinned(runRecord.settings), this.#kind.pinned(settings)) : [];
    const isEdited = (item: T, reply?: R) =>
      reply && differences(this.#kind.paid!.inputs(reply), inputsOf(item)).length > 0;
    const kept = new Map(items.flatMap((item) => {
      const earlier = this.#replies.get(item)?.filter(({ value, runRecord }) =>
        !isEdited(item, value) && changesSince(runRecord).length === 0
      );
      const current = this.reply(item);
      const reply = current && !isEdited(item, current)
        ? current
        : earlier?.sort((a, b) => timeOf(a.value) - timeOf(b.value)).at(-1)?.value;
      return reply ? [[item, reply] as const] : [];
    }));

    // Where the settings name a model, a run may hold several, each with settings of its own.
    const isOurs = ({ model }: { model?: unknown }) => settings.model === undefined || model === settings.model;
    const bought = this.#current.values().filter(({ value }) => isOurs(value) && this.#hasReply(value));
    const joins = !resume || this.runRecords.some((runRecord) => panel.includes(runRecord.settings.model as string));
    const latest = this.runRecords.findLast((runRecord) => isOurs(runRecord.settings)) ??
      (joins ? undefined : this.runRecords.at(-1));
    // After a restart that brought no reply, the run may go back to what it had.
    const goesBack = bought.length + elsewhere.length === 0 && kept.size > 0 && shard.count === 1;
    const runRecords = new Set([goesBack ? undefined : latest, ...bought.map(({ runRecord }) => runRecord)]);
    const changes = [...new Set([...runRecords].flatMap(changesSince))];
    const edited = items.filter((item) => isEdited(item, this.reply(item)));
    const superseded = changes.length > 0 ? bought.map(({ value }) => value) : edited;
    const editedIds = new Set([...edited, ...elsewhere.filter(({ edited }) => edited)].map(({ id }) => id));
    const isRedone = resume && redoes !== undefined &&
      edited.every((item) => redoes(this.#kind.paid!.inputs(this.reply(item)!), inputsOf(item)));
    if (editedIds.size > 0 && !isRedone) changes.push(`the prompt or an image changed for ${nameSome([...editedIds])}`);
    const sibling = this.runRecords.findLast(({ list }) => list === listing.list);
    if (shard.count > 1 && (sibling?.inputs_sha256 ?? listing.inputs_sha256) !== listing.inputs_sha256) {
      changes.push("a prompt has changed since the run was started");
    }

    if (changes.length > 0) {
      const listed = new Set(items.map(keyOf));
      const redoesAll = [...bought.map(({ value }) => value), ...elsewhere].every((item) => listed.has(keyOf(item)));
      if (!restarts || resume || shard.count > 1 || !redoesAll) {
        const changedSettings = [...runRecords].flatMap((runRecord) =>
          runRecord ? changedNames(this.#kind.pinned(runRecord.settings), this.#kind.pinned(settings)) : []
        );
        const advice = hint?.({ settings: changedSettings, inputs: editedIds.size > 0 }) ?? "choose another --run";
        throw new ValidationError(
          `cannot ${resume ? "resume" : "add to"} the run ${this.name}: ${changes.join("; ")}. ` +
            `Undo the change, or ${advice}`,
        );
      }
      reporter.log("warn", `the run ${this.name} starts again, since ${changes.join("; ")}`);
      this.#supersedes = superseded.map(({ id, model, repeat }) => ({ id, model, repeat }));
    } else if (isRedone) this.#replaceEdited(listing, editedIds, isEdited);
    return resume ? kept : new Map();
  }

  /** Sets aside the results of the ids whose inputs have changed: their other repeats and other models' too. */
  #replaceEdited<T extends ItemId>(
    { items }: PaidListing<T>,
    ids: ReadonlySet<string>,
    isEdited: (item: T, reply?: R) => boolean | undefined,
  ): void {
    if (ids.size === 0) return;
    const { reporter = SILENT } = this.#options;
    reporter.log(
      "info",
      `Replacing the results of ${counted(ids.size, "id")} whose inputs changed: ${nameSome([...ids])}`,
    );
    const listed = groupBy(items, ({ id }) => id);
    const results = this.#current.values().map(({ value }) => value).filter(({ id }) => ids.has(id));
    this.#supersedes = results.filter((result) => listed.get(result.id)?.every((item) => isEdited(item, result)))
      .concat(items.flatMap((item) => isEdited(item, this.reply(item)) ? this.reply(item)! : []))
      .map(({ id, model, repeat }) => ({ id, model, repeat }));
    this.#outdates = results.filter(({ id, model }) => !listed.has(id) && model === items[0]?.model)
      .map(({ id, model, repeat, at }) => ({ id, model, repeat, at }));
    this.#keepsOthers = true;
  }

  /** Warns if the run has replies to some of the items that are about to be bought. */
  warnOfRepeats(items: readonly ItemId[]): void {
    const again = this.#supersedes ? 0 : items.filter((item) => this.reply(item)).length;
    if (again === 0) return;
    const has = `the run ${this.name} has ${counted(again, "reply", "replies")} already`;
    this.#options.reporter?.log("warn", `${has}, which will be bought again; --resume would keep them`);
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
    this.ledger.open(this.#key(), this.#journal.path, recorded, priceOf);
  }

  record(result: Omit<Unstamped<R>, "kind"> & ItemId): void {
    this.#journal?.append(result);
  }

  /** Records a result that was got earlier, unless the run has it as it is. */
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

  /** Runs of different kinds may share a name. */
  #key(): string {
    return sha256(`${this.#kind.name} ${this.name}`).slice(0, 16);
  }
}
