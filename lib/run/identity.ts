import { existsSync, statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { z } from "zod";
import { hashOfFile, sha256 } from "../base/sha256.ts";
import type { Charge } from "../ratelimit/limited-model.ts";
import type { ItemId, ResultRecord, RunRecord } from "../store/records.ts";
import type { Place } from "../store/scan.ts";

/** The settings and input hashes that a result depends on, by name. An undefined value means "not known". */
export type Fingerprint = Record<string, unknown>;

/** What the rules of a run need to know about one kind of run. */
export interface RunKind<R extends ResultRecord = ResultRecord> {
  name: R["kind"];
  schema: z.ZodType<R>;
  /** Picks the settings that all results in one mean must share. */
  pinned(settings: RunRecord["settings"]): Fingerprint;
  /** Whether this run record's items replace those of earlier run records. By default they are added to them. */
  replacesEarlier?(runRecord: RunRecord): boolean;
  /** Set if results cost money, and so are kept across processes. Free results are recorded again on every run. */
  paid?: {
    /** Returns false for the record of a call that failed. */
    hasReply(record: R): boolean;
    /** Returns the hashes of the inputs of this one result, such as its prompt and images. */
    inputs(record: R): Fingerprint;
    /** Returns the cost, for records copied without their ledger file. All records of one call share a `call` name. */
    charge(record: R): Charge & { call: string };
    /** For records too large to hold all at once: returns the part to keep in memory when the run is resumed. */
    slim?(record: R, place: Place): R;
  };
}

/** The names of the values that are known in both fingerprints and differ. */
export function changedNames(before: Fingerprint, now: Fingerprint): string[] {
  return Object.keys(now).filter((name) =>
    before[name] !== undefined && now[name] !== undefined && !isDeepStrictEqual(before[name], now[name])
  );
}

/** The same changes as phrases for a message, such as "seed was 1 and is now 2". */
export function differences(before: Fingerprint, now: Fingerprint): string[] {
  const isShort = (value: unknown) => value === null || typeof value !== "object" && `${value}`.length < 64;
  return changedNames(before, now).map((name) =>
    isShort(before[name]) && isShort(now[name])
      ? `${name} was ${before[name] ?? "unset"} and is now ${now[name] ?? "unset"}`
      : `${name} changed`
  );
}

/** A string that identifies an item within its run. */
export function keyOf({ id, model, repeat = 0, round }: ItemId): string {
  return JSON.stringify(round ? [model, id, repeat, round] : [model, id, repeat]);
}

/** A hash that identifies a list of items. All shards of the list compute the same value. */
export function listName(items: readonly ItemId[]): string {
  return sha256(items.map(keyOf).join());
}

/** A map keyed by item. It builds no key strings, which saves much memory in a run of 200,000 items. */
export class ItemMap<V> {
  readonly #series = new Map<string | undefined, Map<string, V>[]>();

  get({ id, model, repeat = 0, round }: ItemId): V | undefined {
    return this.#series.get(round ? `${round}\0${model}` : model)?.[repeat]?.get(id);
  }

  set({ id, model, repeat = 0, round }: ItemId, value: V): void {
    const series = round ? `${round}\0${model}` : model;
    const repeats = this.#series.get(series) ?? this.#series.set(series, []).get(series)!;
    (repeats[repeat] ??= new Map()).set(id, value);
  }

  values(): V[] {
    const all: V[] = [];
    for (const repeats of this.#series.values()) {
      for (const ids of Object.values(repeats)) for (const value of ids.values()) all.push(value);
    }
    return all;
  }
}

/** Orders ids the same way in every locale: shorter first, so that digits sort as numbers. */
export function compareIds(a: string, b: string): number {
  return a.length - b.length || (a < b ? -1 : a > b ? 1 : 0);
}

export function compareItems(a: ItemId, b: ItemId): number {
  return compareIds(a.model ?? "", b.model ?? "") || compareIds(a.id, b.id) || (a.repeat ?? 0) - (b.repeat ?? 0) ||
    (a.round ?? 0) - (b.round ?? 0);
}

/** A file server's clock may be behind ours. */
const CLOCK_SLACK_MS = 60_000;

/** Whether a file no longer has `hash`. To save time, a file that was not touched after the time `since` is not read. */
export function hasChanged(path: string, hash: string | null, since: number): boolean {
  return existsSync(path) && statSync(path).ctimeMs >= since - CLOCK_SLACK_MS && hashOfFile(path) !== hash;
}
