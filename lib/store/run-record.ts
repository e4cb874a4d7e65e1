import { z } from "zod";
import { envelope } from "./envelope.ts";

/** Pins what produced a run's other records. Each shard writes its own, with the id `I/N`; a whole run is `0/1`. */
export const runRecord = envelope.extend({
  kind: z.literal("run"),
  /** The kind of the run's other records. */
  of: z.enum(["bench", "judge", "a2ui"]),
  version: z.string(),
  shard: z.object({ index: z.number().int(), count: z.number().int() }),
  /** The items that this shard is to finish, so that a reader can name those that are missing. */
  items: z.array(z.object({ id: z.string(), model: z.string().optional(), repeat: z.number().int().optional() })),
  /** Set by a shard that can't list its items ahead. When it has done them all, it writes this record again without. */
  open: z.boolean().optional(),
  /** Whatever decides the results: profile, metrics, model ids, budgets, hashes of weights and prompts. */
  settings: z.record(z.string(), z.unknown()),
});

export type RunRecord = z.infer<typeof runRecord>;
