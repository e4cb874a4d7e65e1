// Reads `generate` runs back from the store.
import { ValidationError } from "../base/errors.ts";
import { type Gaps, itemName } from "../run/gaps.ts";
import { compareItems, ItemMap } from "../run/identity.ts";
import type { ReadOptions } from "../store/scan.ts";
import { readRunLogs } from "../run/run-log.ts";
import type { ItemId, RunRecord } from "../store/records.ts";
import { GENERATE_RUN, type Generated, type GenerateRecord } from "./record.ts";

type StoredSettings = {
  model: string;
  provider: string;
  base_url: string;
  repeat: number;
  revise: number;
  /** Whether the run's tasks have steps for `check`. The steps themselves are not stored. */
  has_steps: boolean;
};

/**
 * Keeps the results that the run now lists, since it may have been resumed with fewer ids, candidates or rounds. A failed
 * call is no result of the model's, so it is added to the gaps. So is a shard that was last run with another list.
 */
export function listedResults<T extends ItemId & { error: unknown }>(
  run: { items: T[]; gaps: Gaps; runRecords: RunRecord[] },
): { items: T[]; gaps: Gaps } {
  const listed = new ItemMap<true>();
  for (const { items } of run.runRecords) for (const item of items) listed.set(item, true);
  const items = run.items.filter((item) => listed.get(item));
  const outdated = run.runRecords.filter(({ list }) => list !== run.runRecords.at(-1)!.list).map(({ id }) => id);
  const failed = items.filter(({ error }) => error).map(itemName);
  const shards = [...new Set([...run.gaps.shards, ...outdated])];
  return { items, gaps: { shards, items: [...run.gaps.items, ...failed].sort() } };
}

/** Reads a run's results, without their replies, in order. Returns undefined if the store has no such run. */
export async function readGeneration(store: string, name: string, options?: ReadOptions) {
  const slim = GENERATE_RUN.paid!.slim!;
  const [log] = await readRunLogs(
    store,
    [GENERATE_RUN],
    (record, { place }): Generated => slim(record as GenerateRecord, place),
    {
      ...options,
      run: name,
    },
  );
  if (!log) return undefined;
  const { entries, conflict, ...run } = log.current();
  if (conflict) throw new ValidationError(`run ${name}: ${conflict}`);
  const settings = run.runRecords.at(-1)!.settings as StoredSettings;
  return {
    ...run,
    settings,
    ...listedResults({ ...run, items: entries.map(({ value }) => value).sort(compareItems) }),
  };
}
