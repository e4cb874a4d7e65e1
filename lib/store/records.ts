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

const itemId = z.object({ id: z.string(), model: z.string().optional(), repeat: z.number().int().optional() });

/** Each process writes one before its results, to pin what produced them. Its id is its shard, as `I/N`. */
export const runRecord = envelope.extend({
  kind: z.literal("run"),
  /** The kind of the run's other records. */
  of: z.string(),
  version: z.string(),
  shard: z.object({ index: z.number().int(), count: z.number().int() }),
  /** The items that this shard is to finish, so that a reader can name those that are missing. */
  items: z.array(itemId),
  /** Set by a shard that can't list its items ahead. When it has done them all, it writes this record again without. */
  open: z.boolean().optional(),
  /** Whatever decides the results: profile, metrics, model ids, budgets, hashes of weights and prompts. */
  settings: z.record(z.string(), z.unknown()),
  /** Names the list of items that the shards divide. One run may be given several lists. */
  list: z.string().optional(),
  /** The hash of what that list asks, which all its shards must share. */
  inputs_sha256: z.string().optional(),
  /** The items whose earlier results were of other inputs or settings, and no longer count. */
  supersedes: z.array(itemId).optional(),
  /** Other shards' results that are of other inputs, each with its time: its shard may be replacing it at this moment. */
  outdates: z.array(itemId.extend({ at: z.string() })).optional(),
  /** The runs whose samples its items are, and the ids that those no longer have. */
  follows: z.string().optional(),
  withdraws: z.array(z.string()).optional(),
  /** What goes beside the run's figures, such as files that were left out. */
  caveats: z.array(z.string()).optional(),
  /** Under `--sample`: how many requests were picked, and of how many. */
  sample: z.object({ picked: z.number().int(), total: z.number().int() }).optional(),
  /** The texts of its distinct prompts, for people to read. Results name theirs by its hash. */
  prompts: z.array(z.string()).optional(),
  /** The absolute path of the manifest that holds its batch jobs. */
  manifest: z.string().optional(),
});

/** What tells one item of a run from the others. */
export type ItemId = z.infer<typeof itemId>;
export type RunRecord = z.infer<typeof runRecord>;
export type ResultRecord = ItemId & { v: typeof STORE_VERSION; kind: string; run: string; at: string };

/** A record as its maker gives it; the writer adds `v`, `run` and `at`. */
export type Unstamped<R> = { [K in keyof R as K extends "v" | "run" | "at" ? never : K]: R[K] };

/** When a record was written, in milliseconds. */
export function timeOf({ at }: { at: string }): number {
  // Parsing a date is slow, and a file's records mostly share their minute.
  if (!TO_THE_MILLISECOND.test(at)) return Date.parse(at) || 0;
  if (!at.startsWith(minute.text)) minute = { text: at.slice(0, 17), time: Date.parse(`${at.slice(0, 17)}00Z`) };
  let milliseconds = 0;
  for (let i = 17; i < 23; i++) if (i !== 19) milliseconds = milliseconds * 10 + at.charCodeAt(i) - 48;
  return minute.time + milliseconds || 0;
}

const TO_THE_MILLISECOND = /^.{16}:[0-5]\d\.\d{3}Z$/;
let minute = { text: "none", time: 0 };

/** An object whose values all pass a test. On every record of a large run, `z.record` takes as long as parsing it. */
export function objectOf<V>(expected: string, test: (value: unknown) => value is V): z.ZodType<Record<string, V>> {
  return z.custom<Record<string, V>>((given) => {
    if (typeof given !== "object" || given === null || Array.isArray(given)) return false;
    for (const key in given) if (!test((given as Record<string, unknown>)[key])) return false;
    return true;
  }, `expected an object of ${expected}`);
}
