import { z } from "zod";
import { envelope } from "./envelope.ts";

const scores = z.record(z.string(), z.number().nullable());

/** One sample of a `bench` run. */
export const benchRecord = envelope.extend({
  kind: z.literal("bench"),
  /** `missing`: the prediction is absent or unreadable. `error`: the sample could not be evaluated. */
  status: z.enum(["scored", "missing", "error"]),
  /** Why it is missing, or what went wrong. */
  reason: z.string().nullable(),
  profile: z.string(),
  /** By metric name; null unless scored. */
  scores: scores.nullable(),
  /** The ground truth against a black and a white image; null unless missing. */
  fills: z.object({ black: scores, white: scores }).nullable(),
  /** The faults of the reference that touched this sample. */
  notes: z.array(z.string()),
  gt_image: z.string(),
  pred_image: z.string().nullable(),
  gt_sha256: z.string().nullable(),
  pred_sha256: z.string().nullable(),
});

export type BenchRecord = z.infer<typeof benchRecord>;
