import { ValidationError } from "../base/errors.ts";
import { sha256 } from "../base/sha256.ts";
import { type Shard, takeShard, WHOLE_RUN } from "../run/shard.ts";

/** A process holds its calls and their results in memory. */
const MAX_CALLS = 1_000_000;

export interface SelectOptions {
  /** For a pilot: use only this many of the requests, picked at random. @default all */
  sample?: number;
  /** Decides which requests `sample` picks. A larger sample with the same seed includes a smaller one. @default 0 */
  seed?: number;
  /** Do only this part of the run. */
  shard?: Shard;
}

/** Applies `--sample` and `--shard` to a list of requests. Throws a ValidationError if this process would get too many. */
export function selectRequests<T extends { id: string }>(
  requests: readonly T[],
  callsPerRequest: number,
  { sample, seed = 0, shard = WHOLE_RUN }: SelectOptions,
) {
  let picked = requests;
  if (sample !== undefined) {
    const ranks = requests.map(({ id }) => sha256(`${seed} ${id}`));
    const lowest = new Set(ranks.toSorted().slice(0, sample));
    picked = requests.filter((_, i) => lowest.has(ranks[i]));
  }
  const ours = takeShard(picked, shard);
  const calls = ours.length * callsPerRequest;
  if (calls > MAX_CALLS) {
    throw new ValidationError(
      `${calls} calls are over the limit of ${MAX_CALLS}: split the requests, or lower --repeat`,
    );
  }
  return {
    picked,
    ours,
    inOtherShards: picked.filter((_, position) => position % shard.count !== shard.index),
    shard,
    sample: picked.length < requests.length ? { picked: picked.length, total: requests.length } : undefined,
  };
}
