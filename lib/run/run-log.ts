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
  plan?: RunRecord;
  /** Both are settled by `inForce`. */
  listedBy?: RunRecord;
  isInForce: boolean;
}

/** What a run amounts to, after all its shards, resumes and restarts. */
export interface InForce<T> {
  /** Oldest first. */
  plans: RunRecord[];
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
  keep: (record: ResultRecord, from: { kind: K; place: Place; plan?: RunRecord }) => T,
  options?: ReadOptions,
): Promise<RunLog<T>[]> {
  const logs = new Map<string, RunLog<T>>();
  const planIn = new Map<RunLog<T>, [path: string, RunRecord]>();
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
      log.addPlan(record);
      planIn.set(log, [place.path, record]);
    } else {
      const [path, latest] = planIn.get(log) ?? [];
      const plan = path === place.path ? latest : undefined;
      log.add(record, {
        value: keep(record, { kind, place, plan }),
        time: timeOf(record),
        place,
        plan,
        listedBy: undefined,
        isInForce: false,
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
  readonly plans: RunRecord[] = [];
  /** When the latest record was written. */
  updated = 0;
  #results = new ItemMap<Entry<T>>();
  #errors = new ItemMap<Entry<T>>();

  constructor(kind: RunKind, name: string) {
    this.kind = kind;
    this.name = name;
  }

  addPlan(plan: RunRecord): void {
    this.plans.splice(this.plans.findLastIndex((other) => timeOf(other) <= timeOf(plan)) + 1, 0, plan);
    this.updated = Math.max(this.updated, timeOf(plan));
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

  inForce(): InForce<T> {
    const { kind } = this;
    const lists = listsInForce(kind, this.plans);
    const plans = lists.flat().sort((a, b) => timeOf(a) - timeOf(b));
    const listedBy = this.#listers(plans);
    const supersededBy = latestToName(this.plans, ({ supersedes = [] }) => supersedes);
    const replacing = plans.findLast((plan) => kind.replacesEarlier?.(plan));
    // A later list says anew how often it has each of its ids.
    const isSurplus = ({ id, model, repeat }: ItemId, plan?: RunRecord) =>
      Boolean(repeat) && [listedBy.get({ id, model }), this.#results.get({ id, model })?.plan]
        .some((later) => later && plan && later.list !== plan.list && timeOf(later) > timeOf(plan));

    const starts = new Map(this.plans.map((plan) => [plan, timeOf(plan)]));
    const isSince = (plan: RunRecord | undefined, time: number) => !plan || time >= starts.get(plan)!;
    const outdatedUntil = new ItemMap<number>();
    for (const item of this.plans.flatMap(({ outdates = [] }) => outdates)) {
      outdatedUntil.set(item, Math.max(outdatedUntil.get(item) ?? 0, timeOf(item)));
    }
    const withdrawnBy = new Map(this.plans.flatMap((plan) => plan.withdraws?.map((id) => [id, plan] as const) ?? []));
    const isWithdrawn = ({ id }: ItemId, time: number) => !isSince(withdrawnBy.get(id), time);
    const entries = this.latest().filter(({ value, time, plan, listedBy: lister }) =>
      isSince(supersededBy.get(value), time) && time > (outdatedUntil.get(value) ?? -1) && !isWithdrawn(value, time) &&
      (kind.paid || isSince(lister ?? replacing, time) && !isSurplus(value, plan))
    );
    for (const entry of entries) entry.isInForce = true;
    const isDone = (item: ItemId) => this.#results.get(item)?.isInForce || this.#errors.get(item)?.isInForce;
    const gaps = gapsOf(
      lists,
      listedBy,
      (item, plan) => !isDone(item) && !isSurplus(item, plan) && !isWithdrawn(item, starts.get(plan)!),
    );

    const replies = entries.filter((entry) => this.#errors.get(entry.value) !== entry);
    const reasked = replies.filter(({ value, time }) => (this.#errors.get(value)?.time ?? 0) > time);
    const mixed = mixedSettings(kind, replies);
    const isTolerated = mayMixSettings(plans);
    return {
      plans,
      entries,
      gaps,
      conflict: isTolerated ? null : mixed,
      caveats: [
        ...new Set(plans.flatMap(({ caveats = [] }) => caveats)),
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
  #listers(plans: readonly RunRecord[]): Pick<ItemMap<RunRecord>, "get"> {
    const others = new ItemMap<RunRecord>();
    for (const plan of plans) {
      for (const item of plan.items) {
        const result = this.#results.get(item);
        if (!result) others.set(item, plan);
        // The two ids are equal, and one copy is enough.
        else [result.listedBy, item.id] = [plan, result.value.id];
      }
    }
    return { get: (item) => this.#results.get(item)?.listedBy ?? others.get(item) };
  }

  #fingerprint({ place, plan }: Entry<T>): Fingerprint {
    return { ...plan && this.kind.pinned(plan.settings), ...this.kind.paid!.inputs(recordAt(place)) };
  }
}

/**
 * For each list of items that the run was given, the latest run record of each shard. Starting a list with another
 * number of shards retires the earlier ones.
 */
function listsInForce(kind: RunKind, plans: readonly RunRecord[]): RunRecord[][] {
  const replaces = (plan: RunRecord) => kind.replacesEarlier?.(plan) ?? false;
  const added = plans.slice(plans.findLastIndex(replaces) + 1);
  return [plans.filter(replaces), ...groupBy(added, listNamesOf(added)).values()]
    .filter((own) => own.length > 0)
    .map((own) => own.slice(own.findLastIndex(({ shard }) => shard.count !== own.at(-1)!.shard.count) + 1))
    .map((own) => [...groupBy(own, ({ id }) => id).values()].map((same) => same.at(-1)!));
}

function latestToName(plans: readonly RunRecord[], named: (plan: RunRecord) => ItemId[]): ItemMap<RunRecord> {
  const latest = new ItemMap<RunRecord>();
  for (const plan of plans) for (const item of named(plan)) latest.set(item, plan);
  return latest;
}

function mixedSettings(kind: RunKind, entries: Entry<ItemId>[]): string | null {
  for (const own of groupBy(entries, ({ value }) => value.model).values()) {
    const plans = [...new Set(own.map(({ plan }) => plan))].flatMap((plan) => plan ?? []);
    const seen: Fingerprint = {};
    for (const { settings } of plans.sort((a, b) => timeOf(a) - timeOf(b))) {
      const pinned = kind.pinned(settings);
      const changes = differences(seen, pinned).join("; ");
      if (changes) return `its results are of different settings (${changes}). Do all of it again with one set`;
      for (const [name, value] of Object.entries(pinned)) seen[name] ??= value;
    }
  }
  return null;
}
