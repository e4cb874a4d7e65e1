import { z } from "zod";

export const STORE_VERSION = 1;

/** The fields of every record. */
export const envelope = z.looseObject({
  v: z.literal(STORE_VERSION),
  kind: z.string(),
  run: z.string(),
  id: z.string(),
  /** When it was written, in ISO 8601. */
  at: z.string(),
});

const itemId = z.object({
  id: z.string(),
  model: z.string().optional(),
  repeat: z.number().int().optional(),
  /** In `generate`, the round of revision. A round depends on the rounds before it. */
  round: z.number().int().optional(),
});

/** Each process writes a run record before its results, to say what produced them. Its id is the shard, as `I/N`. */
export const runRecord = envelope.extend({
  kind: z.literal("run"),
  /** The kind of the run's other records. */
  of: z.string(),
  version: z.string(),
  shard: z.object({ index: z.number().int(), count: z.number().int() }),
  /** The items that this shard is to finish, so that a reader can name those that are missing. */
  items: z.array(itemId),
  /** Set by a shard that doesn't know its items in advance. When it finishes, it writes this record again without `open`. */
  open: z.boolean().optional(),
  /** Everything that determines the results: profile, metrics, model ids, budgets, hashes of weights and prompts. */
  settings: z.record(z.string(), z.unknown()),
  /** Names the list of items that the shards divide. One run may be given several lists. */
  list: z.string().optional(),
  /** A hash of that list's inputs, which must be the same in all its shards. */
  inputs_sha256: z.string().optional(),
  /** The items whose earlier results were made from other inputs or settings, and no longer count. */
  supersedes: z.array(itemId).optional(),
  /** Other shards' results whose inputs have changed. `at` identifies the old result, as its shard may be writing a new one. */
  outdates: z.array(itemId.extend({ at: z.string() })).optional(),
  /** Under `judge --bench`: the names of the bench runs. */
  follows: z.string().optional(),
  /** The kind of the run in `follows`, unless it is `bench`. */
  follows_kind: z.string().optional(),
  /** Ids whose results no longer count, such as rollouts that have left the sample of `serve --run`. */
  withdraws: z.array(z.string()).optional(),
  /** Warnings to show beside the run's figures, such as files that were left out. */
  caveats: z.array(z.string()).optional(),
  /** Under `--sample`: how many requests were picked, out of how many. */
  sample: z.object({ picked: z.number().int(), total: z.number().int() }).optional(),
  /** The texts of its distinct prompts, for people to read. A result refers to its prompt by hash. */
  prompts: z.array(z.string()).optional(),
  /** The absolute path of the manifest that holds its batch jobs. */
  manifest: z.string().optional(),
});

/** Identifies one item of a run. */
export type ItemId = z.infer<typeof itemId>;
export type RunRecord = z.infer<typeof runRecord>;
export type ResultRecord = ItemId & { v: typeof STORE_VERSION; kind: string; run: string; at: string };

/** Returns only the fields that identify an item. */
export function toItemId({ id, model, repeat, round }: ItemId): ItemId {
  return { id, model, repeat, round };
}

/** A record before it is written. The store's writer adds `v`, `run` and `at`. */
export type Unstamped<R> = { [K in keyof R as K extends "v" | "run" | "at" ? never : K]: R[K] };

/** Returns the time at which a record was written, in milliseconds since 1970. */
export function timeOf({ at }: { at: string }): number {
  // Parsing a date is slow, so the last minute is cached: most records of a file share theirs.
  if (!TO_THE_MILLISECOND.test(at)) return Date.parse(at) || 0;
  if (!at.startsWith(minute.text)) minute = { text: at.slice(0, 17), time: Date.parse(`${at.slice(0, 17)}00Z`) };
  let milliseconds = 0;
  for (let i = 17; i < 23; i++) if (i !== 19) milliseconds = milliseconds * 10 + at.charCodeAt(i) - 48;
  return minute.time + milliseconds || 0;
}

const TO_THE_MILLISECOND = /^.{16}:[0-5]\d\.\d{3}Z$/;
let minute = { text: "none", time: 0 };

/** A schema for an object whose values all pass a test. It replaces `z.record`, which doubles the time to read a large run. */
export function objectOf<V>(expected: string, test: (value: unknown) => value is V): z.ZodType<Record<string, V>> {
  return z.custom<Record<string, V>>((given) => {
    if (typeof given !== "object" || given === null || Array.isArray(given)) return false;
    for (const key in given) if (!test((given as Record<string, unknown>)[key])) return false;
    return true;
  }, `expected an object of ${expected}`);
}
