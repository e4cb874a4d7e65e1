import type { Shard } from "../base/shard.ts";
import type { Limits } from "./limiter.ts";

/** One shard's part of a run's limits and of its cap on cost, so that together the shards keep to them. */
export function shareOf<T extends Limits & { maxCost?: number }>(whole: T, { count }: Shard): T {
  const part = (amount?: number) => amount === undefined ? undefined : amount / count;
  return {
    ...whole,
    rpm: part(whole.rpm),
    tpm: part(whole.tpm),
    maxCost: part(whole.maxCost),
    concurrency: whole.concurrency && Math.max(1, Math.floor(whole.concurrency / count)),
  };
}
