import { UievalError } from "../base/errors.ts";
import type { Reporter } from "../base/reporter.ts";
import { listNames } from "../base/text.ts";
import type { ItemId, RunRecord } from "../store/records.ts";
import type { ItemMap } from "./identity.ts";
import { shardName } from "./shard.ts";

/** The unfinished parts of a run. */
export interface Gaps {
  /** Shards, as `I/N`, that never started or have work left. */
  shards: string[];
  /** The names of the listed items that have no result. */
  items: string[];
}

export const NO_GAPS: Gaps = { shards: [], items: [] };

/** Thrown for a run that still lacks results, because a mean over the finished items would mislead. */
export class UnfinishedRunError extends UievalError {
  override name = "UnfinishedRunError";
}

const MAX_SHARDS = 100_000;

/**
 * Finds the unfinished shards and items of a run.
 *
 * @param lists for each list of items that the run was given, the latest run record of each shard
 * @param listedBy the latest run record that lists each item
 * @param lacksResult whether an item that this run record lists still needs a result
 */
export function findGaps(
  lists: RunRecord[][],
  listedBy: Pick<ItemMap<RunRecord>, "get">,
  lacksResult: (item: ItemId, runRecord: RunRecord) => boolean,
): Gaps {
  const itemsLeft = (runRecord: RunRecord) =>
    runRecord.items.filter((item) => lacksResult(item, runRecord) && listedBy.get(item) === runRecord);
  const shards = lists.flatMap((runRecords) => {
    const { count } = runRecords[0].shard;
    if (count === 1) return [];
    // If a later list has most of these items, the user edited the list, and its other shards will never run.
    const listed = runRecords.flatMap(({ items }) => items);
    const relisted = listed.filter((item) => !runRecords.includes(listedBy.get(item)!));
    if (relisted.length > listed.length / 2) return [];
    const finished = runRecords.filter((runRecord) => !runRecord.open && itemsLeft(runRecord).length === 0);
    const finishedNames = new Set(finished.map(({ id }) => id));
    return Array.from({ length: Math.min(count, MAX_SHARDS) }, (_, index) => shardName({ index, count }))
      .filter((name) => !finishedNames.has(name));
  });
  return { shards: [...new Set(shards)], items: lists.flat().flatMap(itemsLeft).map(itemName).sort() };
}

/** An item's name in messages, such as `page-7 (gpt-6-luna, repeat 2)`, or `page-7#3` for a candidate in `bench`. */
export function itemName({ id, model, repeat, round }: ItemId): string {
  if (model === undefined && repeat && !round) return `${id}#${repeat + 1}`;
  const detail = [model, repeat && `repeat ${repeat}`, round && `round ${round}`].filter(Boolean).join(", ");
  return detail ? `${id} (${detail})` : id;
}

/** Describes the gaps in one phrase. Returns null if there are none. */
export function describeGaps({ shards, items }: Gaps): string | null {
  const parts: string[] = [];
  if (shards.length > 0) {
    parts.push(`shard${shards.length > 1 ? "s" : ""} ${listNames(shards, 50)} missing or unfinished`);
  }
  if (items.length > 0) parts.push(`no result for ${listNames(items, 50)}`);
  return parts.join("; ") || null;
}

export interface PartialOptions {
  /** Accept an unfinished run with a warning, instead of refusing it. @default false */
  partial?: boolean;
  reporter?: Reporter;
}

/** Throws an UnfinishedRunError that names the gaps, if there are any. */
export function requireFinished(name: string, gaps: Gaps, { partial, reporter }: PartialOptions = {}): void {
  const missing = describeGaps(gaps);
  if (missing === null) return;
  const message = `run ${name} is incomplete: ${missing}`;
  const hint = "Finish the run, or pass --partial to `uieval stats` to use the results so far";
  if (!partial) throw new UnfinishedRunError(`${message}. ${hint}`);
  reporter?.log("warn", message);
}
