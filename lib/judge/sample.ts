import { sha256 } from "../base/sha256.ts";

/** Picks `count` requests, in their order. The pick goes by id, so a larger sample with the same seed includes it. */
export function sampleRequests<T extends { id: string }>(requests: readonly T[], count: number, seed = 0): T[] {
  const ranks = requests.map(({ id }) => sha256(`${seed} ${id}`));
  const picked = new Set([...ranks].sort().slice(0, count));
  return requests.filter((_, i) => picked.has(ranks[i]));
}
