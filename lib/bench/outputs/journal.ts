import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { type Reporter, SILENT } from "../../base/reporter.ts";
import { counted, listNames } from "../../base/text.ts";
import type { RenderWindow } from "../../render/settings.ts";
import { candidateId } from "../../stats/kind.ts";
import { compareItems, hasChanged, keyOf, listName } from "../../run/identity.ts";
import { Journal, type Listing } from "../../run/journal.ts";
import { readRunLogs } from "../../run/run-log.ts";
import { type Shard, takeShard, WHOLE_RUN } from "../../run/shard.ts";
import { type ItemId, timeOf } from "../../store/records.ts";
import { freshRunName } from "../../store/writer.ts";
import { isStale } from "../fingerprint.ts";
import { BENCH_RUN, type BenchRecord } from "../record.ts";
import { requestedFilesTest } from "../requested-files.ts";

export type BenchJournal = Journal<BenchRecord>;

/** An item with its absolute paths. `pred` is null for no prediction, and a path is undefined for inline data. */
export interface ListedPair extends ItemId {
  gt?: string;
  pred?: string | null;
  /** The item's own window as its result would record it, or null if it has none. Undefined if that is not known. */
  window?: RenderWindow | null;
}

export interface JournalOptions {
  run?: string;
  shard?: Shard;
  reporter?: Reporter;
}

/**
 * Starts recording a run in the store. A shard also supersedes other shards' results whose inputs have changed.
 *
 * @param listed the items of all shards, if they are known in advance
 */
export async function openJournal(
  store: string,
  listed: ListedPair[] | undefined,
  about: Pick<Listing, "settings" | "inputs_sha256" | "caveats" | "list">,
  { run = freshRunName("bench"), shard = WHOLE_RUN, reporter = SILENT }: JournalOptions,
): Promise<BenchJournal> {
  const isSharded = shard.count > 1;
  const listing: Listing = listed
    ? { ...about, shard, items: takeShard(listed, shard), list: listName(listed) }
    // Shards that read a stream cannot check that they got the same lines, so they are assumed to have.
    : { list: isSharded ? "stream" : randomUUID(), ...about, shard, items: [], open: isSharded || undefined };
  const stale = listed && isSharded ? await changedSinceScored(store, run, listed, listing) : [];
  if (stale.length > 0) {
    const names = listNames(stale.map(candidateId));
    reporter.log("warn", `the inputs of ${names} have changed since other shards scored them: rerun those shards too`);
  }
  const journal = new Journal(BENCH_RUN, store, run, { ...listing, supersedes: stale.length > 0 ? stale : undefined });
  reporter.log("info", `Run ${run}${listed ? `: ${counted(listing.items.length, "sample")}` : ""}`);
  return journal;
}

/** Finds other shards' items whose files or windows have changed. For speed, only moved or modified images are hashed again. */
async function changedSinceScored(store: string, run: string, listed: ListedPair[], listing: Listing) {
  const otherShards = listed.filter((_, position) => position % listing.shard.count !== listing.shard.index);
  const current = new Map(otherShards.map((item) => [keyOf(item), item]));
  const [log] = await readRunLogs(store, [BENCH_RUN], (record) => {
    const { id, repeat, gt_image, gt_sha256, pred_image, pred_sha256, requested_files, render } = record as BenchRecord;
    const ownWindow = render && ((record as BenchRecord).window ?? null);
    return { id, repeat, gt_image, gt_sha256, pred_image, pred_sha256, requested_files, ownWindow };
  }, { run });
  const hasChangedFiles = requestedFilesTest();
  return (log?.current().entries ?? []).flatMap(({ value: scored, runRecord }) => {
    const now = current.get(keyOf(scored));
    if (!now || runRecord?.shard.count !== listing.shard.count) return [];
    const hashNow = (path: string | null | undefined, before: string | null, hash: string | null) => {
      if (!path || !existsSync(path)) return path === undefined ? undefined : null;
      const since = path === before && runRecord.inputs_sha256 === listing.inputs_sha256 ? timeOf(runRecord) : 0;
      return hasChanged(path, hash, since) ? "other" : hash;
    };
    const gt_sha256 = hashNow(now.gt, scored.gt_image, scored.gt_sha256);
    const pred_sha256 = hashNow(now.pred, scored.pred_image, scored.pred_sha256);
    const isOtherWindow = scored.ownWindow !== undefined && now.window !== undefined &&
      !isDeepStrictEqual(scored.ownWindow, now.window);
    const isChanged = isStale(scored, { gt_sha256, pred_sha256 }) || isOtherWindow ||
      hasChangedFiles(now.gt, scored.requested_files?.gt) || hasChangedFiles(now.pred, scored.requested_files?.pred);
    return isChanged ? { id: scored.id, repeat: scored.repeat } : [];
  }).sort(compareItems);
}
