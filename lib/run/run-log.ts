import { groupBy } from "../base/group-by.ts";
import { nameSome } from "../base/text.ts";
import { listNamesOf, mayMixSettings } from "../store/migrate.ts";
import { type ItemId, type ResultRecord, type RunRecord, timeOf } from "../store/records.ts";
import { type Place, type ReadOptions, recordAt, scanStore } from "../store/scan.ts";
import { type Gaps, gapsOf, itemName } from "./gaps.ts";
import { differences, type Fingerprint, ItemMap, type RunKind } from "./identity.ts";

/** One result in the store. `value` is as much of its record as the reader chose to hold. */
export interface Entry<T> {
  value: T;
  time: number;
  place: Place;
  /** The run record of the process that wrote it. */
  runRecord?: RunRecord;
  /** Both are settled by `inForce`. */
  listedBy?: RunRecord;
  isCurrent: boolean;
}

/** What a run amounts to, after all its shards, resumes and restarts. */
export interface InForce<T> {
  /** Oldest first. */
  runRecords: RunRecord[];
  entries: Entry<T>[];
  gaps: Gaps;
  /** Why its results can't share a mean, if they can't. */
  conflict: string | null;
  caveats: string[];
}

/** Reads the runs of some kinds. `keep` sees every result, superseded ones too, and gives what to hold of it. */
export async function readRunLogs<K extends RunKind, T extends ItemId>(
  store: string,
  kinds: readonly K[],
  keep: (record: ResultRecord, from: { kind: K; place: Place; runRecord?: RunRecord }) => T,
  options?: ReadOptions,
): Promise<RunLog<T>[]> {
  const logs = new Map<string, RunLog<T>>();
  const runRecordIn = new Map<RunLog<T>, [path: string, RunRecord]>();
  const schemas = new Map(kinds.map(({ name, schema }) => [name, schema]));
  let last: RunLog<T> | undefined;
  const take = (record: RunRecord | ResultRecord, place: Place) => {
    const isPlan = (one: typeof record): one is RunRecord => one.kind === "run";
    const kind = kinds.find(({ name }) => name === (isPlan(record) ? record.of : record.kind));
    if (!kind) return;
    if (last?.kind !== kind || last.name !== record.run) {
      const key = `${kind.name} ${record.run}`;
      last = logs.get(key) ?? logs.set(key, new RunLog(kind, record.run)).get(key)!;
    }
    const log = last;
    if (isPlan(record)) {
      log.addRunRecord(record);
      runRecordIn.set(log, [place.path, record]);
    } else {
      const [path, latest] = runRecordIn.get(log) ?? [];
      const runRecord = path === place.path ? latest : undefined;
      log.add(record, {
        value: keep(record, { kind, place, runRecord }),
        time: timeOf(record),
        place,
        runRecord,
        listedBy: undefined,
        isCurrent: false,
      });
    }
  };
  for await (const found of scanStore(store, schemas, options)) {
    for (const [record, place] of found) take(record, place);
  }
  return [...logs.values()];
}

