import { UievalError } from "../base/errors.ts";
import type { Reporter } from "../base/reporter.ts";
import { nameSome } from "../base/text.ts";
import type { ItemId, RunRecord } from "../store/records.ts";
import type { ItemMap } from "./identity.ts";
import { shardName } from "./shard.ts";

/** What a run set out to do and has not done. */
export interface Gaps {
  /** Shards, as `I/N`, that never started or have work left. */
  shards: string[];
  /** The items known to lack a result. */
  items: string[];
}

export const NO_GAPS: Gaps = { shards: [], items: [] };

/** A run has results still to come, so a mean of the rest would mislead. */
export class UnfinishedRunError extends UievalError {
  override name = "UnfinishedRunError";
}

const MAX_SHARDS = 100_000;

/**
 * What is left of some lists, each given as its shards' run records.
 *
 * @param listedBy the latest run record to list each item
 */
export function gapsOf(
  lists: RunRecord[][],
  listedBy: Pick<ItemMap<RunRecord>, "get">,
  isDue: (item: ItemId, runRecord: RunRecord) => boolean,
): Gaps {
  const due = (runRecord: RunRecord) =>
    runRecord.items.filter((item) => isDue(item, runRecord) && listedBy.get(item) === runRecord);
  const shards = lists.flatMap((runRecords) => {
    const { count } = runRecords[0].shard;
    if (count === 1) return [];
    // A list of which a later one has most is that one before an edit, and its other shards will never run.
    const listed = runRecords.flatMap(({ items }) => items);
    if (listed.filter((item) => !runRecords.includes(listedBy.get(item)!)).length > listed.length / 2) return [];
    const finished = new Set(
      runRecords.filter((runRecord) => !runRecord.open && due(runRecord).length === 0).map(({ id }) => id),
    );
    return Array.from({ length: Math.min(count, MAX_SHARDS) }, (_, index) => shardName({ index, count }))
      .filter((name) => !finished.has(name));
  });
  return { shards: [...new Set(shards)], items: lists.flat().flatMap(due).map(itemName).sort() };
}

export function itemName({ id, model, repeat }: ItemId): string {
  const detail = [model, repeat ? `repeat ${repeat}` : undefined].filter(Boolean).join(", ");
  return detail ? `${id} (${detail})` : id;
}

/** Names what is missing; null if nothing is. */
export function describeGaps({ shards, items }: Gaps): string | null {
  const parts = [
    ...shards.length > 0
      ? [`${shards.length > 1 ? "shards" : "shard"} ${nameSome(shards, 50)} missing or unfinished`]
      : [],
    ...items.length > 0 ? [`no result for ${nameSome(items, 50)}`] : [],
  ];
  return parts.length > 0 ? parts.join("; ") : null;
}

export interface PartialOptions {
  /** Go on with an unfinished run, after a warning. */
  partial?: boolean;
  reporter?: Reporter;
}

/** Throws an UnfinishedRunError that names the gaps, if there are any. */
export function requireFinished(name: string, gaps: Gaps, { partial, reporter }: PartialOptions = {}): void {
  const missing = describeGaps(gaps);
  if (missing === null) return;
  const message = `run ${name} is incomplete: ${missing}`;
  const hint = "Run the rest, or pass --partial to `uieval stats` to use what is there";
  if (!partial) throw new UnfinishedRunError(`${message}. ${hint}`);
  reporter?.log("warn", message);
}
