import { groupBy } from "../base/group-by.ts";
import { listNames } from "../base/text.ts";
import { listNamesOf, mayMixSettings } from "../store/migrate.ts";
import { type ItemId, type ResultRecord, type RunRecord, timeOf } from "../store/records.ts";
import { type Place, type ReadOptions, recordAt, scanStore } from "../store/scan.ts";
import { findGaps, type Gaps, itemName } from "./gaps.ts";
import { differences, type Fingerprint, ItemMap, type RunKind } from "./identity.ts";

/** One result in the store. `value` is the part of its record that the reader chose to keep in memory. */
export interface Entry<T> {
  value: T;
  time: number;
  place: Place;
  /** The run record of the process that wrote it. */
  runRecord?: RunRecord;
  /** The latest run record that lists its item. This and `isCurrent` are set by `RunLog.current`. */
  listedBy?: RunRecord;
  isCurrent: boolean;
}

/** The present state of a run, after all its shards, resumes and restarts. */
export interface CurrentRun<T> {
  /** Oldest first. */
  runRecords: RunRecord[];
  entries: Entry<T>[];
  gaps: Gaps;
  /** Why the results must not be averaged together; null if they may be. */
  conflict: string | null;
  caveats: string[];
}

/** Reads the store's runs of these kinds. `keep` gets every result, superseded ones too, and returns the part to keep. */
export async function readRunLogs<K extends RunKind, T extends ItemId>(
  store: string,
  kinds: readonly K[],
  keep: (record: ResultRecord, from: { kind: K; place: Place; runRecord?: RunRecord }) => T,
  options?: ReadOptions,
): Promise<RunLog<T>[]> {
  const logs = new Map<string, RunLog<T>>();
  /** For each run, the run record that was read last, and its file. The results after it in that file belong to it. */
  const lastRunRecords = new Map<RunLog<T>, { path: string; runRecord: RunRecord }>();
  const schemas = new Map(kinds.map(({ name, schema }) => [name, schema]));
  let log: RunLog<T> | undefined;
  const addRecord = (record: RunRecord | ResultRecord, place: Place) => {
    const kind = kinds.find(({ name }) => name === (isRunRecord(record) ? record.of : record.kind));
    if (!kind) return;
    if (log?.kind !== kind || log.name !== record.run) {
      const key = `${kind.name} ${record.run}`;
      log = logs.get(key) ?? logs.set(key, new RunLog(kind, record.run)).get(key)!;
    }
    if (isRunRecord(record)) {
      log.addRunRecord(record);
      lastRunRecords.set(log, { path: place.path, runRecord: record });
      return;
    }
    const last = lastRunRecords.get(log);
    const runRecord = last?.path === place.path ? last.runRecord : undefined;
    const value = keep(record, { kind, place, runRecord });
    log.add(record, { value, time: timeOf(record), place, runRecord, listedBy: undefined, isCurrent: false });
  };
  for await (const records of scanStore(store, schemas, options)) {
    for (const [record, place] of records) addRecord(record, place);
  }
  return [...logs.values()];
}

function isRunRecord(record: RunRecord | ResultRecord): record is RunRecord {
  return record.kind === "run";
}

/** One run's records. Only this class decides which of them count, both for resuming and for statistics. */
class RunLog<T extends ItemId> {
  readonly kind: RunKind;
  readonly name: string;
  /** Every run record, oldest first. */
  readonly runRecords: RunRecord[] = [];
  /** When the latest record was written. */
  updated = 0;
  #results = new ItemMap<Entry<T>>();
  #errors = new ItemMap<Entry<T>>();

  constructor(kind: RunKind, name: string) {
    this.kind = kind;
    this.name = name;
  }

  addRunRecord(runRecord: RunRecord): void {
    const position = this.runRecords.findLastIndex((other) => timeOf(other) <= timeOf(runRecord)) + 1;
    this.runRecords.splice(position, 0, runRecord);
    this.updated = Math.max(this.updated, timeOf(runRecord));
  }

  add(record: ResultRecord, entry: Entry<T>): void {
    const entries = this.kind.paid?.hasReply(record) === false ? this.#errors : this.#results;
    if (entry.time >= (entries.get(record)?.time ?? 0)) entries.set(record, entry);
    this.updated = Math.max(this.updated, entry.time);
  }

