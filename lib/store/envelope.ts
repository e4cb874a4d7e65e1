import { z } from "zod";

export const STORE_VERSION = 1;

/** The fields of every record. Readers keep the latest record for each `(kind, run, model, id, repeat)`. */
export const envelope = z.looseObject({
  v: z.literal(STORE_VERSION),
  run: z.string(),
  id: z.string(),
  /** When it was written, in ISO 8601. */
  at: z.string(),
});
