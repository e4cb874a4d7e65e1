import { Buffer } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import type { RecordKind, RecordOf, StoreRecord } from "./records.ts";
import { type Place, type ReadOptions, scanStore } from "./scan-store.ts";

export type { Place, ReadOptions };

/** The latest record of one kind for each `(run, model, id, repeat)`. A store that does not exist is empty. */
export async function readRecords<Kind extends RecordKind>(
  store: string,
  kind: Kind,
  options?: ReadOptions,
): Promise<RecordOf<Kind>[]> {
  return await readLatest(store, (record) => record.kind === kind ? record : null, options) as RecordOf<Kind>[];
}

/**
 * What `keep` makes of the latest record for each `(kind, run, model, id, repeat)`; it gives null to pass one over.
 * Only what it returns is held in memory.
 */
export async function readLatest<T>(
  store: string,
  keep: (record: StoreRecord, place: Place) => T | null,
  options?: ReadOptions,
): Promise<T[]> {
  const series = new Map<string, Map<string, number>>();
  const times: number[] = [];
  const kept: T[] = [];
  for await (const [record, place] of scanStore(store, options)) {
    // Ids are keys by themselves, since a long key for each of 200,000 records would cost as much as what is kept.
    const name = JSON.stringify([record.kind, record.run, record.model, record.repeat]);
    const slots = series.get(name) ?? series.set(name, new Map()).get(name)!;
    const slot = slots.get(record.id) ?? kept.length;
    const time = timeOf(record);
    const value = time < times[slot] ? null : keep(record, place);
    if (value === null) continue;
    slots.set(record.id, slot);
    [times[slot], kept[slot]] = [time, value];
  }
  return kept;
}

/** When a record was written, in milliseconds. */
export function timeOf({ at }: { at: string }): number {
  return Date.parse(at) || 0;
}

/** Reads again the record that a scan found at this place. */
export function recordAt({ path, offset, length }: Place): StoreRecord {
  const bytes = Buffer.allocUnsafe(length);
  // Opened each time, since a run of thousands of shards has more files than a process may hold open.
  const file = openSync(path, "r");
  try {
    readSync(file, bytes, 0, length, offset);
  } finally {
    closeSync(file);
  }
  return JSON.parse(bytes.toString().trim());
}