  /** Returns each item's latest result. An error never hides a reply to the same inputs. */
  latest(): Entry<T>[] {
    const hides = (error?: Entry<T>, reply?: Entry<T>) =>
      error &&
      (!reply || error.time > reply.time && differences(this.#fingerprint(reply), this.#fingerprint(error)).length > 0);
    return [
      ...this.#results.values().filter((reply) => !hides(this.#errors.get(reply.value), reply)),
      ...this.#errors.values().filter((error) => hides(error, this.#results.get(error.value))),
    ];
  }

  current(): CurrentRun<T> {
    const { kind } = this;
    const lists = currentLists(kind, this.runRecords);
    const runRecords = lists.flat().sort((a, b) => timeOf(a) - timeOf(b));
    const listedBy = this.#findListingRecords(runRecords);
    const supersededBy = latestToName(this.runRecords, ({ supersedes = [] }) => supersedes);
    const replacing = runRecords.findLast((runRecord) => kind.replacesEarlier?.(runRecord));
    // A repeat is surplus if a later, different list has its id but no longer has that many repeats of it.
    const isSurplus = ({ id, model, repeat }: ItemId, runRecord?: RunRecord) =>
      Boolean(repeat) && [listedBy.get({ id, model }), this.#results.get({ id, model })?.runRecord]
        .some((later) => later && runRecord && later.list !== runRecord.list && timeOf(later) > timeOf(runRecord));

    const starts = new Map(this.runRecords.map((runRecord) => [runRecord, timeOf(runRecord)]));
    const isAfter = (runRecord: RunRecord | undefined, time: number) => !runRecord || time >= starts.get(runRecord)!;
    const outdatedUntil = new ItemMap<number>();
    for (const item of this.runRecords.flatMap(({ outdates = [] }) => outdates)) {
      outdatedUntil.set(item, Math.max(outdatedUntil.get(item) ?? 0, timeOf(item)));
    }
    const withdrawnBy = new Map(
      this.runRecords.flatMap((runRecord) => runRecord.withdraws?.map((id) => [id, runRecord] as const) ?? []),
    );
    const isWithdrawn = ({ id }: ItemId, time: number) => !isAfter(withdrawnBy.get(id), time);
    const entries = this.latest().filter(({ value, time, runRecord, listedBy: lister }) => {
      const isReplaced = !isAfter(supersededBy.get(value), time) || time <= (outdatedUntil.get(value) ?? -1);
      if (isReplaced || isWithdrawn(value, time)) return false;
      // A free result counts only if it was written after its item was last listed.
      return kind.paid || isAfter(lister ?? replacing, time) && !isSurplus(value, runRecord);
    });
    for (const entry of entries) entry.isCurrent = true;
    const isDone = (item: ItemId) => this.#results.get(item)?.isCurrent || this.#errors.get(item)?.isCurrent;
    const gaps = findGaps(
      lists,
      listedBy,
      (item, runRecord) => !isDone(item) && !isSurplus(item, runRecord) && !isWithdrawn(item, starts.get(runRecord)!),
    );

    const replies = entries.filter((entry) => this.#errors.get(entry.value) !== entry);
    const mixed = mixedSettings(kind, replies);
    const isTolerated = mayMixSettings(runRecords);
    const caveats = [...new Set(runRecords.flatMap(({ caveats = [] }) => caveats))];
    if (mixed && isTolerated) caveats.push(`This run is not sound: ${mixed}`);
    const failedAgain = replies.filter(({ value, time }) => (this.#errors.get(value)?.time ?? 0) > time);
    if (failedAgain.length > 0) {
      const names = listNames(failedAgain.map(({ value }) => itemName(value)));
      caveats.push(`A repeated request failed, so the earlier reply is used for ${names}`);
    }
    return { runRecords, entries, gaps, conflict: isTolerated ? null : mixed, caveats };
  }

  /** Frees the results, so that a large run is not held in memory twice. */
  release(): void {
    this.#results = new ItemMap();
    this.#errors = new ItemMap();
  }

  /** Finds the latest run record that lists each item. To save memory, it is stored on the item's result, if there is one. */
  #findListingRecords(runRecords: readonly RunRecord[]): Pick<ItemMap<RunRecord>, "get"> {
    const others = new ItemMap<RunRecord>();
    for (const runRecord of runRecords) {
      for (const item of runRecord.items) {
        const result = this.#results.get(item);
        if (!result) others.set(item, runRecord);
        // The two id strings are equal, so sharing one saves memory.
        else [result.listedBy, item.id] = [runRecord, result.value.id];
      }
    }
    return { get: (item) => this.#results.get(item)?.listedBy ?? others.get(item) };
  }

  #fingerprint({ place, runRecord }: Entry<T>): Fingerprint {
    return { ...runRecord && this.kind.pinned(runRecord.settings), ...this.kind.paid!.inputs(recordAt(place)) };
  }
}

/**
 * Returns, for each list of items that the run was given, the latest run record of each shard. Starting a list with another
 * number of shards retires the earlier ones.
 */
function currentLists(kind: RunKind, runRecords: readonly RunRecord[]): RunRecord[][] {
  const replaces = (runRecord: RunRecord) => kind.replacesEarlier?.(runRecord) ?? false;
  const added = runRecords.slice(runRecords.findLastIndex(replaces) + 1);
  return [runRecords.filter(replaces), ...groupBy(added, listNamesOf(added)).values()]
    .filter((list) => list.length > 0)
    .map((list) => list.slice(list.findLastIndex(({ shard }) => shard.count !== list.at(-1)!.shard.count) + 1))
    .map((list) => [...groupBy(list, ({ id }) => id).values()].map((shardRecords) => shardRecords.at(-1)!));
}

/** Maps each item to the latest run record for which `named` returns it. */
function latestToName(runRecords: readonly RunRecord[], named: (runRecord: RunRecord) => ItemId[]): ItemMap<RunRecord> {
  const latest = new ItemMap<RunRecord>();
  for (const runRecord of runRecords) for (const item of named(runRecord)) latest.set(item, runRecord);
  return latest;
}

/** Describes how the settings differ among one model's results. Returns null if they don't. */
function mixedSettings(
  kind: RunKind,
  entries: Entry<ItemId>[],
): string | null {
  for (const modelEntries of groupBy(entries, ({ value }) => value.model).values()) {
    const runRecords = [...new Set(modelEntries.map(({ runRecord }) => runRecord))].flatMap((runRecord) =>
      runRecord ?? []
    );
    const seen: Fingerprint = {};
    for (const { settings } of runRecords.sort((a, b) => timeOf(a) - timeOf(b))) {
      const pinned = kind.pinned(settings);
      const changes = differences(seen, pinned).join("; ");
      if (changes) {
        return `its results were made with different settings (${changes}). Run all of it again with the same settings`;
      }
      for (const [name, value] of Object.entries(pinned)) seen[name] ??= value;
    }
  }
  return null;
}
