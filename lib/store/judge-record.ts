import { z } from "zod";
import { envelope } from "./envelope.ts";

/** One verdict of a `judge` or `judge-batch` run. */
export const judgeRecord = envelope.extend({
  kind: z.literal("judge"),
  model: z.string(),
  repeat: z.number().int(),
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
});

export type JudgeRecord = z.infer<typeof judgeRecord>;
