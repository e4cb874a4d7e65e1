import { existsSync, readFileSync, statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { z } from "zod";
import { sha256 } from "../base/sha256.ts";
import type { Charge } from "../ratelimit/limited-model.ts";
import type { ItemId, ResultRecord, RunRecord } from "../store/records.ts";

/** What can change a result, by name: settings, and hashes of inputs. Undefined stands for one that is not known. */
export type Fingerprint = Record<string, unknown>;

/** What the rules of a run need to know about one kind of run. */
export interface RunKind<R extends ResultRecord = ResultRecord> {
  name: R["kind"];
  schema: z.ZodType<R>;
  /** Of a run record's settings, those that all results in one mean must share. */
  pinned(settings: RunRecord["settings"]): Fingerprint;
  /** Whether a run record lists all that the run is to hold. Otherwise results build up under the run's name. */
  replacesEarlier?(runRecord: RunRecord): boolean;
  /** For results that cost money, and so are kept. A free one is recorded again by every process that lists it. */
  paid?: {
    /** False for a call that brought nothing. */
    hasReply(record: R): boolean;
    /** What went into this result alone. */
    inputs(record: R): Fingerprint;
    /** What was paid for it, for records that came without their ledger. Records of one call give one `call`. */
    charge(record: R): Charge & { call: string };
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

/** An item as one line of text. */
export function keyOf({ id, model, repeat = 0 }: ItemId): string {
  return JSON.stringify([model, id, repeat]);
}

/** The name of a list of items, which all of its shards share. */
export function listName(items: readonly ItemId[]): string {
  return sha256(items.map(keyOf).join());
}

/** A map by item, without a long key for each of 200,000. */
export class ItemMap<V> {
  readonly #series = new Map<string | undefined, Map<string, V>[]>();

  get({ id, model, repeat = 0 }: ItemId): V | undefined {
    return this.#series.get(model)?.[repeat]?.get(id);
  }

  set({ id, model, repeat = 0 }: ItemId, value: V): void {
    const repeats = this.#series.get(model) ?? this.#series.set(model, []).get(model)!;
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
  return compareIds(a.model ?? "", b.model ?? "") || compareIds(a.id, b.id) || (a.repeat ?? 0) - (b.repeat ?? 0);
}

/** The hash of an input. Null if it is no file that can be read. */
export function hashOfFile(path?: string | null): string | null {
  try {
    return path && statSync(path).isFile() ? sha256(readFileSync(path)) : null;
  } catch {
    return null;
  }
}

/** A file server's clock may be behind ours. */
const CLOCK_SLACK_MS = 60_000;

/** Whether a file that had this hash at that time has other bytes now. It is read only if it has been touched since. */
export function hasChanged(path: string, hash: string | null, since: number): boolean {
  return existsSync(path) && statSync(path).ctimeMs >= since - CLOCK_SLACK_MS && hashOfFile(path) !== hash;
}