/** One run's records. This alone decides which of them count, for resuming and for statistics alike. */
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
    this.runRecords.splice(
      this.runRecords.findLastIndex((other) => timeOf(other) <= timeOf(runRecord)) + 1,
      0,
      runRecord,
    );
    this.updated = Math.max(this.updated, timeOf(runRecord));
  }

  add(record: ResultRecord, entry: Entry<T>): void {
    const held = this.kind.paid?.hasReply(record) === false ? this.#errors : this.#results;
    if (entry.time >= (held.get(record)?.time ?? 0)) held.set(record, entry);
    this.updated = Math.max(this.updated, entry.time);
  }

  /** Each item's latest result. An error never hides a reply to the same inputs. */
  latest(): Entry<T>[] {
    const hides = (error?: Entry<T>, reply?: Entry<T>) =>
      error &&
      (!reply || error.time > reply.time && differences(this.#fingerprint(reply), this.#fingerprint(error)).length > 0);
    return [
      ...this.#results.values().filter((reply) => !hides(this.#errors.get(reply.value), reply)),
      ...this.#errors.values().filter((error) => hides(error, this.#results.get(error.value))),
    ];
  }

  current(): InForce<T> {
    const { kind } = this;
    const lists = currentLists(kind, this.runRecords);
    const runRecords = lists.flat().sort((a, b) => timeOf(a) - timeOf(b));
    const listedBy = this.#listers(runRecords);
    const supersededBy = latestToName(this.runRecords, ({ supersedes = [] }) => supersedes);
    const replacing = runRecords.findLast((runRecord) => kind.replacesEarlier?.(runRecord));
    // A later list says anew how often it has each of its ids.
    const isSurplus = ({ id, model, repeat }: ItemId, runRecord?: RunRecord) =>
      Boolean(repeat) && [listedBy.get({ id, model }), this.#results.get({ id, model })?.runRecord]
        .some((later) => later && runRecord && later.list !== runRecord.list && timeOf(later) > timeOf(runRecord));

    const starts = new Map(this.runRecords.map((runRecord) => [runRecord, timeOf(runRecord)]));
    const isSince = (runRecord: RunRecord | undefined, time: number) => !runRecord || time >= starts.get(runRecord)!;
    const outdatedUntil = new ItemMap<number>();
    for (const item of this.runRecords.flatMap(({ outdates = [] }) => outdates)) {
      outdatedUntil.set(item, Math.max(outdatedUntil.get(item) ?? 0, timeOf(item)));
    }
    const withdrawnBy = new Map(
      this.runRecords.flatMap((runRecord) => runRecord.withdraws?.map((id) => [id, runRecord] as const) ?? []),
    );
    const isWithdrawn = ({ id }: ItemId, time: number) => !isSince(withdrawnBy.get(id), time);
    const entries = this.latest().filter(({ value, time, runRecord, listedBy: lister }) =>
      isSince(supersededBy.get(value), time) && time > (outdatedUntil.get(value) ?? -1) && !isWithdrawn(value, time) &&
      (kind.paid || isSince(lister ?? replacing, time) && !isSurplus(value, runRecord))
    );
    for (const entry of entries) entry.isCurrent = true;
    const isDone = (item: ItemId) => this.#results.get(item)?.isCurrent || this.#errors.get(item)?.isCurrent;
    const gaps = gapsOf(
      lists,
      listedBy,
      (item, runRecord) => !isDone(item) && !isSurplus(item, runRecord) && !isWithdrawn(item, starts.get(runRecord)!),
    );

    const replies = entries.filter((entry) => this.#errors.get(entry.value) !== entry);
    const reasked = replies.filter(({ value, time }) => (this.#errors.get(value)?.time ?? 0) > time);
    const mixed = mixedSettings(kind, replies);
    const isTolerated = mayMixSettings(runRecords);
    return {
      runRecords,
      entries,
      gaps,
      conflict: isTolerated ? null : mixed,
      caveats: [
        ...new Set(runRecords.flatMap(({ caveats = [] }) => caveats)),
        ...mixed && isTolerated ? [`This run is not sound: ${mixed}`] : [],
        ...reasked.length > 0
          ? [
            `Asking again failed, so an earlier reply stands for ${
              nameSome(reasked.map(({ value }) => itemName(value)))
            }`,
          ]
          : [],
      ],
    };
  }

  /** Lets go of its results, which a large run can't afford to hold twice. */
  release(): void {
    [this.#results, this.#errors] = [new ItemMap(), new ItemMap()];
  }

  /** Finds the latest of these run records to list each item. It is noted on the item's result, to spare a second map. */
  #listers(runRecords: readonly RunRecord[]): Pick<ItemMap<RunRecord>, "get"> {
    const others = new ItemMap<RunRecord>();
    for (const runRecord of runRecords) {
      for (const item of runRecord.items) {
        const result = this.#results.get(item);
        if (!result) others.set(item, runRecord);
        // The two ids are equal, and one copy is enough.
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
 * For each list of items that the run was given, the latest run record of each shard. Starting a list with another
 * number of shards retires the earlier ones.
 */
function currentLists(kind: RunKind, runRecords: readonly RunRecord[]): RunRecord[][] {
  const replaces = (runRecord: RunRecord) => kind.replacesEarlier?.(runRecord) ?? false;
  const added = runRecords.slice(runRecords.findLastIndex(replaces) + 1);
  return [runRecords.filter(replaces), ...groupBy(added, listNamesOf(added)).values()]
    .filter((own) => own.length > 0)
    .map((own) => own.slice(own.findLastIndex(({ shard }) => shard.count !== own.at(-1)!.shard.count) + 1))
    .map((own) => [...groupBy(own, ({ id }) => id).values()].map((same) => same.at(-1)!));
}

function latestToName(runRecords: readonly RunRecord[], named: (runRecord: RunRecord) => ItemId[]): ItemMap<RunRecord> {
  const latest = new ItemMap<RunRecord>();
  for (const runRecord of runRecords) for (const item of named(runRecord)) latest.set(item, runRecord);
  return latest;
}

function mixedSettings(kind: RunKind, entries: Entry<ItemId>[]): string | null {
  for (const own of groupBy(entries, ({ value }) => value.model).values()) {
    const runRecords = [...new Set(own.map(({ runRecord }) => runRecord))].flatMap((runRecord) => runRecord ?? []);
    const seen: Fingerprint = {};
    for (const { settings } of runRecords.sort((a, b) => timeOf(a) - timeOf(b))) {
      const pinned = kind.pinned(settings);
      const changes = differences(seen, pinned).join("; ");
      if (changes) return `its results are of different settings (${changes}). Do all of it again with one set`;
      for (const [name, value] of Object.entries(pinned)) seen[name] ??= value;
    }
  }
  return null;
}
