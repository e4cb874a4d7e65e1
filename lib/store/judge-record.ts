import { z } from "zod";
import { envelope } from "./envelope.ts";

/** One verdict of a `judge` or `judge-batch` run. A record with an `error` holds no verdict, and does not vote. */
export const judgeRecord = envelope.extend({
  kind: z.literal("judge"),
  model: z.string(),
  /** Which of its id's calls this is, from 0. Under `--swap`, calls 2k and 2k + 1 are the two orders of one repeat. */
  repeat: z.number().int(),
  /** Only under `--swap`: whether the images were sent reversed. The answer is already mapped back. */
  swapped: z.boolean().optional(),
  answer: z.string(),
  confidence: z.number(),
  rationale: z.string(),
  raw: z.string(),
  refused: z.boolean(),
  truncated: z.boolean(),
  parse_mode: z.enum(["json", "fallback", "none"]),
  /** The request's own extra fields, such as `label`. */
  meta: z.record(z.string(), z.unknown()),
  error: z.object({ code: z.string(), message: z.string() }).nullable(),
  /** The paths of the request's images, in the request's order. */
  images: z.array(z.string()).optional(),
  /** Their hashes, in the order in which they were sent. */
  image_sha256: z.array(z.string()).optional(),
  /** `completion_tokens` includes `thought_tokens`. */
  usage: z.looseObject({
    prompt_tokens: z.number(),
    completion_tokens: z.number(),
    total_tokens: z.number(),
    thought_tokens: z.number().optional(),
  }).optional(),
  /** Null when the model's price is not known. */
  cost_usd: z.number().nullable().optional(),
});

export type JudgeRecord = z.infer<typeof judgeRecord>;
