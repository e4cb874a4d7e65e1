import { ValidationError } from "../../lib/base/errors.ts";
import { readGeneration } from "../../lib/generate/stored.ts";
import { describeGaps, UnfinishedRunError } from "../../lib/run/gaps.ts";
import { compareIds } from "../../lib/run/identity.ts";
import type { ReadOptions } from "../../lib/store/scan.ts";

/**
 * Reads the `generate` run that `bench` or `check` is given as `--pred_run`, with the sorted ids that it covers.
 *
 * @throws {ValidationError} if the store has no such run
 * @throws {UnfinishedRunError} if a shard lacks the run's latest list, since the run's ids are then not known
 */
export async function readPredictionRun(store: string, name: string, options?: ReadOptions) {
  const stored = await readGeneration(store, name, options);
  if (!stored) throw new ValidationError(`--pred_run ${name}: the store ${store} has no generate run of that name`);
  const { runRecords, gaps } = stored;
  const lists = runRecords.filter(({ list }) => list === runRecords.at(-1)!.list);
  if (lists.length < runRecords[0].shard.count) {
    throw new UnfinishedRunError(
      `run ${name} is incomplete: ${describeGaps(gaps)}. Run every shard with the same --repeat and --revise first`,
    );
  }
  const ids = [...new Set(lists.flatMap(({ items }) => items.map(({ id }) => id)))].sort(compareIds);
  return { ...stored, ids };
}
